import { expect, test } from "bun:test";
import { checkClaims } from "../../src/review/evidence/check.ts";
import { locateQuote } from "../../src/review/evidence/locate.ts";

const LINES = [
  "const LIMIT = 3600;",
  "function total(items) {",
  "  let sum = 0;",
  "",
  "  for (const item of items) {",
  "    sum += price(...item);",
  "  }",
  "  return sum;",
  "}",
  "retry();",
  "-- a &lt; b",
  "retry();",
];

test.each([
  ["re-indented", "\tlet  sum=0;", 1, 3],
  ["several lines, one blank left out", "let sum = 0;\nfor (const item of items) {", 90, 3],
  ["part of a line", "item of items", null, 5],
  ["an ellipsis line", "function total(items) {\n  // ...\n  return sum;", 2, 2],
  ["an elided body", "for (const item of items) { … }", 5, 5],
  ["a real spread", "price(...item)", 6, 6],
  ["a fence", "```js\nreturn sum;\n```", 8, 8],
  ["a gutter and a diff mark", "3: +  let sum = 0;", 3, 3],
  ["a replacement hunk", "-  let sum;\n+  let sum = 0;", 3, 3],
  ["a real dash and entity", "-- a &lt; b", 1, 11],
  ["the nearer of two", "retry();", 40, 12],
  ["the first of two", "retry();", null, 10],
  ["a changed token", "sum -= price(...item);", 6, null],
  ["a shortened number", "const LIMIT = 360", 1, null],
  ["a shortened name", "um += price(...item);", 6, null],
  ["a real line and an invented one", "let sum = 0;\nsum = eval(x);", 3, null],
  ["pieces out of order", "return sum;\n...\nlet sum = 0;", 3, null],
  ["pieces of different lines", "const LIMIT ... return sum;", 1, null],
  ["a brace", "}", 9, null],
  ["a lone word", "function", 2, null],
  ["only an ellipsis", "...", 6, null],
  ["nothing", " ", 4, null],
])("a quote that is %s", (_, quote, near, line) => {
  for (const ending of ["\n", "\r\n"]) expect(locateQuote(LINES.join(ending), quote, near)?.line ?? null).toBe(line);
});

test("the located text is the file's own lines", () => {
  const located = locateQuote(`\ufeff${LINES.join("\r\n")}`, "LIMIT=3600; function total", null);
  expect(located).toEqual({ line: 1, text: LINES.slice(0, 2).join("\n") });
});

const DECOMPOSED = "src/cafe\u0301.js";
const FILES = new Map([
  ["src/cart.js", LINES.join("\n")],
  ["cart.js", "unrelated();"],
  ["a/real.js", "return sum;"],
  ["one/index.js", "return sum;\nonlyInOne();"],
  ["two/index.js", "return sum;"],
  [DECOMPOSED, "return sum;"],
]);
const REMOVED = [
  { line: 20, text: "  checkAccess(user);" },
  { line: 30, text: "  audit(user);" },
];
const sources = {
  paths: async () => [...FILES.keys(), "src/gone.js"],
  text: async (path) => FILES.get(path) ?? null,
  removed: (path) => (path === "src/cart.js" || path === "src/gone.js" ? REMOVED : []),
};

async function check(path, quote = "return sum;", from = sources) {
  const claim = { severity: "high", category: "bug", claim: "", suggestion: "", path, line: null, quote, raw: "" };
  return (await checkClaims([claim], from))[0];
}

test.each([
  ...["./src/cart.js", "a/src/cart.js", "b/src/cart.js", "`src/cart.js`", "src/cart.js:8", "src/cart.js#L8-L9"].map(
    (path) => [path, "src/cart.js"],
  ),
  ["src\\cart.js", "src/cart.js"],
  ["C:\\shop\\src\\cart.js", "src/cart.js"],
  ["/home/dev/shop/src/cart.js", "src/cart.js"],
  ["a/real.js", "a/real.js"],
  ["src/caf\u00e9.js", DECOMPOSED],
])("the path %p is %p", async (path, truePath) => {
  expect(await check(path)).toMatchObject({ verified: true, evidence: { file_path: truePath } });
});

test.each(["../src/cart.js", "src/../../src/cart.js", "index.js", "art.js", "src", "x".repeat(5000), "a\0b"])(
  "unverifiable path %# stays as written",
  async (path) => {
    expect(await check(path)).toMatchObject({ verified: false, evidence: { file_path: path, line_number: null } });
  },
);

test("the quote picks among files of one name", async () => {
  expect((await check("index.js", "onlyInOne();")).evidence.file_path).toBe("one/index.js");
});

test("the line in path:line picks among equal lines", async () => {
  expect((await check("src/cart.js:12", "retry();")).evidence.line_number).toBe(12);
});

test.each(["src/cart.js", "src/gone.js", "gone.js"])("a line removed from %s verifies", async (path) => {
  expect((await check(path, "-  checkAccess(user);")).evidence).toMatchObject({ line_number: 20, removed: true });
  expect((await check(path, "checkAccess(user);\naudit(user);")).verified).toBe(false);
});

test("a plainly cited file is found without listing the repository", async () => {
  const unlistable = { ...sources, paths: () => Promise.reject(new Error("listed")) };
  expect((await check("b/src/cart.js", "return sum;", unlistable)).verified).toBe(true);
});

test("a lone word identifies the one line that holds nothing else, whatever line is cited", () => {
  const code = "if wrong\n  count_failure\nend\n\ndef count_failure\n  reload_record\nend\nreload_record\n";
  for (const cited of [2, 5, 40, null]) expect(locateQuote(code, "count_failure", cited)?.line).toBe(2);
  expect(locateQuote(code, "reload_record", 40)).toBeNull();
  expect(locateQuote("def count_failure\n", "count_failure", 1)).toBeNull();
});

import { expect, test } from "bun:test";
import fc from "fast-check";
import { buildParts } from "../../src/review/pack/build.ts";
import { leaf } from "../../src/review/pack/xml.ts";
import { readPatch } from "../../src/workspace/patch.ts";
import { addedFile, packOf, shownFile } from "../support/packs.ts";

const build = (content, limit, seesFiles = true) => buildParts(packOf(content), { limit, seesFiles });
const lines = (count, name = "line") => Array.from({ length: count }, (_, at) => `${name} ${at + 1} of the file`);
const issue = (id, file_path, line_number) => ({ id, file_path, line_number });

function content(path, text) {
  const documents = [{ path, text }];
  return {
    ...{ attributes: { "task-id": path }, opening: [leaf("task", {}, text)], messages: text, references: [path] },
    ...{ rules: [{ path, text, folder: "" }], extras: documents, files: [shownFile(path, text)] },
    notes: { keywords: [], memory: documents, journals: documents },
  };
}

/** The added lines of each file by number, as a reader of all the parts would put them together. */
function addedLines(parts) {
  const files = {};
  for (const { xml } of parts) {
    const diff = /<diff[^>]*><!\[CDATA\[(.*)\]\]><\/diff>/s.exec(xml)?.[1].replaceAll("]]]]><![CDATA[>", "]]>") ?? "";
    for (const patch of diff.split(/^(?=diff --git )/m).filter(Boolean)) {
      const path = /^diff --git a\/(\S+)/.exec(patch)[1];
      files[path] ??= [];
      for (const { sign, text, newLine } of readPatch(patch)) {
        if (sign === "+") files[path][newLine - 1] = (files[path][newLine - 1] ?? "") + text.slice(1);
      }
    }
  }
  return files;
}

test("the parts are each within the limit, and together hold every line under its true number", () => {
  const piece = fc.constantFrom("a", "word ", "é", "残", "😀", "]]>", "]]", "@@ -1 +1 @@", "diff --git ");
  const line = fc.tuple(fc.array(piece, { minLength: 1 }), fc.constantFrom(1, 1, 1, 1, 9, 400));
  const file = fc.array(
    line.map(([pieces, times]) => pieces.join("").repeat(times)),
    { minLength: 1, maxLength: 30 },
  );
  const property = fc.property(
    fc.array(file, { maxLength: 8 }),
    fc.integer({ min: 3000, max: 30_000 }),
    fc.boolean(),
    (texts, limit, seesFiles) => {
      const written = Object.fromEntries(texts.map((text, at) => [`d${at % 3}/f${at}.js`, text]));
      const files = Object.entries(written).map(([path, text]) => addedFile(path, text));
      const notes = { keywords: [], memory: [{ path: "m", text: "note ".repeat(300) }], journals: [] };
      const parts = build({ files, notes, messages: "said\n".repeat(2000) }, limit, seesFiles);
      for (const { xml, bytes } of parts) expect([Buffer.byteLength(xml), bytes <= limit]).toEqual([bytes, true]);
      expect(addedLines(parts)).toEqual(written);
      expect([...new Set(parts.flatMap(({ paths }) => paths))].sort()).toEqual(Object.keys(written).sort());
    },
  );
  fc.assert(property, { seed: 1, numRuns: 80 });
});

test("every part has the project's rules and lists the change, and a folder's rules go with its files", () => {
  const rules = [
    { path: "AGENTS.md", text: "For all.", folder: "" },
    ...["a/", "b/"].map((folder) => ({ path: `${folder}AGENTS.md`, text: `For ${folder}. `.repeat(400), folder })),
  ];
  const files = [addedFile("a/x.js", lines(150)), addedFile("b/y.js", lines(150))];
  const parts = build({ rules, files }, 10_000);
  expect(parts.map(({ shown }) => shown.rules)).toEqual([
    ["AGENTS.md", "a/AGENTS.md"],
    ["AGENTS.md", "b/AGENTS.md"],
  ]);
  for (const { xml } of parts) expect(xml).toContain("added a/x.js +150 -0\nadded b/y.js +150 -0\n");
  expect(build({ rules, files }, 4000)).toBeNull();
  expect(build({ rules: [{ ...rules[1], folder: "" }] }, 3000)).toBeNull();
});

test("a long change is listed by folder, and a test follows its source", () => {
  const files = lines(600).map((_, at) => addedFile(`src/m${at % 2}/f${at}.js`, ["x"]));
  const parts = build({ files: [...files, addedFile("test/f0.test.js", ["x"])] }, 20_000);
  expect(parts[1].xml).toContain("src/m0/: 300 changed, +300 -0\n");
  expect(parts[0].paths.slice(0, 2)).toEqual(["src/m0/f0.js", "test/f0.test.js"]);
});

test("a part can be split again, and a long file fills the part before it", () => {
  const written = { "a.js": lines(5), "b.js": [...lines(900), "x".repeat(30_000)] };
  const parts = build({ files: Object.entries(written).map(([path, text]) => addedFile(path, text)) }, 20_000);
  expect(parts[0].paths).toEqual(["a.js", "b.js"]);
  const smaller = parts.flatMap((part) => part.split(5000));
  expect([addedLines(smaller), smaller.every(({ bytes }) => bytes <= 5000)]).toEqual([written, true]);
});

test("a split file keeps the name of the place where each hunk starts", () => {
  const hunks = lines(200).map((_, at) => `@@ -${at * 9 + 1},1 +${at * 9 + 1},1 @@ package-${at}:\n-  v1\n+  v2\n`);
  const file = { ...shownFile("pnpm-lock.yaml", ""), patch: `diff --git a/l b/l\n${hunks.join("")}` };
  const parts = build({ files: [file] }, 4000);
  expect(parts.length).toBeGreaterThan(1);
  for (const hunk of hunks) expect(parts.filter(({ xml }) => xml.includes(hunk))).toHaveLength(1);
});

test("each open issue is put to the one part that holds its code", () => {
  const files = [addedFile("a.js", lines(100)), addedFile("b.js", lines(900))];
  const issues = [issue("1", "b.js", 890), issue("2", "gone.js", 1), issue("3", "a.js", 5)];
  const parts = build({ files, issues }, 10_000);
  const asked = parts.map((part) => part.issues.map(({ id }) => id).join());
  expect(asked.filter(Boolean)).toEqual(["2,3", "1"]);
  expect(parts[asked.indexOf("1")].xml).toContain("+line 890 of");
});

test("neither the split nor the keys depend on background, or on files that are only named", () => {
  const files = [addedFile("a.js", lines(700)), addedFile("b.js", lines(700))];
  const keys = (own) => build({ files, ...own }, 12_000).map(({ key }) => key);
  const unseen = { ...shownFile("lib.so", ""), state: "unseen", reason: "binary" };
  const busy = { files: [...files, unseen], messages: "why\n".repeat(900), closing: () => [leaf("round", {}, "2")] };
  expect(keys(busy)).toEqual(keys({}));
  expect(new Set(keys({})).size).toBeGreaterThan(2);
  expect(build(busy, 12_000)[0].xml).toContain("lib.so (not shown: binary)");
});

test("extra files are never dropped, however large", () => {
  const text = `${lines(2000, "extra").join("\n")}\n`;
  const parts = build({ files: [addedFile("a.js", ["x"])], extras: [{ path: "big.txt", text }] }, 10_000);
  const pieces = parts.flatMap(({ xml }) => /<file [^>]*><!\[CDATA\[([^\]]*)/.exec(xml)?.[1] ?? []);
  expect([pieces.join(""), parts.every(({ bytes }) => bytes <= 10_000)]).toEqual([text, true]);
});

test("only a reader that cannot open files gets whole ones, within a few times the diff", () => {
  const edited = (path, count) => ({
    ...addedFile(path, lines(10)),
    status: "modified",
    text: lines(count).join("\n"),
  });
  const own = {
    files: [edited("small.js", 40), edited("large.js", 4000), edited("NEWS.md", 20)],
    references: ["README.md"],
  };
  const [[withTools], [without]] = [build(own, 1e6), build(own, 1e6, false)];
  expect([withTools.shown.files, without.shown.files]).toEqual([[], ["small.js"]]);
  expect([withTools.xml.includes("README.md"), without.xml.includes("README.md")]).toEqual([true, false]);
});

test("any text gives well-formed XML, and adds no element", () => {
  const tricky = fc.constantFrom(
    "]]>",
    "]]",
    ">",
    "<x>",
    "</task>",
    "&",
    "&amp;",
    '"',
    "'",
    "$&",
    "\0",
    "\u001b",
    "\ud800",
    "\uffff",
  );
  const text = fc.string({
    unit: fc.oneof(tricky, fc.string({ unit: "binary", minLength: 1, maxLength: 1 })),
    minLength: 1,
  });
  const shape = (xml) =>
    JSON.stringify(Bun.XML.parse(xml.replace(/<diff note="[^"]*"/, "<diff")), (_, value) =>
      typeof value === "string" ? "" : value,
    );
  const usual = shape(build(content("a", "a"), 1e6)[0].xml);
  const property = fc.property(text, text, (path, body) => {
    expect(shape(build(content(path, `a${body}`), 1e6)[0].xml)).toBe(usual);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

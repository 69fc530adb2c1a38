import { expect, test } from "bun:test";
import { inflateSync } from "node:zlib";
import { chooseAddress, findToken } from "../../src/github/address.ts";
import { commandsIn } from "../../src/github/dismissals.ts";
import { encodeIssues } from "../../src/github/memory.ts";
import { anchorOf } from "../../src/github/post.ts";
import { parseTarget } from "../../src/repo/target.ts";
import { digest } from "../../src/system/digest.ts";
import { Sandbox } from "../support/sandbox.ts";

const target = (text) => parseTarget([text], {}, { kind: "since-base" });
const origin = (url) => [{ name: "origin", url }];

test("a pull request is named as people name it", () => {
  for (const text of ["pr 42", "PR #42", "pr:42", "pr42", "#42", "pull request 42"]) {
    expect(target(text)).toEqual({ kind: "pr", number: 42 });
  }
  for (const text of ["https://github.com/a/b.js/pull/42", "pr https://www.GitHub.com/a/b.js/pull/42/files#diff-1"]) {
    expect(target(text)).toEqual({ kind: "pr", number: 42, at: { host: "github.com", slug: "a/b.js" } });
  }
  expect(target("pr1..pr2").kind).toBe("range");
  for (const text of ["pr", "pr 0", "pr x"]) expect(() => target(text)).toThrow("names no pull request");
});

test.each([
  ["git@github.com:acme/shop.git", {}, "https://api.github.com"],
  ["https://me@github.com/acme/shop/", {}, "https://api.github.com"],
  ["ssh://git@ssh.github.com:443/acme/shop.git", {}, "https://api.github.com"],
  ["git@git.example.invalid:acme/shop.git", {}, "https://git.example.invalid/api/v3"],
  ["git@work:acme/shop.git", { GITHUB_API_URL: "https://api.github.com/" }, "https://api.github.com"],
  ["/srv/mirror", { GITHUB_REPOSITORY: "acme/shop" }, "https://api.github.com"],
])("the remote %s is acme/shop", (url, env, api) => {
  expect(chooseAddress(origin(url), env).github).toMatchObject({ slug: "acme/shop", api });
});

test("a URL leads to no host or repository that the clone does not name", () => {
  const env = { GITHUB_REPOSITORY: "acme/shop" };
  for (const typed of [
    { host: "other.invalid", slug: "acme/shop" },
    { host: "github.com", slug: "other/shop" },
  ]) {
    expect(() => chooseAddress(origin("git@github.com:acme/shop.git"), env, typed)).toThrow("No remote");
  }
});

test("the environment's token is for one server only, also by way of gh", async () => {
  using box = new Sandbox();
  box.program("gh", 'echo "$GH_ENTERPRISE_TOKEN$GH_TOKEN"');
  const env = { GH_TOKEN: "one", GH_ENTERPRISE_TOKEN: "two", GH_HOST: "git.example.invalid" };
  const repo = { machine: box.machine({ env: { ...box.env, ...env } }) };
  expect(await findToken(repo, "https://api.github.com")).toBe("one");
  expect(await findToken(repo, "https://git.example.invalid/api/v3")).toBeNull();
});

test.each([
  ["/godmode dismiss 63803F It is\r\nchecked", [["63803f", "It is checked"]]],
  [
    "/godmode dismiss `63803f`: one\n/godmode dismiss #aaaaaa two",
    [
      ["63803f", "one"],
      ["aaaaaa", "two"],
    ],
  ],
  ["> /godmode dismiss 63803f why", []],
  ["Try this:\n```\n/godmode dismiss 63803f why\n```", []],
  ["/godmode dismiss 63803f0 why", []],
])("the comment %j", (body, expected) => {
  expect(commandsIn({ body, user: { login: "maya" } }).map(({ id, reason }) => [id, reason])).toEqual(expected);
});

test("a comment goes on the first quoted line that is in a hunk, on its own side", () => {
  const files = [
    { filename: "new.js", previous_filename: "old.js", patch: "@@ -10,2 +20,2 @@\n same\n-was\n+is" },
    { filename: "big.js" },
  ];
  const at = (issue) => anchorOf({ verified: true, removed: false, file_path: "new.js", quote: "x", ...issue }, files);
  expect(at({ line_number: 19, quote: "a\nsame" })).toEqual({ path: "new.js", line: 20, side: "RIGHT" });
  expect(at({ line_number: 11, removed: true, file_path: "old.js" })).toEqual({
    path: "new.js",
    line: 11,
    side: "LEFT",
  });
  for (const issue of [
    { line_number: 11 },
    { line_number: 21, verified: false },
    { line_number: 1, file_path: "big.js" },
  ]) {
    expect(at(issue)).toBeNull();
  }
});

test("too many issues for a comment are spread over several, and none keeps a command to run", () => {
  const row = (n, holders) => ({
    status: "open",
    issue: {
      ...{
        id: digest(n).slice(0, 6),
        severity: "high",
        category: "bug",
        suggestion: "",
        file_path: "a",
        line_number: n,
      },
      ...{
        claim: digest([n]),
        quote: digest([n, n]),
        removed: false,
        verified: true,
        statements: [],
        raised_by: [],
        raised_in: "",
      },
      holders,
      reproduction: { path: "t", content: "", executable: true, command: "sh t" },
      anchor: {
        files: [],
        span: null,
        marks: Array.from({ length: 100 }, (_, mark) => digest([mark, n]).slice(0, 16)),
      },
    },
  });
  const lines = encodeIssues(Array.from({ length: 400 }, (_, n) => row(n, [{ agent: "a", seat: "a" }])));
  const kept = lines.flatMap((data) => JSON.parse(inflateSync(Buffer.from(data, "base64")).toString()));
  for (const data of lines) expect(data.length).toBeLessThanOrEqual(30_000);
  expect(kept.filter(({ holders }) => holders.length > 0)).toHaveLength(400);
  expect(kept.some((issue) => "reproduction" in issue)).toBe(false);
});

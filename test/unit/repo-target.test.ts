import { expect, test } from "bun:test";
import { parseTarget } from "../../src/repo/target.ts";

const fallback = { kind: "since-base" };
const range = (from, to, fromMergeBase = false) => ({ kind: "range", from, to, fromMergeBase });

test.each([
  ["", fallback],
  ["Uncommitted", { kind: "uncommitted" }],
  ["staged changes", { kind: "staged" }],
  ["UNSTAGED", { kind: "unstaged" }],
  ["last commit", { kind: "last", commits: 1 }],
  ["last-commit", { kind: "last", commits: 1 }],
  ["Last 12 commits", { kind: "last", commits: 12 }],
  ["last three commits", { kind: "last", commits: 3 }],
  ["last 2", { kind: "last", commits: 2 }],
  ["commit:AbC123", { kind: "commit", ref: "AbC123" }],
  ["commit HEAD~1", { kind: "commit", ref: "HEAD~1" }],
  ["v1.0..v1.1", range("v1.0", "v1.1")],
  ["HEAD~2..", range("HEAD~2", "HEAD")],
  ["origin/main...Topic", range("origin/main", "Topic", true)],
  ["Branch Fix/It", { kind: "branch", name: "Fix/It" }],
  ["branch:develop", { kind: "against", ref: "develop" }],
  ["file ../My Notes.md", { kind: "file", path: "../My Notes.md" }],
])("reads %p, quoted or not", (text, target) => {
  expect(parseTarget([text], {}, fallback)).toEqual(target);
  expect(parseTarget(text.split(" "), {}, fallback)).toEqual(target);
});

test("reads the flags", () => {
  expect(parseTarget([], { patch: "-" }, fallback)).toEqual({ kind: "patch", path: "-" });
  expect(parseTarget([], { diffRef: "main" }, fallback)).toEqual({ kind: "against", ref: "main" });
  expect(parseTarget([], { diffRef: "main...HEAD" }, fallback)).toEqual(range("main", "HEAD", true));
});

test.each([
  ["stagd", {}, "Did you mean staged?"],
  ["abc1234", {}, "commit:abc1234"],
  ["../src/a.ts", {}, "file ../src/a.ts"],
  ["fix.patch", {}, "--patch fix.patch"],
  ["topic", {}, "branch:topic"],
  ["last 0 commits", {}, "Targets:"],
  ["file", {}, "file PATH"],
  ["", { diffRef: "" }, "--diff-ref REF"],
  ["staged", { patch: "a" }, "only one"],
])("refuses %p %j with advice", (text, flags, advice) => {
  let hint;
  try {
    parseTarget([text], flags, fallback);
  } catch (error) {
    hint = error.hint;
  }
  expect(hint).toContain(advice);
});

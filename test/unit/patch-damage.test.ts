import { expect, test } from "bun:test";
import { openRepo } from "../../src/repo/open.ts";
import { resolvePatch } from "../../src/repo/patch.ts";
import { Sandbox, writeFiles } from "../support/sandbox.ts";

const TEXT = "one\ntwo  \nthree\n\n";
const PATCH = "diff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -1,4 +1,4 @@\n one\n two  \n-three\n+four\n \n";
const STRIPPED = PATCH.replace(/ +$/gm, "");

test.concurrent.each([
  ["CR line ends", PATCH.replaceAll("\n", "\r"), /CR alone/],
  ["big-endian UTF-16", Buffer.from(`\ufeff${PATCH}`, "utf16le").swap16(), /not UTF-8/],
  ["spaces added", PATCH.replaceAll("\n", " \n"), /spaces were added/],
  ["spaces stripped", STRIPPED, /white space at the ends/],
  ["spaces stripped, once applied", STRIPPED, /white space at the ends/, TEXT.replace("three", "four")],
  ["its blank last line stripped", STRIPPED.trimEnd(), /hunk breaks off at line 9/],
  ["other lines than the file's", PATCH, /does not apply/, "other\n"],
])("a patch with %s is refused for that", async (_, patch, cause, text = TEXT) => {
  using box = new Sandbox({ a: text });
  writeFiles(box.home, { patch });
  const repo = await openRepo(box.machine());
  expect(await resolvePatch(repo, repo.head, "~/patch").catch(({ message }) => message)).toMatch(cause);
});

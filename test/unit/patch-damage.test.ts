import { expect, test } from "bun:test";
import { readTarget } from "../../src/cli/target-flags.ts";
import { openRepo } from "../../src/repo/open.ts";
import { resolvePatch } from "../../src/repo/patch.ts";
import { Sandbox, writeFiles } from "../support/sandbox.ts";

const TEXT = "one\ntwo  \nthree\n\n";
const PATCH = "diff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -1,4 +1,4 @@\n one\n two  \n-three\n+four\n \n";
const STRIPPED = PATCH.replace(/ +$/gm, "");

test.concurrent.each([
  ["CR line ends", PATCH.replaceAll("\n", "\r"), /git apply failed/],
  ["big-endian UTF-16", Buffer.from(`\ufeff${PATCH}`, "utf16le").swap16(), /Save it as UTF-8/],
  ["spaces added", PATCH.replaceAll("\n", " \n"), /git apply failed/],
  ["spaces stripped", STRIPPED, /does not apply/],
  ["spaces stripped, once applied", STRIPPED, /does not apply/, TEXT.replace("three", "four")],
  ["its blank last line stripped", STRIPPED.trimEnd(), /corrupt patch at .*9/],
  ["other lines than the file's", PATCH, /does not apply/, "other\n"],
])("a patch with %s is refused", async (_, patch, cause, text = TEXT) => {
  using box = new Sandbox({ a: text });
  writeFiles(box.home, { patch });
  const repo = await openRepo(box.machine());
  const change = readTarget(repo.machine, [], { patch: "~/patch" }).then((read) => resolvePatch(repo, repo.head, read));
  expect(await change.catch(({ message, hint }) => `${message} ${hint}`)).toMatch(cause);
});

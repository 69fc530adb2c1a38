import { expect } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT, writeFiles } from "./sandbox.ts";

const FOLDER = join(ROOT, "test/fixtures/prompts");

/** Compares a prompt, as the model got it, with `test/fixtures/prompts/NAME.txt`. UPDATE_PROMPTS=1 writes that file. */
export function expectPrompt(name, prompt) {
  // Ids and codes are digests of, among other things, the scratch repository's path.
  const steady = prompt.replace(/(?<= id="|issue )[0-9a-f]{6}\b/g, "ID").replace(/(?<=<read-check>)[^<]+/g, "CODE");
  if (process.env.UPDATE_PROMPTS) writeFiles(FOLDER, { [`${name}.txt`]: steady });
  expect(steady).toBe(readFileSync(join(FOLDER, `${name}.txt`), "utf8"));
}

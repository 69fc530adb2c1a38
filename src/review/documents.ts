import { realpathSync, statSync } from "node:fs";
import { basename, relative } from "node:path";
import type { Repo } from "../repo/open.ts";
import { GodmodeError } from "../system/errors.ts";
import { readInputText, typedPath } from "../system/files.ts";
import { isInside } from "../system/paths.ts";
import { isSecretFile } from "../system/secret-files.ts";
import { masked } from "../workspace/credentials.ts";

export interface Document {
  /** From the repository's root; only the name for a file outside it. */
  path: string;
  text: string;
}

/** A file's path as typed, or what was piped in its place. */
export type Input = { path: string } | { text: string };

function withPlainLineEnds(text: string): string {
  return text.replace(/\r\n?/g, "\n");
}

/** What the user named with `flag`, fit to be shown to a model. */
export async function readDocument(repo: Repo, input: Input, flag: string): Promise<Document> {
  if ("text" in input) return { path: "input", text: await masked(withPlainLineEnds(input.text)) };
  const typed = input.path;
  const file = typedPath(repo.machine, typed);
  const text = withPlainLineEnds(await readInputText(file, flag));
  // A pipe, such as a shell's `<(command)`, has no lasting name.
  const real = /^\/dev\/(stdin|fd\/)/.test(file) || !statSync(file).isFile() ? "input" : realpathSync(file);
  if (isSecretFile(file) || isSecretFile(real)) {
    throw new GodmodeError("input.secret", `${flag} ${typed} is a secret file, which is never sent.`, "Leave it out.");
  }
  return {
    path: isInside(repo.root, real) && real !== "input" ? relative(repo.root, real) : basename(real),
    text: await masked(text),
  };
}

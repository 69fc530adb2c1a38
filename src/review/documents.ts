import { realpathSync, statSync } from "node:fs";
import { basename, relative } from "node:path";
import type { Repo } from "../repo/open.ts";
import { GodmodeError } from "../system/errors.ts";
import { readInputText, typedPath } from "../system/files.ts";
import { isInside } from "../system/paths.ts";
import { isSecretFile } from "../system/secret-files.ts";
import { maskCredentials } from "../workspace/credentials.ts";

export interface Document {
  /** From the repository's root; only the name for a file outside it. */
  path: string;
  text: string;
}

/** Colour codes go first: in pasted output, one in or before a credential would hide it from the mask. */
export async function masked(text: string): Promise<string> {
  return text && (await maskCredentials(text.replace(/\p{Cc}\[[\d;]*[mK]/gu, (code) => Bun.stripANSI(code)))).text;
}

/** A file that the user named with `flag`, fit to be shown to a model. `-` is stdin. */
export async function readDocument(repo: Repo, typed: string, flag: string): Promise<Document> {
  const file = typed === "-" ? typed : typedPath(repo.machine, typed);
  const text = (await readInputText(file, flag)).replace(/\r\n?/g, "\n");
  // A pipe, such as a shell's `<(command)`, has no lasting name.
  const real = /^(-$|\/dev\/(stdin|fd\/))/.test(file) || !statSync(file).isFile() ? "input" : realpathSync(file);
  if (isSecretFile(file) || isSecretFile(real)) {
    throw new GodmodeError("input.secret", `${flag} ${typed} is a secret file, which is never sent.`, "Leave it out.");
  }
  return {
    path: isInside(repo.root, real) && real !== "input" ? relative(repo.root, real) : basename(real),
    text: await masked(text),
  };
}

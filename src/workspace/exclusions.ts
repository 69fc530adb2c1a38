import { existsSync, realpathSync } from "node:fs";
import { relative } from "node:path";
import ignore from "ignore";
import type { Repo } from "../repo/open.ts";
import { isInside } from "../system/paths.ts";
import { isSecretFile } from "../system/secret-files.ts";

/** Tests a path against `patterns`, which read as in `.gitignore`. */
export function matchedBy(patterns: string[]): (path: string) => boolean {
  const rules = ignore({ ignorecase: false, allowRelativePaths: true }).add(patterns);
  return (path) => rules.ignores(path);
}

/**
 * Tests whether a `!` line of `exclude` shows a file that is secret by name.
 * That line must itself name a secret file, so that `!*.json` does not show `credentials.json` by accident.
 */
export function shownBy(exclude: string[]): (path: string) => boolean {
  const namesSecret = (line: string): boolean => ["", "x"].some((any) => isSecretFile(line.replaceAll("*", any)));
  const lines = exclude.filter((line) => line.startsWith("!")).map((line) => line.slice(1).trimEnd());
  const matches = matchedBy(lines.filter(namesSecret));
  return (path) => isSecretFile(path) && matches(path);
}

export function secretUnless(exclude: string[]): (path: string) => boolean {
  const isShown = shownBy(exclude);
  return (path) => isSecretFile(path) && !isShown(path);
}

/** `exclude`, and godmode's config folder if that lies in the repository. It can hold keys, and the user may track it. */
export function withConfigFolder({ machine, root }: Repo, exclude: string[]): string[] {
  const folder = existsSync(machine.paths.config) ? realpathSync(machine.paths.config) : root;
  if (folder === root || !isInside(root, folder)) return exclude;
  return [...exclude, `/${relative(root, folder).replace(/[\\*?[\]]/g, "\\$&")}/`];
}

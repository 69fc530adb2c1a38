import ignore from "ignore";
import { isSecretFile } from "../system/secret-files.ts";

/** Tests a path against `patterns`, which read as in `.gitignore`. */
export function matchedBy(patterns: string[]): (path: string) => boolean {
  const rules = ignore({ ignorecase: false, allowRelativePaths: true }).add(patterns);
  return (path) => rules.ignores(path);
}

/**
 * Tests whether a file is secret by name, unless a `!` line of `exclude` shows it.
 * That line must itself name a secret file, so that `!*.json` does not show `credentials.json` by accident.
 */
export function secretUnless(exclude: string[]): (path: string) => boolean {
  const namesSecret = (line: string): boolean => ["", "x"].some((any) => isSecretFile(line.replaceAll("*", any)));
  const lines = exclude.filter((line) => line.startsWith("!")).map((line) => line.slice(1).trimEnd());
  const isShown = matchedBy(lines.filter(namesSecret));
  return (path) => isSecretFile(path) && !isShown(path);
}

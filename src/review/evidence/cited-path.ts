import { posix } from "node:path";

const MAX_PATH_LENGTH = 4096;
const LINE_SUFFIX = /(?::L?|#L)(\d{1,9})(?:[:-]L?\d{1,9})?$/;

export interface CitedPath {
  /** Ways to spell it from the repository's root, the most literal first. None leaves the repository. */
  spellings: string[];
  /** The plain form, to be matched by its ending; null if it cannot name a file of the repository. */
  plain: string | null;
  /** From `path:line`. */
  line: number | null;
}

export function parseCitedPath(written: string): CitedPath {
  if (written.length > MAX_PATH_LENGTH) return { spellings: [], plain: null, line: null };
  const unquoted = written.replace(/^[`"'*]+|[`"'*]+$|`(?=:)/g, "").replace(/^file:\/\//, "");
  const line = Number(LINE_SUFFIX.exec(unquoted)?.[1]) || null;
  const plain = posix.normalize(unquoted.replace(LINE_SUFFIX, "").replaceAll("\\", "/"));
  if (plain.startsWith("../")) return { spellings: [], plain: null, line };
  const spellings = [written, plain, plain.replace(/^[ab]\//, "")].filter(isInsideRepository);
  return { spellings: [...new Set(spellings)], plain: plain.normalize(), line };
}

function isInsideRepository(path: string): boolean {
  return !/^[a-z]:[/\\]|\p{Cc}/iu.test(path) && path.split("/").every((part) => !["", ".", ".."].includes(part));
}

/** The paths that a citation may mean: the longest one that it ends with, or else all that end with it. */
export function pathsMatching(plain: string, paths: string[]): string[] {
  const relative = plain.replace(/^[ab]\//, "");
  const sameName = paths.filter((path) => path.normalize().endsWith(posix.basename(plain)));
  const [longest] = sameName
    .filter((path) => `/${plain}`.endsWith(`/${path.normalize()}`))
    .sort((left, right) => right.length - left.length);
  const fuller = sameName.filter((path) => path.normalize().endsWith(`/${relative}`));
  return longest && (fuller.length === 0 || longest.normalize() === relative) ? [longest] : fuller;
}

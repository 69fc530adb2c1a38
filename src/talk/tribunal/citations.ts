import { posix } from "node:path";
import { checkClaims } from "../../review/evidence/check.ts";
import { parseCitedPath, pathsMatching } from "../../review/evidence/cited-path.ts";
import type { Claim, Sources } from "../../review/finding.ts";
import type { ProjectView } from "../conversation.ts";
import { type Citation, isInvented, type Point } from "./record.ts";

const PLACE = /(?<![^\s"'`([{<>*,;=])([\p{L}\d_./\\@+~-]{1,300})`?(?::L?|#L|,? lines? )(\d{1,9})(?:[-–]L?(\d{1,9}))?/gu;
const FILE_NAME = /\.[a-z]\w{0,9}$/i;
const HOST_NAME = /^[^/]*\.(?:com|org|net|io|dev|local|internal|test|example|invalid)$/i;
const NO_PATH = /^\W*(?:n\/?a|none|null|unknown)?\W*$/i;

type Code = Pick<ProjectView, "hasCode" | "sources">;

async function filesCalled(written: string, sources: Sources): Promise<string[]> {
  const { plain } = parseCitedPath(written);
  return plain === null ? [] : pathsMatching(plain, await sources.paths());
}

/**
 * Whether the path is meant as one of the repository's: it names a file there, or lies in one of its folders.
 * Any other may be a library's, even under `src/` or `lib/`, and nothing here can tell that it is false.
 */
async function isInRepository(written: string, sources: Sources): Promise<boolean> {
  const cited = parseCitedPath(written).plain?.replace(/^[ab]\//, "");
  if (!cited) return false;
  const folder = posix.dirname(cited);
  return (await sources.paths()).some(
    (path) => `/${path}`.endsWith(`/${cited}`) || (folder !== "." && `/${path}`.includes(`/${folder}/`)),
  );
}

async function hasLines(files: string[], lines: number[], sources: Sources): Promise<boolean> {
  for (const file of files) {
    const length = (await sources.text(file))?.trimEnd().split("\n").length ?? 0;
    if (lines.every((line) => line >= 1 && line <= length)) return true;
  }
  return false;
}

/** Every `file:line` in prose. A time, a ratio or a host and port is not one. */
export async function citationsIn(prose: string, { hasCode, sources }: Code): Promise<Citation[]> {
  const found = new Map<string, Citation>();
  for (const [text, path = "", from, to = from] of hasCode ? prose.matchAll(PLACE) : []) {
    if (found.has(text)) continue;
    const files = await filesCalled(path, sources);
    const looksLikeFile = (FILE_NAME.test(path) && !HOST_NAME.test(path)) || /(?:Make|Docker)file$/.test(path);
    if (files.length === 0 && !looksLikeFile) continue;
    const verified = await hasLines(files, [Number(from), Number(to)], sources);
    found.set(text, { text, verified, checkable: verified || (await isInRepository(path, sources)) });
  }
  return [...found.values()];
}

/** `prose` with each citation that was invented rewritten. */
export function withInvented(prose: string, citations: Citation[], rewrite: (text: string) => string): string {
  return prose.replace(PLACE, (text) =>
    citations.some((it) => it.text === text && isInvented(it)) ? rewrite(text) : text,
  );
}

/** Marks every citation that was not verified, so that none passes for a checked one. */
export function flagged(prose: string, citations: Citation[]): string {
  return prose.replace(PLACE, (text) => {
    const cited = citations.find((it) => it.text === text);
    return !cited || cited.verified ? text : `${text} [${cited.checkable ? "not found" : "not checkable"}]`;
  });
}

async function citesUnfound({ path, line, quote }: Claim, sources: Sources): Promise<boolean> {
  if (quote !== null) return !NO_PATH.test(quote);
  if (path === null || NO_PATH.test(path)) return false;
  return !(await hasLines(await filesCalled(path, sources), [line ?? parseCitedPath(path).line ?? 1], sources));
}

async function citesOutside({ path }: Claim, sources: Sources): Promise<boolean> {
  return path !== null && !NO_PATH.test(path) && !(await isInRepository(path, sources));
}

/** Checks each claim's quote and the places that its prose names. `prefix` starts each id. */
export async function checkPoints(claims: Claim[], prefix: string, code: Code): Promise<Point[]> {
  const findings = await checkClaims(claims, code.sources);
  return Promise.all(
    findings.map(async (finding, index): Promise<Point> => {
      const claim = claims[index] as Claim;
      const looseEvidence = claim.path === null && claim.quote === null ? claim.raw : "";
      const citations = await citationsIn([claim.claim, claim.suggestion, looseEvidence].join("\n"), code);
      const point = { id: `${prefix}.${index + 1}`, ...finding, citations };
      if (finding.verified) return { ...point, basis: "verified" };
      if (!code.hasCode) return { ...point, basis: "reasoning", verify_reason: "there is no code to cite" };
      const isUnfound = await citesUnfound(claim, code.sources);
      const isOutside = isUnfound && (await citesOutside(claim, code.sources));
      if (isUnfound && !isOutside) return { ...point, basis: "invented" };
      const missing = citations.find(isInvented);
      if (missing) return { ...point, basis: "invented", verify_reason: `there is no ${missing.text}` };
      if (!isOutside && citations.every(({ checkable }) => checkable)) return { ...point, basis: "reasoning" };
      return { ...point, basis: "not checkable", verify_reason: "it cites a file that is not in the repository" };
    }),
  );
}

import type { Claim, Finding, Sources } from "../finding.ts";
import { type CitedPath, parseCitedPath, pathsMatching } from "./cited-path.ts";
import { indexLines, indexText, type LineIndex, locateIn } from "./locate.ts";

/** How many files of one name are searched for a quote. */
const MAX_NAMESAKES = 50;

interface SourceFile {
  path: string;
  current: LineIndex | null;
  removed: LineIndex;
  added: [number, number][] | null;
}

type FileFinder = (cited: CitedPath) => Promise<SourceFile[]>;

/** Looks for each claim's quote in the file that it cites, and gives it its true path and line. */
export async function checkClaims(claims: Claim[], sources: Sources): Promise<Finding[]> {
  const findFiles = fileFinder(sources);
  const findings: Finding[] = [];
  for (const claim of claims) findings.push(await checkClaim(claim, findFiles));
  return findings;
}

function fileFinder(sources: Sources): FileFinder {
  const files = new Map<string, SourceFile>();
  let paths: string[] | undefined;

  async function load(path: string): Promise<SourceFile> {
    const known = files.get(path);
    if (known) return known;
    const text = await sources.text(path);
    const current = text === null ? null : indexText(text);
    const file = { path, current, removed: indexLines(sources.removed(path)), added: sources.added?.(path) ?? null };
    files.set(path, file);
    return file;
  }

  return async ({ spellings, plain }) => {
    for (const spelling of spellings) {
      const file = await load(spelling);
      if (file.current || file.removed.lines.length > 0) return [file];
    }
    if (plain === null) return [];
    paths ??= await sources.paths();
    return Promise.all(pathsMatching(plain, paths).slice(0, MAX_NAMESAKES).map(load));
  };
}

async function checkClaim(claim: Claim, findFiles: FileFinder): Promise<Finding> {
  const { path, line, quote, raw, claimsPreExisting, ...said } = claim;
  const unverified = (filePath: string | null, reason: string): Finding => ({
    ...said,
    evidence: { file_path: filePath, line_number: null, quoted_line: quote, raw },
    verified: false,
    verify_reason: reason,
  });
  if (path === null) return unverified(null, "no file is cited");

  const cited = parseCitedPath(path);
  const files = await findFiles(cited);
  if (files.length === 0) return unverified(path, "no such file in the repository");
  const truePath = files.length === 1 ? (files[0]?.path ?? path) : path;
  if (quote === null) return unverified(truePath, "no line is quoted");

  const places = files.flatMap((file) => placeIn(file, quote, line ?? cited.line) ?? []);
  const [place] = places;
  if (places.length > 1) return unverified(path, "several files of that name hold the quote");
  if (place) {
    const isOutside = files.some(
      (file) => file.path === place.file_path && isUnchanged(file, place, quote, line ?? cited.line),
    );
    const marks = isOutside && { outside_change: true, ...(claimsPreExisting && { pre_existing: true }) };
    return { ...said, evidence: { ...place, raw }, verified: true, ...marks };
  }
  if (files.every((file) => !file.current)) return unverified(truePath, "the file is deleted, binary or hidden");
  return unverified(truePath, "the quote is not in the file, or is too short to identify a line");
}

function placeIn(file: SourceFile, quote: string, line: number | null): Omit<Finding["evidence"], "raw"> | null {
  const current = file.current && locateIn(file.current, quote, line);
  const found = current ?? locateIn(file.removed, quote, line);
  if (!found) return null;
  return { file_path: file.path, line_number: found.line, quoted_line: found.text, ...(!current && { removed: true }) };
}

/** Where the change adds or removes the same text too, only an exact line number says which of them is meant. */
function isUnchanged(
  file: SourceFile,
  place: Omit<Finding["evidence"], "raw">,
  quote: string,
  citedLine: number | null,
): boolean {
  const { current, removed, added } = file;
  if (!current || !added || place.removed) return false;
  const first = place.line_number ?? 1;
  const last = first + (place.quoted_line ?? "").split("\n").length - 1;
  if (added.some(([from, to]) => from <= last && to >= first)) return false;
  if (citedLine === first) return true;
  const addedLines = indexLines(added.flatMap(([from, to]) => current.lines.slice(from - 1, to)));
  return !locateIn(addedLines, quote, citedLine) && !locateIn(removed, quote, citedLine);
}

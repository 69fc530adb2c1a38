import { memoized } from "../../system/memoized.ts";
import { indexLines, locateIn, locateQuote } from "../evidence/locate.ts";
import { type Block, type ChangedFile, type ChangeMap, marksOf, patchIdOf, weightOf } from "./change-map.ts";
import type { KnownIssue } from "./issue.ts";
import { findLookalike, isEditOf, type Passage } from "./lookalike.ts";

/** The piece of work that a change belongs to. */
export interface Work {
  task: string;
  branch: string | null;
}

interface FilePatch {
  path: string;
  id: string;
}

/** What an issue was about when it was last seen, beyond its quote. */
export interface Anchor extends Work {
  /** The changed files in question, by their names in the base: its own, or all if it names none of them. */
  files: { path: string; oid: string | null }[];
  /** Of the changed lines around the quote, or else of those files. */
  marks: string[];
  /** What the change did to the files in question when the issue last stood. Format 1 did not keep it. */
  patches?: FilePatch[];
  /** The same, when it was last fixed by taking the quoted code out. */
  fixedBy?: FilePatch[];
  /** Where in the base the quoted code was changed; null if the quote is not of changed lines. */
  span: [number, number] | null;
  /** Who held it until it was fixed by taking the quoted code out. They hold it again if that code comes back. */
  heldBy?: KnownIssue["holders"];
}

export interface TrackedIssue extends KnownIssue {
  anchor: Anchor;
}

const MAX_MARKS = 100;
const MAX_FILES = 50;
/** Less code than this, in another file of other work, is a coincidence. */
const TELLING_WEIGHT = 30;
/** Shorter code than this looks like some other line by chance. */
const TELLING_TOKENS = { sameWork: 8, otherWork: 20 };

function isSameWork(anchor: Work, work: Work): boolean {
  return anchor.task === work.task || (anchor.branch !== null && anchor.branch === work.branch);
}

function blockAt(file: ChangedFile, { removed, quote }: KnownIssue, line: number): Block | undefined {
  const end = line + (quote ?? "").split("\n").length;
  return file.blocks.find((block) => {
    const lines = removed ? block.removed : block.added;
    return (lines[0]?.line ?? end) < end && (lines.at(-1)?.line ?? 0) >= line;
  });
}

/** One block can hold thousands of issues, such as credentials. */
const addedMarks = memoized(({ added }: Block) => marksOf([{ added, removed: [] }]).slice(0, MAX_MARKS));

export function anchorOf(issue: KnownIssue, map: ChangeMap, work: Work): Anchor {
  const file = map.files.find(({ path, basePath }) => [path, basePath].includes(issue.file_path ?? ""));
  const block = file && issue.verified && issue.line_number ? blockAt(file, issue, issue.line_number) : undefined;
  const files = file ? [file] : map.files.slice(0, MAX_FILES);
  const blocks = block ? [block] : files.flatMap((each) => each.blocks);
  // Any other edit of the same place removes the same lines, so those say less about whose code this is.
  const written = issue.removed ? [] : [...new Set(blocks.flatMap(addedMarks))];
  return {
    ...work,
    files: files.map(({ basePath, baseOid }) => ({ path: basePath, oid: baseOid })),
    marks: (written.length > 0 || (!issue.removed && block) ? written : marksOf(blocks)).slice(0, MAX_MARKS),
    patches: files.map((each) => ({ path: each.basePath, id: patchIdOf(each) })),
    span: block ? [block.oldStart, block.oldEnd] : null,
  };
}

/** The line of the quote in `file`, among its changed lines if it is there too. */
function lineIn(file: ChangedFile, issue: KnownIssue): { line: number; changed: boolean } | null {
  const { quote, line_number: near, verified, removed } = issue;
  if (!verified || !quote) return null;
  const lines = file.blocks.flatMap((block) => (removed ? block.removed : block.added));
  const changed = locateIn(indexLines(lines), quote, near);
  if (changed) return { line: changed.line, changed: true };
  const found = !removed && file.text ? locateQuote(file.text, quote, near) : null;
  return found && { line: found.line, changed: blockAt(file, issue, found.line) !== undefined };
}

function quoteMarksOf({ quote, removed }: KnownIssue): string[] {
  const quoted = (quote ?? "").split("\n").map((text) => ({ line: 0, text }));
  return marksOf([removed ? { added: [], removed: quoted } : { added: quoted, removed: [] }]);
}

function leastWeightIn(work: Work, { anchor }: TrackedIssue): number {
  return isSameWork(anchor, work) ? 0 : TELLING_WEIGHT;
}

/** The issue at a place where the change adds the very lines that it quotes, or removes them. */
function followQuote(issue: TrackedIssue, map: ChangeMap, work: Work): TrackedIssue | null {
  if (!issue.anchor.span) return null;
  const marks = quoteMarksOf(issue);
  const own = map.files.filter(
    ({ path, basePath }) => path === issue.file_path || basePath === issue.anchor.files[0]?.path,
  );
  const others =
    weightOf(marks) < leastWeightIn(work, issue) ? [] : marks.flatMap((mark) => map.byMark.get(mark) ?? []);
  for (const file of new Set([...own, ...others])) {
    const found = lineIn(file, issue);
    if (found?.changed) return placed(issue, file, found.line);
  }
  return null;
}

/** A fixed blocker, if the lines that were taken out for it are back. Other work must bring enough of them to tell. */
export function followReturned(issue: TrackedIssue, map: ChangeMap, work: Work): TrackedIssue | null {
  return weightOf(quoteMarksOf(issue)) < leastWeightIn(work, issue) ? null : followQuote(issue, map, work);
}

/** The first of the files in question, if the change does to all of them just what it did when the issue last stood. */
function patchedAlike(
  { anchor }: TrackedIssue,
  map: ChangeMap,
  work: Work,
  patches = anchor.patches,
): ChangedFile | undefined {
  const files = (patches ?? []).map(({ path, id }) =>
    map.files.find((file) => (file.basePath === path || isSameWork(anchor, work)) && patchIdOf(file) === id),
  );
  return files.every(Boolean) ? files[0] : undefined;
}

/** Whether the change holds the very fix that closed the issue, before other work brought its line back. */
export function holdsFix(issue: TrackedIssue, map: ChangeMap, work: Work): boolean {
  return Boolean(patchedAlike(issue, map, work, issue.anchor.fixedBy ?? [])) && !isOnCode(issue, map, work);
}

/** Whether the change holds the very code that the issue is about, and not only code around it or like it. */
export function isOnCode(issue: TrackedIssue, map: ChangeMap, work: Work): boolean {
  return Boolean(followQuote(issue, map, work) ?? patchedAlike(issue, map, work));
}

/** The file that holds most of the marks, if at least half of them are still in the change. */
function heirOf(marks: string[], map: ChangeMap, leastWeight: number): ChangedFile | undefined {
  const surviving = marks.filter((mark) => map.byMark.has(mark));
  if (surviving.length * 2 < marks.length || weightOf(surviving) < leastWeight) return undefined;
  const holders = Map.groupBy(
    surviving.flatMap((mark) => map.byMark.get(mark) ?? []),
    (file) => file,
  );
  return [...holders].sort(([, a], [, b]) => b.length - a.length)[0]?.[0];
}

function blocksOver(file: ChangedFile, [start, end]: [number, number]): Block[] {
  return file.blocks.filter(({ oldStart, oldEnd }) => oldStart <= end && oldEnd >= start);
}

/** Whether the change no longer touches the place: it was put back as in the base, or has become the base. */
function hasLeft({ anchor }: TrackedIssue, file: ChangedFile, stillThere: boolean): boolean {
  if (!anchor.span) return false;
  if (file.baseOid !== anchor.files[0]?.oid) return stillThere;
  return blocksOver(file, anchor.span).length === 0;
}

/** The quoted code is at its place, edited. That tells the same work once it has another branch name, or none. */
function isEditedIn({ anchor, quote, removed }: TrackedIssue, file: ChangedFile): boolean {
  if (!anchor.span || !quote || removed || file.baseOid !== anchor.files[0]?.oid) return false;
  return blocksOver(file, anchor.span).some((block) => isEditOf(quote, block));
}

function placed({ not_shown, ...issue }: TrackedIssue, file: ChangedFile | undefined, line?: number): TrackedIssue {
  if (!file) return issue;
  return {
    ...issue,
    file_path: file.path,
    line_number: line ?? issue.line_number,
    ...(!file.isRead && { not_shown: true }),
  };
}

/**
 * The issue at its place in this change, or null if its code is not part of it. Editing the quoted line is not
 * enough to shake it off: only its raiser can say that the edit fixed it.
 */
export function follow(issue: TrackedIssue, map: ChangeMap, work: Work): TrackedIssue | null {
  const { anchor } = issue;
  const anchored = map.files.filter(({ basePath }) => anchor.files.some(({ path }) => path === basePath));
  const namesChangedFile =
    anchor.files.length === 1 && (anchor.span !== null || anchor.files[0]?.path === issue.file_path);
  const own = map.files.find(({ path }) => path === issue.file_path) ?? (namesChangedFile ? anchored[0] : undefined);
  const at = (file: ChangedFile | undefined, line?: number): TrackedIssue => placed(issue, file, line);

  const here = own ? lineIn(own, issue) : null;
  if (here?.changed) return at(own, here.line);

  const moved = followQuote(issue, map, work);
  if (moved) return moved;

  const heir = patchedAlike(issue, map, work) ?? heirOf(anchor.marks, map, leastWeightIn(work, issue));
  if (heir) return at(own ?? (namesChangedFile ? heir : undefined), here?.line);

  if (own && isEditedIn(issue, own)) return at(own);
  const sameWork = isSameWork(anchor, work);
  // Where a file's lines are not known, nothing shows that the code has left it.
  const isOpaque = own && !own.isRead && own.blocks.length === 0;
  if (isOpaque && (sameWork || (namesChangedFile && own.baseOid === anchor.files[0]?.oid))) return at(own);
  if (!sameWork || (anchored.length === 0 && !own)) return null;
  return own && hasLeft(issue, own, here !== null) ? null : at(own, here?.line);
}

/** For a blocker that `follow` has lost: moving its code, with new names or a new layout, does not fix it. */
export function followLookalike(issue: TrackedIssue, passages: () => Passage[], work: Work): TrackedIssue | null {
  if (!issue.quote || issue.removed || !issue.anchor.span) return null;
  const leastTokens = TELLING_TOKENS[isSameWork(issue.anchor, work) ? "sameWork" : "otherWork"];
  const found = findLookalike(issue.quote, passages, leastTokens);
  return found && placed(issue, found.file, found.line);
}

import { join } from "node:path";
import * as v from "valibot";
import { ISSUE_STATUSES, KnownIssue } from "../review/issues/issue.ts";
import { SavedSources, SOURCES_FILE } from "../review/sources.ts";
import { RESULT_FILE } from "../store/runs.ts";

const CONTEXT_LINES = 3;
const MAX_QUOTED_LINES = 10;

const SavedIssue = v.object({
  ...KnownIssue.entries,
  status: v.picklist(ISSUE_STATUSES),
  findings: v.array(v.object({ agent: v.string(), index: v.number() })),
  blocking: v.optional(v.boolean()),
  contested: v.optional(v.boolean()),
  reproduced: v.optional(v.boolean()),
});
type SavedIssue = v.InferOutput<typeof SavedIssue>;
const SavedResult = v.object({ json: v.object({ issues: v.array(SavedIssue) }) });

export interface CodeLine {
  number: number | null;
  text: string;
  quoted: boolean;
}

export type ShownIssue = SavedIssue & { code: CodeLine[] };

export interface RunIssues {
  total: number;
  shown: ShownIssue[];
}

/** Null if the file was cleaned away, or holds something else. */
async function saved<Schema extends v.GenericSchema>(
  file: string,
  schema: Schema,
): Promise<v.InferOutput<Schema> | null> {
  return Bun.file(file)
    .json()
    .then((json) => v.parse(schema, json))
    .catch(() => null);
}

/** The quote among its neighbours, or alone where the file no longer holds it. Both are as reviewers saw them: masked. */
function codeOf({ verified, quote, removed, file_path, line_number }: SavedIssue, sources: SavedSources): CodeLine[] {
  if (!verified || !quote) return [];
  const quoted = quote.split(/\r?\n/, MAX_QUOTED_LINES);
  const lines =
    sources
      .find(({ path }) => path === file_path)
      ?.text?.trimEnd()
      .split(/\r?\n/) ?? [];
  const start = (line_number ?? 0) - 1;
  if (removed || lines[start]?.trim() !== quoted[0]?.trim()) {
    return quoted.map((text, index) => ({ number: line_number && line_number + index, text, quoted: true }));
  }
  const [from, end] = [Math.max(0, start - CONTEXT_LINES), start + quoted.length];
  return lines
    .slice(from, end + CONTEXT_LINES)
    .map((text, index) => ({ number: from + index + 1, text, quoted: from + index >= start && from + index < end }));
}

/** The first `most` issues of a run, as they stood when it ended. Null if its folder holds no list of issues. */
export async function issuesOfRun(dir: string, most: number): Promise<RunIssues | null> {
  const issues = (await saved(join(dir, RESULT_FILE), SavedResult))?.json.issues;
  if (!issues) return null;
  const sources = (issues.length > 0 && (await saved(join(dir, SOURCES_FILE), SavedSources))) || [];
  return {
    total: issues.length,
    shown: issues.slice(0, most).map((issue) => ({ ...issue, code: codeOf(issue, sources) })),
  };
}

/** What a run printed, which says why it ended as it did. Null if its folder is gone, or it printed a web page. */
export async function outputOfRun(dir: string): Promise<string | null> {
  const text = (await saved(join(dir, RESULT_FILE), v.object({ text: v.string() })))?.text;
  return text && !text.startsWith("<!doctype") ? text : null;
}

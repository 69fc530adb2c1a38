import * as v from "valibot";
import { allNoteLines, readNote, updateNote } from "../../repo/notes.ts";
import type { Repo } from "../../repo/open.ts";
import { Unreviewed } from "../../review/unreviewed.ts";
import { parseJson } from "../../system/json.ts";

export const RECEIPTS_REF = "refs/notes/godmode";

/** The one place from which a dismissal holds for everyone. */
export const PROJECT_CONFIG = "project config";

const oid = v.pipe(v.string(), v.regex(/^[0-9a-f]{40,64}$/));
const maybeString = v.nullable(v.string());
const strings = v.array(v.string());

/** What a passing gate saw. It is a record, not a signature: whoever can push notes can write one. */
export const Receipt = v.object({
  format: v.literal(1),
  tree: oid,
  /** The merge base commit. */
  base: v.nullable(oid),
  /** Without its remote. */
  base_branch: v.optional(maybeString, null),
  task: v.string(),
  mode: v.string(),
  round: v.nullable(v.number()),
  /** The round that reviewed this change on another base, and the tree that it saw. */
  carried: v.optional(v.nullable(v.object({ run: v.string(), round: v.number(), tree: oid })), null),
  /** Those that agreed. */
  lineages: strings,
  /** Those that count as a pass only because their blockers were dismissed. */
  overruled: v.optional(strings, []),
  /** Those that were disabled, or gave no vote. */
  missing: v.optional(strings, []),
  models: v.array(v.object({ agent: v.string(), lineage: maybeString, model: maybeString })),
  author: maybeString,
  self_review: v.boolean(),
  /** The command is null where tests were waived. */
  tests: v.object({ command: maybeString, result: v.string(), sandbox: v.optional(v.string()) }),
  dismissals: v.array(
    v.object({
      id: v.string(),
      severity: v.string(),
      file_path: maybeString,
      claim: v.string(),
      reason: v.string(),
      /** `terminal`, a coding tool, `user config` or `project config`; null if that is not on record. */
      dismissed_in: v.optional(maybeString, null),
    }),
  ),
  override: maybeString,
  unreviewed: v.array(Unreviewed),
  created_at: v.string(),
});
export type Receipt = v.InferOutput<typeof Receipt>;

const Revocation = v.object({ revoked_at: v.string(), base: v.nullable(oid), reason: v.optional(v.string()) });
type Revocation = v.InferOutput<typeof Revocation>;

/** A tree's note holds one line for each base. A revocation is for every branch that has that merge base. */
function writeLine(repo: Repo, tree: string, entry: Receipt | Revocation): Promise<void> {
  const isSuperseded = (line: string): boolean => {
    const old = parseJson(v.union([Receipt, Revocation]), line);
    if (!old || old.base !== entry.base) return false;
    return "revoked_at" in entry || "revoked_at" in old || [null, entry.base_branch].includes(old.base_branch);
  };
  return updateNote(repo, RECEIPTS_REF, tree, (lines) => [
    ...lines.filter((line) => !isSuperseded(line)),
    JSON.stringify(entry),
  ]);
}

export function writeReceipt(repo: Repo, receipt: Receipt): Promise<void> {
  return writeLine(repo, receipt.tree, receipt);
}

function newestFirst(a: Receipt, b: Receipt): number {
  return b.created_at.localeCompare(a.created_at);
}

/** A tree's receipts, the newest first, and what was taken back. One copied here from another tree is neither. */
export async function readReceipts(repo: Repo, tree: string): Promise<{ valid: Receipt[]; revoked: Revocation[] }> {
  const lines = await readNote(repo, RECEIPTS_REF, tree);
  // Merging a teammate's notes can put a receipt back beside its revocation.
  const revoked = lines.flatMap((line) => parseJson(Revocation, line) ?? []);
  const isRevoked = ({ base, created_at }: Receipt): boolean =>
    revoked.some((revocation) => revocation.base === base && revocation.revoked_at >= created_at);
  const valid = lines
    .flatMap((line) => parseJson(Receipt, line) ?? [])
    .filter((receipt) => receipt.tree === tree && !isRevoked(receipt))
    .sort(newestFirst);
  return { valid, revoked };
}

/** Takes back the receipt that an earlier gate gave this change. */
export async function revokeReceipt(
  repo: Repo,
  { tree, base }: Pick<Receipt, "tree" | "base">,
  reason: string,
): Promise<void> {
  const earlier = (await readReceipts(repo, tree)).valid.find((receipt) => receipt.base === base);
  if (!earlier) return;
  // A teammate's clock may be ahead of this one.
  const [, revoked_at = ""] = [new Date().toISOString(), earlier.created_at].sort();
  await writeLine(repo, tree, { revoked_at, base, reason });
}

/** Of every tree, the newest first. */
export async function allReceipts(repo: Repo): Promise<Receipt[]> {
  return (await allNoteLines(repo, RECEIPTS_REF)).flatMap((line) => parseJson(Receipt, line) ?? []).sort(newestFirst);
}

import * as v from "valibot";
import { readNote, updateNote } from "../../repo/notes.ts";
import type { Repo } from "../../repo/open.ts";
import { Unreviewed } from "../../review/unreviewed.ts";
import { parseJson } from "../../system/json.ts";

export const RECEIPTS_REF = "refs/notes/godmode";

const oid = v.pipe(v.string(), v.regex(/^[0-9a-f]{40,64}$/));

/** What a passing gate saw. It is a record, not a signature: whoever can push notes can write one. */
export const Receipt = v.object({
  format: v.literal(1),
  tree: oid,
  /** The merge base commit. */
  base: v.nullable(oid),
  task: v.string(),
  mode: v.string(),
  round: v.nullable(v.number()),
  lineages: v.array(v.string()),
  models: v.array(v.object({ agent: v.string(), lineage: v.nullable(v.string()), model: v.nullable(v.string()) })),
  author: v.nullable(v.string()),
  self_review: v.boolean(),
  /** The command is null where tests were waived. */
  tests: v.object({ command: v.nullable(v.string()), result: v.string(), sandbox: v.optional(v.string()) }),
  dismissals: v.array(
    v.object({
      id: v.string(),
      severity: v.string(),
      file_path: v.nullable(v.string()),
      claim: v.string(),
      reason: v.string(),
    }),
  ),
  override: v.nullable(v.string()),
  unreviewed: v.array(Unreviewed),
  created_at: v.string(),
});
export type Receipt = v.InferOutput<typeof Receipt>;

const Revocation = v.object({ revoked_at: v.string(), base: v.nullable(oid) });

/** A tree's note holds one line for each base. */
function writeLine(repo: Repo, tree: string, entry: Receipt | v.InferOutput<typeof Revocation>): Promise<void> {
  const superseded = (line: string): boolean => parseJson(v.union([Receipt, Revocation]), line)?.base === entry.base;
  return updateNote(repo, RECEIPTS_REF, tree, (lines) => [
    ...lines.filter((line) => !superseded(line)),
    JSON.stringify(entry),
  ]);
}

export function writeReceipt(repo: Repo, receipt: Receipt): Promise<void> {
  return writeLine(repo, receipt.tree, receipt);
}

/** Takes back the receipt that an earlier gate gave this change. */
export async function revokeReceipt(repo: Repo, { tree, base }: Pick<Receipt, "tree" | "base">): Promise<void> {
  if (!(await readReceipts(repo, tree)).some((receipt) => receipt.base === base)) return;
  await writeLine(repo, tree, { revoked_at: new Date().toISOString(), base });
}

/** The newest first. One that was copied here from another tree is no receipt of this one. */
export async function readReceipts(repo: Repo, tree: string): Promise<Receipt[]> {
  const lines = await readNote(repo, RECEIPTS_REF, tree);
  // Merging a teammate's notes can put a receipt back beside its revocation.
  const revocations = lines.flatMap((line) => parseJson(Revocation, line) ?? []);
  const isRevoked = ({ base, created_at }: Receipt): boolean =>
    revocations.some((revocation) => revocation.base === base && revocation.revoked_at >= created_at);
  return lines
    .flatMap((line) => parseJson(Receipt, line) ?? [])
    .filter((receipt) => receipt.tree === tree && !isRevoked(receipt))
    .sort((a, b) => b.created_at.localeCompare(a.created_at));
}

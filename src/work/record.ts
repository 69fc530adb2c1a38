import * as v from "valibot";
import { FAILURE_KINDS } from "../agents/driver.ts";
import { Dismissal, KnownIssue } from "../review/issues/issue.ts";
import { Unreviewed } from "../review/unreviewed.ts";
import { Exchange } from "./scrutiny/exchange.ts";
import { Proof } from "./scrutiny/proof.ts";

export const MODES = ["implement", "plan", "major-bug", "minor-bug"] as const;
export type Mode = (typeof MODES)[number];

const strings = v.array(v.string());
const maybeString = v.nullable(v.string());

const files = v.array(v.pipe(v.string(), v.regex(/^[^/]+$/)));

const Quorum = v.object({
  /** Fixed before anyone is asked. 0 only for a minor bug, where nobody is. */
  needed: v.number(),
  seats: strings,
  /** With `--agents`, every seat must pass. */
  named: v.boolean(),
  author: maybeString,
  self_review: v.boolean(),
  /** Lineages whose agents are all disabled. */
  disabled: strings,
  /** Seats that hold an open issue, and that no enabled agent can fill. */
  vacated: v.optional(strings),
});
export type Quorum = v.InferOutput<typeof Quorum>;

const EarlierPass = v.object({
  run: v.string(),
  round: v.number(),
  tree: v.string(),
  /** Whose pass it was. */
  lineage: v.optional(maybeString),
  /** The base on which the lineage last read all of the change. */
  base_tree: v.string(),
  /** Only what was new since, or nothing, as nothing was. */
  read: v.picklist(["new", "nothing"]),
  /** The dismissals without which it was no pass. `quote` is null unless it is of changed lines. */
  dismissals: v.optional(v.array(v.object({ id: v.string(), quote: maybeString })), []),
});
export type EarlierPass = v.InferOutput<typeof EarlierPass>;

const Reviewer = v.object({
  agent: v.string(),
  seat: v.string(),
  lineage: maybeString,
  model: maybeString,
  /** Seats of earlier rounds that it has taken over. */
  inherits: strings,
  /** Every file of its words, in the run folder. Without `parts`: the reply, then its repair if there was one. */
  files,
  /** For each part, its reply and repair (none if it has no answer), and the code that its verdict had to carry. */
  parts: v.optional(v.array(v.object({ files, check: maybeString }))),
  /** What it wrote in turns that then failed. */
  unfinished: v.optional(files, []),
  /** Set where its lineage had passed an earlier state of the change, so that it did not read it all. */
  earlier_pass: v.optional(EarlierPass),
  /** Its pack lacked part of the diff. Only format 1 cut a pack. */
  truncated: v.optional(v.boolean(), false),
  failure: v.nullable(v.object({ kind: v.picklist(FAILURE_KINDS), message: v.string() })),
  /** Commands that mend the failure. */
  next_steps: strings,
  usage: v.nullable(v.record(v.string(), v.number())),
  milliseconds: v.number(),
  touched: strings,
  reused: v.boolean(),
});
export type Reviewer = v.InferOutput<typeof Reviewer>;

/** A CLI can answer with another family than the one whose pass it was to build on. */
export function builtOnOtherLineage({ earlier_pass: pass, lineage, failure }: Reviewer): boolean {
  return pass?.lineage !== undefined && pass.lineage !== lineage && !failure;
}

/** Everything but the replies that a round is decided from. It holds no decision. */
export const ReviewRecord = v.object({
  format: v.literal(1),
  run: v.string(),
  task_id: v.string(),
  mode: v.picklist(MODES),
  stage: v.picklist(["plan", "code"]),
  round: v.number(),
  round_key: v.string(),
  /** Rounds in a row that ended in disagreement before this one. */
  disagreements: v.number(),
  reviewed: v.string(),
  size: v.object({ files: v.number(), added: v.number(), removed: v.number() }),
  tree: v.string(),
  base_tree: v.string(),
  quorum: Quorum,
  reviewers: v.array(Reviewer),
  unreviewed: v.array(Unreviewed),
  known: v.array(KnownIssue),
  credentials: v.array(KnownIssue),
  dismissals: v.array(Dismissal),
  proofs: v.array(Proof),
  exchanges: v.array(Exchange),
  notes: strings,
});
export type ReviewRecord = v.InferOutput<typeof ReviewRecord>;

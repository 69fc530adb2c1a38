import { join } from "node:path";
import { askOne } from "../panel/ask.ts";
import { remedies } from "../panel/remedies.ts";
import { type Context, startRun } from "../panel/run.ts";
import type { Target } from "../repo/change.ts";
import { loadChange, requireSomething, sizeOf, type Unreviewed } from "../review/change.ts";
import { masked } from "../review/documents.ts";
import { type Finding, isBlocker, type Verdict } from "../review/finding.ts";
import { type Hearing, hearingQuestion, packFor } from "../review/hearing.ts";
import { credentialIssue } from "../review/issues/credentials.ts";
import { type Issue, stands } from "../review/issues/issue.ts";
import { settle } from "../review/issues/settle.ts";
import { NO_NOTES } from "../review/notes.ts";
import { buildPack, wholeCopies } from "../review/pack/build.ts";
import { VERDICT_SCHEMA } from "../review/pack/schema.ts";
import { leaf } from "../review/pack/xml.ts";
import groundRules from "../review/prompts/ground-rules.md" with { type: "text" };
import { type CheckedReply, readAnswer } from "../review/reading.ts";
import { liveSources } from "../review/sources.ts";
import { writePrivateFile } from "../system/files.ts";
import { memoized } from "../system/memoized.ts";
import { soleAgent } from "./ask.ts";
import { type Reply, replyOf } from "./conversation.ts";
import request from "./prompts/opinion.md" with { type: "text" };

export interface Opinion extends Omit<Reply, "text"> {
  decision: "agree" | "disagree" | "incomplete";
  run: string;
  dir: string;
  reviewed: string;
  size: ReturnType<typeof sizeOf>;
  tree: string;
  focus: string | null;
  verdict: Verdict | null;
  verdict_reason: string;
  findings: Finding[];
  issues: (Issue & { blocking: boolean })[];
  /** The reply, when it could not be read as a review. */
  unparsed: string | null;
  unreviewed: Unreviewed[];
  notes: string[];
  next_steps: string[];
}

function decisionOf(reading: CheckedReply | null, blocked: boolean, truncated: boolean): Opinion["decision"] {
  if (blocked || reading?.verdict === "disagree") return "disagree";
  return !reading?.verdict || truncated || reading.findings.some(isBlocker) ? "incomplete" : "agree";
}

/** One reviewer's opinion, with its quotes checked. It leaves no round and no issue behind, so no gate can see it. */
export async function opinion(context: Context, typedAgent: string, target: Target, focus: string): Promise<Opinion> {
  const reviewed = await loadChange(context, target);
  requireSomething(reviewed);
  const { repo, change, view, config, guides, unreviewed } = reviewed;
  const agent = await soleAgent(context, config, typedAgent);
  const opening = [
    leaf("ask", {}, `${request}\n${groundRules}`),
    leaf("response-schema", {}, VERDICT_SCHEMA),
    focus && leaf("focus", {}, await masked(focus)),
    context.options.notes && leaf("author-notes", {}, await masked(context.options.notes)),
  ];
  const content = {
    attributes: { mode: "opinion" },
    opening,
    guides,
    unreviewed,
    files: view.files,
    copies: wholeCopies(view.files),
  };
  const packWithin = memoized((limit: number) =>
    buildPack({ ...content, essentials: [], since: [], closing: [], notes: NO_NOTES }, limit),
  );

  const run = await startRun(context, { config, repo: repo.id, title: `${agent.name}: ${change.label}` });
  const sources = liveSources(view, []);
  const hearing: Hearing = {
    reviewed,
    sources,
    packWithin,
    open: [],
    role: "review",
    conclusion: "verdict",
    inputs: run.id,
    fresh: true,
  };
  const pack = packFor(hearing, agent);
  writePrivateFile(join(run.dir, "pack.xml"), pack.xml);
  const answer = await askOne(run, { agent, name: agent.name }, hearingQuestion(run, hearing));

  const reading = answer.failure ? null : await readAnswer(answer.texts, sources);
  const findings = reading?.findings ?? [];
  const raised = findings.map((finding, index) => ({ finding, index, holds: isBlocker(finding) && finding.verified }));
  const testimony = { agent: agent.name, seat: agent.name, speaksFor: [], answers: {}, seconds: false, raised };
  const issues = settle({ key: run.id, known: [], dismissals: [] }, [testimony], view.credentials.map(credentialIssue));
  const { text, ...speech } = replyOf(agent.name, answer);
  return {
    decision: decisionOf(reading, issues.some(stands), pack.truncated),
    run: run.id,
    dir: run.dir,
    reviewed: change.label,
    size: sizeOf(view.files),
    tree: change.tree,
    focus: focus || null,
    ...speech,
    verdict: reading?.verdict ?? null,
    verdict_reason: reading?.reasoning ?? "",
    findings,
    unreviewed: pack.unreviewed,
    notes: reviewed.notes,
    issues: issues.map((issue) => ({ ...issue, blocking: stands(issue) })),
    unparsed: reading?.verdict || findings.length > 0 ? null : text,
    next_steps: answer.failure ? remedies(agent, answer.failure) : [],
  };
}

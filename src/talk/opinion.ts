import { join } from "node:path";
import { type Context, startRun } from "../panel/run.ts";
import type { Target } from "../repo/change.ts";
import { askReviewer, type Review } from "../review/ask.ts";
import { type Decision, decideAlone } from "../review/ballot.ts";
import { requireBudget, spendOf } from "../review/budget.ts";
import { loadChange, requireSomething, sizeOf } from "../review/change.ts";
import type { Finding, Verdict } from "../review/finding.ts";
import { type Issue, stands } from "../review/issues/issue.ts";
import { carriedIssues, workLedger } from "../review/issues/ledger.ts";
import { packContent, packXml } from "../review/pack/build.ts";
import { historyElements } from "../review/pack/history.ts";
import { reviewInstructions } from "../review/pack/schema.ts";
import { leaf } from "../review/pack/xml.ts";
import { partsFor, type ReviewQuestion } from "../review/question.ts";
import { liveSources } from "../review/sources.ts";
import { type Unreviewed, unreviewedIn } from "../review/unreviewed.ts";
import { writePrivateFile } from "../system/files.ts";
import { masked } from "../workspace/credentials.ts";
import { soleAgent } from "./ask.ts";
import { type Reply, replyOf } from "./conversation.ts";
import request from "./prompts/opinion.md" with { type: "text" };

export interface Opinion extends Omit<Reply, "text"> {
  decision: Decision;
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

/** One reviewer's opinion, with its quotes checked. It leaves no round and no issue behind, so no gate can see it. */
export async function opinion(context: Context, typedAgent: string, target: Target, focus: string): Promise<Opinion> {
  const reviewed = await loadChange(context, target);
  requireSomething(reviewed);
  const { repo, change, view, config } = reviewed;
  const agent = await soleAgent(context, config, typedAgent);
  const ledger = workLedger(context.db, repo, "code", reviewed.task, view.files);
  const { dismissals } = carriedIssues(ledger, config.dismissals);
  const pack = packContent(reviewed, {
    attributes: { mode: "opinion" },
    instructions: reviewInstructions(request),
    opening: [
      focus && leaf("focus", {}, await masked(focus)),
      context.options.notes && leaf("author-notes", {}, await masked(context.options.notes)),
    ],
    closing: () => historyElements([], dismissals, new Set(view.files.map(({ path }) => path))),
  });

  const sources = liveSources(view, []);
  const question: ReviewQuestion = {
    reviewed,
    sources,
    pack,
    role: "review",
    endsIn: "verdict",
    cacheKey: null,
  };
  await requireBudget(context, config.budget, spendOf({ ...context, config }, question, [agent]));

  const run = await startRun(context, {
    config,
    repo: repo.id,
    title: `${agent.name}: ${change.label}`,
    branch: reviewed.task.branch,
  });
  writePrivateFile(join(run.dir, "pack.xml"), packXml(partsFor(run, question, agent)));
  const [review] = (await askReviewer(run, { name: agent.name, agents: [agent] }, question)) as [Review];

  const { answer, reply } = review;
  const findings = reply?.findings ?? [];
  const { decision, issues } = decideAlone(review, reviewed, { key: run.id, known: [], dismissals });
  const { text, ...said } = replyOf(agent.name, answer);
  return {
    decision,
    run: run.id,
    dir: run.dir,
    reviewed: change.label,
    size: sizeOf(view.files),
    tree: change.tree,
    focus: focus || null,
    ...said,
    verdict: reply?.verdict ?? null,
    verdict_reason: reply?.reasoning ?? "",
    findings,
    unreviewed: unreviewedIn(reviewed, dismissals),
    notes: reviewed.notes,
    issues: issues.map((issue) => ({ ...issue, blocking: stands(issue) })),
    unparsed: reply?.verdict || findings.length > 0 ? null : text,
    next_steps: review.nextSteps,
  };
}

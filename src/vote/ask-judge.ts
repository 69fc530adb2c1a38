import { join } from "node:path";
import { reported } from "../agents/failure.ts";
import { withTier } from "../agents/tiers.ts";
import type { Run } from "../panel/run.ts";
import type { Candidate } from "../panel/seating.ts";
import { askReviewer, type Review } from "../review/ask.ts";
import { withBlockers } from "../review/checked-reply.ts";
import { type IssueAnswer, isBlocker } from "../review/finding.ts";
import type { KnownIssue } from "../review/issues/issue.ts";
import type { Carried } from "../review/issues/ledger.ts";
import { buildParts, type PackContent, packContent, packXml } from "../review/pack/build.ts";
import { historyElements, openIssues } from "../review/pack/history.ts";
import { reviewInstructions, schemaEndingIn } from "../review/pack/schema.ts";
import { branch, instruction, leaf } from "../review/pack/xml.ts";
import { isAnswered, type Planning, type ReviewQuestion } from "../review/question.ts";
import { fileNameFor } from "../store/runs.ts";
import { writePrivateFile } from "../system/files.ts";
import { sum } from "../system/sum.ts";
import type { Assignment } from "./assign.ts";
import { summaryOf } from "./attempts.ts";
import type { Judge, Persona } from "./judge.ts";
import judging from "./prompts/judge.md" with { type: "text" };
import ownIssues from "./prompts/own-issues.md" with { type: "text" };
import score from "./prompts/score.md" with { type: "text" };
import type { JudgeResult } from "./result.ts";
import { YES_FROM } from "./tally.ts";

/** What every judge of one vote is asked. */
export interface JuryQuestion extends Pick<ReviewQuestion, "reviewed" | "sources" | "cacheKey" | "fresh"> {
  carried: Carried;
  /** The types of all its judges. */
  seated: string[];
  /** From `--context`, masked. */
  notes: string;
  /** In English, such as "Ukrainian". */
  language: string;
}

export interface AskedJudge {
  result: JudgeResult;
  answers: Record<string, IssueAnswer>;
}

function verdictOf(score: number | null, failed: boolean): Pick<JudgeResult, "verdict" | "unheard"> {
  if (score === null) return { verdict: null, unheard: failed ? "failed" : "no_score" };
  return { verdict: score < YES_FROM ? "no" : "yes", unheard: null };
}

/** What one judge is asked, and who plays it. */
export interface JudgeSeat {
  judge: Judge;
  persona: Persona;
  tier: Assignment["tier"];
  agents: Candidate[];
  question: ReviewQuestion;
  /** The open issues that only it can close. */
  own: KnownIssue[];
}

export function seatJudge(
  planning: Planning,
  jury: JuryQuestion,
  judge: Judge,
  persona: Persona,
  { tier, agents }: Assignment,
): JudgeSeat {
  // After a reshuffle, the new jury answers for the judges who have left.
  const own = openIssues(jury.carried).filter(({ holders }) =>
    holders.some(({ seat }) => seat === judge.type || !jury.seated.includes(seat)),
  );
  const question: ReviewQuestion = {
    ...jury,
    role: "judge",
    endsIn: "score",
    pack: judgePack(jury, judge, persona, own),
    seatName: judge.type,
    env: { GODMODE_JUDGE: judge.type },
    label: (agent) => `${persona.name} · ${agent.name}`,
  };
  // Whoever answered this before, a stand-in included, answers it again from the store.
  const tiered = agents.map((agent) => withTier(agent, tier));
  const remembered = tiered.find((agent) => isAnswered(planning, question, agent));
  return { judge, persona, tier, question, own, agents: remembered ? [remembered] : tiered };
}

/** One judge: an independent turn of a model, with its quotes checked. */
export async function askJudge(
  run: Run,
  { judge, persona, tier, agents, question, own }: JudgeSeat,
): Promise<AskedJudge> {
  const { type, weight } = judge;
  if (!agents.some((agent) => isAnswered(run, question, agent))) {
    writePrivateFile(join(run.dir, `${fileNameFor(type)}-pack.xml`), packXml(buildParts(question.pack)));
  }
  const reviews = await askReviewer(run, { name: type, agents }, question);

  const { answer, reply, nextSteps } = reviews.at(-1) as Review;
  // A stand-in does not undo what was shown before it came.
  const earlier = reviews.slice(0, -1).flatMap((one) => one.reply?.findings ?? []);
  const { agent, lineage, model, failure, usage, reused } = answer;
  const score = reply?.score ?? null;
  const { answers = {}, findings = [] } = reply ?? {};
  const isHeldAgainst = (issue: KnownIssue): boolean =>
    own.includes(issue)
      ? (answers[issue.id] ?? "open") === "open"
      : answers[issue.id] === "open" && (score ?? YES_FROM) < YES_FROM;
  const isWrittenOut = ({ id, statements }: KnownIssue): boolean =>
    findings.some(({ same_as, claim }) => same_as === id || statements.some((said) => said.claim === claim));
  const result: JudgeResult = {
    type,
    ...persona,
    weight,
    agent: agent.name,
    lineage,
    model,
    tier,
    score,
    usage,
    cached: reused,
    ...verdictOf(score, failure !== null),
    failure: reported(failure),
    next_steps: nextSteps,
    reasoning: reply?.reasoning ?? "",
    strengths: reply?.strengths ?? [],
    findings: withBlockers(
      findings,
      earlier.filter((finding) => finding.verified && isBlocker(finding)),
    ),
    open_issues: question.pack.issues
      .filter((issue) => isHeldAgainst(issue) && !isWrittenOut(issue))
      .map((issue) => summaryOf({ ...issue, status: "open" })),
    milliseconds: sum(reviews.map((one) => one.answer.milliseconds)),
  };
  return { result, answers };
}

/** The same for every judge. */
export const INSTRUCTIONS = reviewInstructions(judging, schemaEndingIn(score));

function ownElement(own: KnownIssue[]): string | false {
  return own.length > 0 && instruction("your-issues", ownIssues, { ids: own.map(({ id }) => id).join(" ") });
}

/** The judge's own part comes last, so that a provider's cache serves the rest to the whole jury. */
function judgePack(
  { reviewed, carried, notes, language }: JuryQuestion,
  judge: Judge,
  persona: Persona,
  own: KnownIssue[],
): PackContent {
  const writeIn = `Write your claims, suggestions, strengths and reasoning in ${language}. Tags, attribute values, paths and quotes stay exactly as they are. Give exactly one score.`;
  return packContent(reviewed, {
    attributes: { mode: "vote" },
    instructions: INSTRUCTIONS,
    issues: openIssues(carried),
    closing: (issues) => [
      notes && leaf("author-notes", {}, notes),
      ...historyElements(issues, carried.dismissals, new Set(reviewed.view.files.map(({ path }) => path))),
      branch("judge", { type: judge.type, name: persona.name, title: persona.title }, [
        leaf("checklist", { focus: judge.focus }, judge.checklist),
        ownElement(issues.filter((issue) => own.includes(issue))),
        instruction("language", writeIn),
      ]),
    ],
  });
}

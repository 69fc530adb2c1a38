import { join } from "node:path";
import { reported } from "../agents/failure.ts";
import { withTier } from "../agents/tiers.ts";
import { askSeat } from "../panel/ask.ts";
import type { Answer } from "../panel/question.ts";
import { remedies } from "../panel/remedies.ts";
import type { Run } from "../panel/run.ts";
import type { IssueAnswer, Sources } from "../review/finding.ts";
import { type Hearing, hearingQuestion, packFor } from "../review/hearing.ts";
import { PACK_LIMIT } from "../review/pack/build.ts";
import { openIssues } from "../review/pack/history.ts";
import { readAnswer } from "../review/reading.ts";
import { fileNameFor } from "../store/runs.ts";
import { writePrivateFile } from "../system/files.ts";
import { memoized } from "../system/memoized.ts";
import { sum } from "../system/sum.ts";
import type { Assignment } from "./assign.ts";
import type { Judge, Persona } from "./judge.ts";
import { type Case, judgePack } from "./pack.ts";
import type { JudgeResult } from "./result.ts";
import { YES_FROM } from "./tally.ts";

export interface Trial extends Case {
  run: Run;
  sources: Sources;
  inputs: string;
  fresh: boolean;
}

export interface HeardJudge {
  result: JudgeResult;
  answers: Record<string, IssueAnswer>;
  /** The files that were cut from its pack. */
  cut: string[];
}

function verdictOf(
  score: number | null,
  failed: boolean,
  truncated: boolean,
): Pick<JudgeResult, "verdict" | "unheard"> {
  if (score === null) return { verdict: null, unheard: failed ? "failed" : "no_score" };
  if (score < YES_FROM) return { verdict: "no", unheard: null };
  return truncated ? { verdict: null, unheard: "truncated" } : { verdict: "yes", unheard: null };
}

/** One judge: an independent turn of a model, with its quotes checked. */
export async function hearJudge(
  trial: Trial,
  judge: Judge,
  persona: Persona,
  { tier, agents }: Assignment,
): Promise<HeardJudge> {
  const { run, reviewed, sources, inputs, fresh } = trial;
  const { type, weight } = judge;
  const packWithin = memoized((limit: number) => judgePack(trial, judge, persona, limit));
  const open = openIssues(trial.carried);
  const hearing: Hearing = {
    reviewed,
    sources,
    inputs,
    fresh,
    packWithin,
    open,
    role: "judge",
    conclusion: "score",
    seat: type,
  };
  const question = hearingQuestion(run, hearing);

  // Whoever answered this before, a stand-in included, answers it again from the store.
  const tiered = agents.map((agent) => withTier(agent, tier));
  const remembered = tiered.find((agent) => question.recall?.(agent));
  if (!remembered) writePrivateFile(join(run.dir, `${fileNameFor(type)}-pack.xml`), packWithin(PACK_LIMIT).xml);
  const asked = await askSeat(
    run,
    { name: type, agents: remembered ? [remembered] : tiered },
    {
      ...question,
      env: { GODMODE_JUDGE: type },
      label: (agent) => `${persona.name} · ${agent.name}`,
    },
  );

  const { agent, lineage, model, texts, failure, usage, reused } = asked.at(-1) as Answer;
  const reading = failure ? null : await readAnswer(texts, sources);
  const { truncated, unreviewed } = packFor(hearing, agent);
  const score = reading?.score ?? null;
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
    ...verdictOf(score, failure !== null, truncated),
    failure: reported(failure),
    next_steps: failure ? remedies(agent, failure) : [],
    strengths: reading?.strengths ?? [],
    findings: reading?.findings ?? [],
    milliseconds: sum(asked.map((answer) => answer.milliseconds)),
  };
  const cut = unreviewed.filter(({ reason }) => reason === "truncated").map(({ path }) => path);
  return { result, answers: reading?.answers ?? {}, cut };
}

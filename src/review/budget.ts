import type { Context } from "../panel/run.ts";
import type { Candidate } from "../panel/seating.ts";
import { Exit, GodmodeError } from "../system/errors.ts";
import { sum } from "../system/sum.ts";
import { type Planning, type ReviewQuestion, unansweredParts } from "./question.ts";

const BYTES_PER_TOKEN = 4;

/** What asking one agent would take, if nothing fails. What it reads by itself comes on top. */
export interface Spend {
  agent: string;
  lineage: string | null;
  turns: number;
  estimated_tokens: number;
}

export interface RunSpend extends Pick<Spend, "turns" | "estimated_tokens"> {
  budget: number;
  agents: Spend[];
}

/** For the first of a seat's agents that could be asked. Stored replies cost nothing. */
export function spendOf(planning: Planning, question: ReviewQuestion, agents: Candidate[]): Spend[] {
  for (const agent of agents) {
    const parts = unansweredParts(planning, question, agent);
    if (!parts || (parts.length > 0 && agent.resting && !agent.named)) continue;
    const estimated_tokens = Math.ceil(sum(parts.map(({ bytes }) => bytes)) / BYTES_PER_TOKEN);
    return [{ agent: agent.name, lineage: agent.lineage, turns: parts.length, estimated_tokens }];
  }
  return [];
}

export function totalOf(spend: Spend[]): Pick<Spend, "turns" | "estimated_tokens"> {
  return {
    turns: sum(spend.map(({ turns }) => turns)),
    estimated_tokens: sum(spend.map((one) => one.estimated_tokens)),
  };
}

/** A round `--budget` that allows this. */
export function budgetFor(spend: Spend[]): number {
  return Math.ceil(totalOf(spend).estimated_tokens / 1000) * 1000;
}

/** Stops a run that would pass its budget before anyone is asked, unless a person says to go on. */
export async function requireBudget(
  { options }: Pick<Context, "options">,
  configured: number,
  spend: Spend[],
): Promise<void> {
  const budget = options.budget ?? configured;
  const { turns, estimated_tokens: tokens } = totalOf(spend);
  if (tokens <= budget) return;
  const [needed, allowed] = [tokens, budget].map((count) => count.toLocaleString("en"));
  const message = `This would send about ${needed} tokens in ${turns === 1 ? "1 turn" : `${turns} turns`}, and the budget is ${allowed}.`;
  if (await options.confirm?.(`${message} Go on?`)) return;
  const hint = `Nobody was asked. Allow it with --budget ${budgetFor(spend)}, review less, or "exclude" generated files.`;
  throw new GodmodeError("review.over_budget", message, hint, Exit.noVerdict);
}

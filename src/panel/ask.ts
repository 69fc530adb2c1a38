import { appendLog } from "../fleet/logs.ts";
import { askAgent } from "./answer.ts";
import type { Answer, Question } from "./question.ts";
import type { Run } from "./run.ts";
import type { Candidate, Member, Seat } from "./seating.ts";
import { checkTransport, firstFree, type PaneLease, type SeatNeed } from "./transport.ts";

function logFailure(run: Run, { agent, failure }: Answer, response: string): void {
  appendLog(run.dir, "error-retries", agent.name, response, `${failure?.kind}: ${failure?.message}`);
}

/** Tries the seat's agents in turn, then spares, until `ask` gets a reply. Spares go first come, first served. */
export async function fillSeat<Asked extends { answer: Answer }>(
  run: Run,
  { agents }: Seat,
  spares: Seat[],
  need: SeatNeed,
  ask: (agent: Candidate, lease?: PaneLease) => Promise<Asked>,
): Promise<Asked[]> {
  const tried: Asked[] = [];
  await checkTransport(run, [...agents, ...spares.flatMap((spare) => spare.agents)], need);
  for (let group: Candidate[] | undefined = agents; group; group = spares.shift()?.agents) {
    for (let [next, ...peers] = group; next; ) {
      const { agent, lease } = await firstFree(run, [next, ...peers], need);
      [next, ...peers] = [next, ...peers].filter((other) => other !== agent);
      const failed = tried.at(-1);
      if (failed) logFailure(run, failed.answer, `swap to ${agent.name}`);
      const asked = await ask(agent, lease).finally(() => lease?.lock.release());
      tried.push(asked);
      if (!asked.answer.failure || run.signal.aborted) return tried;
    }
  }
  const last = tried.at(-1);
  if (last) logFailure(run, last.answer, "no stand-in");
  return tried;
}

/** Asks one agent, under the name that it goes by in its group. Nobody stands in for it. */
export async function askOne(run: Run, { agent, name }: Member, question: Question): Promise<Answer> {
  const labelled = { label: () => name, ...question };
  const [asked] = await fillSeat(run, { name, agents: [agent] }, [], labelled, async (_, lease) => ({
    answer: await askAgent(run, agent, name, labelled, lease),
  }));
  return asked?.answer as Answer;
}

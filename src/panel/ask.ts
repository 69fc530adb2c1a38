import { appendLog } from "../fleet/logs.ts";
import { askAgent } from "./answer.ts";
import type { Answer, Question } from "./question.ts";
import type { Run } from "./run.ts";
import type { Member, Seat } from "./seating.ts";
import { checkTransport, firstFree } from "./transport.ts";

function logFailure(run: Run, { agent, failure }: Answer, response: string): void {
  appendLog(run.dir, "error-retries", agent.name, response, `${failure?.kind}: ${failure?.message}`);
}

/** Asks the seat's agents in turn, then spares, until one replies. Spares are taken first come, first served. */
export async function askSeat(run: Run, seat: Seat, question: Question, spares: Seat[] = []): Promise<Answer[]> {
  const answers: Answer[] = [];
  const everyone = [seat, ...spares].flatMap(({ agents }) => agents);
  await checkTransport(run, everyone, question);
  for (let current: Seat | undefined = seat; current; current = spares.shift()) {
    for (let [next, ...peers] = current.agents; next; ) {
      const { agent, lease } = await firstFree(run, [next, ...peers], question);
      [next, ...peers] = [next, ...peers].filter((other) => other !== agent);
      const failed = answers.at(-1);
      if (failed) logFailure(run, failed, `swap to ${agent.name}`);
      const answer = await askAgent(run, agent, seat.name, question, lease).finally(() => lease?.lock.release());
      answers.push(answer);
      if (!answer.failure || run.signal.aborted) return answers;
    }
  }
  const last = answers.at(-1);
  if (last) logFailure(run, last, "no stand-in");
  return answers;
}

/** Asks one agent, under the name that it goes by in its group. Nobody stands in for it. */
export async function askOne(run: Run, { agent, name }: Member, question: Question): Promise<Answer> {
  const [answer] = await askSeat(run, { name, agents: [agent] }, { label: () => name, ...question });
  return answer as Answer;
}

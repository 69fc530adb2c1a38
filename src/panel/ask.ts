import { appendLog } from "../fleet/logs.ts";
import { askAgent } from "./answer.ts";
import type { Answer, Panel, Question } from "./panel.ts";
import type { Member } from "./roll.ts";
import type { Seat } from "./seating.ts";
import { checkTransport, firstFree } from "./transport.ts";

function logFailure({ run }: Panel, { agent, failure }: Answer, response: string): void {
  appendLog(run.dir, "error-retries", agent.name, response, `${failure?.kind}: ${failure?.message}`);
}

/** Asks the seat's agents in turn, then spares, until one replies. Returns an answer for each that was asked. */
export async function askSeat(panel: Panel, seat: Seat, question: Question): Promise<Answer[]> {
  const answers: Answer[] = [];
  const everyone = [seat, ...panel.spares].flatMap(({ agents }) => agents);
  await checkTransport(panel, everyone, question);
  for (let bench: Seat | undefined = seat; bench; bench = panel.spares.shift()) {
    for (let [next, ...peers] = bench.agents; next; ) {
      const { agent, booking } = await firstFree(panel, [next, ...peers], question);
      [next, ...peers] = [next, ...peers].filter((other) => other !== agent);
      const failed = answers.at(-1);
      if (failed) logFailure(panel, failed, `swap to ${agent.name}`);
      const answer = await askAgent(panel, agent, seat.name, question, booking).finally(() => booking?.lock.release());
      answers.push(answer);
      if (!answer.failure || panel.session.signal.aborted) return answers;
    }
  }
  const last = answers.at(-1);
  if (last) logFailure(panel, last, "no stand-in");
  return answers;
}

/** Asks one agent, under the name that it goes by in its group. Nobody stands in for it. */
export async function askOne(panel: Panel, { agent, name }: Member, question: Question): Promise<Answer> {
  const [answer] = await askSeat(
    { ...panel, spares: [] },
    { name, agents: [agent] },
    { label: () => name, ...question },
  );
  return answer as Answer;
}

import { branch } from "../../review/pack/xml.ts";
import { readReply } from "../../review/reply/read.ts";
import { speak, surroundings } from "../venue.ts";
import { type Debater, stillSeated } from "./bench.ts";
import { checkPoints, citationsIn } from "./citations.ts";
import { askAgain, type Court, courtPrompt, topicOf } from "./court.ts";
import type { Argument } from "./debate.ts";
import { instruction } from "./modes.ts";
import format from "./prompts/debater.md" with { type: "text" };
import { argumentElement } from "./record.ts";

const UNREADABLE = "The reply is not in the findings format.";

function isReadable(text: string): boolean {
  const { claims, verdict } = readReply(text);
  return claims.length > 0 || verdict !== null || /<\/findings>|<findings\s*\/>/.test(text);
}

async function argue(court: Court, debater: Debater, round: number, earlier: Argument[]): Promise<Argument> {
  const { run, venue, mode } = court;
  const { label, roles } = debater;
  const prepared = [...roles, round === 1 ? "opening" : "later"].map((heading) => instruction(mode, heading));
  const heard = earlier.map((argument) => argumentElement(argument, { topic: topicOf(court), isJudge: false }));
  const ask = [
    `You are Debater ${label}, and this is round ${round}.`,
    ...prepared,
    surroundings(venue, debater),
    format,
  ];
  const prompt = courtPrompt(court, ask, [branch("debate", {}, heard)]);
  const repair = async (text: string): Promise<string | null> =>
    isReadable(text) ? null : askAgain(prompt, text, UNREADABLE);

  const { text, ...speech } = await speak(run, venue, debater, {
    role: "debate",
    step: `round-${round}`,
    prompt,
    repair,
  });
  const failure = speech.failure ?? (isReadable(text ?? "") ? null : { kind: "empty" as const, message: UNREADABLE });
  const { claims, reasoning } = readReply(failure ? "" : (text ?? ""));
  return {
    ...speech,
    failure,
    label,
    side: roles.join("+"),
    round,
    findings: await checkPoints(claims, `${label}${round}`, venue),
    statement: reasoning,
    citations: await citationsIn(reasoning, venue),
    counted: false,
  };
}

/** Every round's arguments. The first is blind. A debater that fails is out, and takes one opponent with it. */
export async function holdDebate(court: Court, debaters: Debater[], rounds: number): Promise<Argument[]> {
  const debate: Argument[] = [];
  let seated = debaters;
  for (let round = 1; round <= rounds && !court.run.signal.aborted; round++) {
    const earlier = debate.filter(({ counted }) => counted);
    const made = await Promise.all(seated.map((debater) => argue(court, debater, round, earlier)));
    seated = stillSeated(
      court.mode,
      seated.filter((_, index) => !made[index]?.failure),
    );
    debate.push(
      ...made.map((argument) => ({ ...argument, counted: seated.some(({ label }) => label === argument.label) })),
    );
  }
  return debate;
}

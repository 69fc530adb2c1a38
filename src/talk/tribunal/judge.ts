import type { Candidate } from "../../panel/seating.ts";
import type { Verdict } from "../../review/finding.ts";
import { branch } from "../../review/pack/xml.ts";
import { readReply } from "../../review/reply/read.ts";
import { type Speech, speak, surroundings } from "../venue.ts";
import { relabelled } from "./anonymity.ts";
import { citationsIn, flagged } from "./citations.ts";
import { askAgain, type Court, courtPrompt, topicOf } from "./court.ts";
import { type Argument, type Ruling, standing } from "./debate.ts";
import { instruction } from "./modes.ts";
import format from "./prompts/judge.md" with { type: "text" };
import { argumentElement } from "./record.ts";

const OPPOSITE: Record<Verdict, Verdict> = { agree: "disagree", partial: "partial", disagree: "agree" };
const UNCLEAR = "The reply has no single, clear verdict.";

/** One turn of a judge. Its ruling is in the debate's own labels and order, whichever order it read. */
export interface Reading extends Omit<Speech, "text"> {
  swapped: boolean;
  ruling: Ruling | null;
}

function readRuling(text: string, allowed: string[]): Ruling | null {
  const { verdict, reasoning } = readReply(text);
  const marks = [...text.matchAll(/<mark\s([^<>]{1,200})>/gi)].flatMap(([, attributes = ""]) => {
    const id = /\bid\s*=\s*["']?([A-H]\d+\.\d+)/.exec(attributes)?.[1];
    const mark = /\bas\s*=\s*["']?([^"'/]+)/.exec(attributes)?.[1]?.trim().toLowerCase().replace(/[ _]/, "-");
    return id && mark && allowed.includes(mark) ? [[id, mark]] : [];
  });
  const steps = [...text.matchAll(/<step>(?:<!\[CDATA\[)?(.{1,2000}?)(?:\]\]>)?<\/step>/gis)].map(([, step = ""]) =>
    step.trim(),
  );
  return verdict && { answer: verdict, reasoning, marks: Object.fromEntries(marks), steps };
}

function recordFor(court: Court, debate: Argument[], swapped: boolean): string[] {
  const { perSide, roles } = court.mode;
  const shown = (side?: string): string[] =>
    debate
      .filter((argument) => argument.counted && (!side || argument.side === side))
      .map((argument) => argumentElement(argument, { topic: topicOf(court), isJudge: true, swapped }));
  if (!perSide) return [branch("debate", {}, shown())];
  return (swapped ? roles.toReversed() : roles).map((side, index) =>
    branch("case", { position: index === 0 ? "first" : "second" }, ["\n", ...shown(side)]),
  );
}

async function read(court: Court, agent: Candidate, debate: Argument[], swapped: boolean): Promise<Reading> {
  const { run, venue, mode } = court;
  const member = { agent, name: `${agent.name} (judge${swapped ? ", swapped" : ""})` };
  const ask = [
    format.replace("{{marks}}", mode.marks.join("|")),
    instruction(mode, "judge"),
    surroundings(venue, member),
  ];
  const prompt = courtPrompt(court, ask, recordFor(court, debate, swapped));
  const rulingIn = (text: string): Ruling | null => readRuling(swapped ? relabelled(text) : text, mode.marks);

  const drafts: Ruling[] = [];
  async function repair(text: string): Promise<string | null> {
    const draft = rulingIn(text);
    if (!draft) return askAgain(prompt, text, UNCLEAR);
    drafts.push(draft);
    const unmarked = mode.perSide ? [] : standing(debate).flatMap(({ id }) => (draft.marks[id] ? [] : id));
    return unmarked.length > 0 ? askAgain(prompt, text, `These points have no mark: ${unmarked.join(", ")}.`) : null;
  }

  const { text, ...speech } = await speak(run, venue, member, { role: "judge", step: "ruling", prompt, repair });
  const turn = { ...speech, agent: agent.name, swapped };
  const said = rulingIn(text ?? "") ?? drafts[0];
  if (!said) return { ...turn, failure: speech.failure ?? { kind: "empty", message: UNCLEAR }, ruling: null };
  const citations = await citationsIn([said.reasoning, ...said.steps].join("\n"), venue);
  const ruling = {
    answer: swapped ? OPPOSITE[said.answer] : said.answer,
    reasoning: flagged(said.reasoning, citations),
    marks: { ...drafts[0]?.marks, ...said.marks },
    steps: said.steps.map((step) => flagged(step, citations)),
  };
  return { ...turn, ruling };
}

/** Asks each judge in turn until one rules in every order. Returns each one's readings. */
export async function hearJudges(court: Court, judges: Candidate[], debate: Argument[]): Promise<Reading[][]> {
  const orders = court.mode.perSide ? [false, true] : [false];
  const sittings: Reading[][] = [];
  for (const agent of judges) {
    if (court.run.signal.aborted) break;
    const readings = await Promise.all(orders.map((swapped) => read(court, agent, debate, swapped)));
    sittings.push(readings);
    if (readings.every(({ ruling }) => ruling)) break;
  }
  return sittings;
}

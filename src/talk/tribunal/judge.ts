import type { Candidate } from "../../panel/seating.ts";
import type { Verdict } from "../../review/finding.ts";
import { branch } from "../../review/pack/xml.ts";
import { readReply } from "../../review/reply/read.ts";
import { askMember, fileAccessNote, type Reply } from "../conversation.ts";
import { relabelled } from "./anonymity.ts";
import { citationsIn, flagged } from "./citations.ts";
import { scriptFor } from "./modes.ts";
import { argumentElement, askAgain, type Debate, debatePrompt, elementsIn, topicOf } from "./prompt.ts";
import format from "./prompts/judge.md" with { type: "text" };
import repeats from "./prompts/repeats.md" with { type: "text" };
import { type Argument, countedPoints, type Ruling } from "./record.ts";

const OPPOSITE: Record<Verdict, Verdict> = { agree: "disagree", partial: "partial", disagree: "agree" };
const ARGUES: Record<string, string> = {
  for: "yes, or the choice that the question names first",
  against: "no, or the choice that the question names second",
};
const UNCLEAR = "The reply has no single, clear verdict.";

/** One turn of a judge. Its ruling is in the debate's own labels and order, whichever order it read. */
export interface JudgeTurn extends Omit<Reply, "text"> {
  swapped: boolean;
  ruling: Ruling | null;
}

function readRuling(text: string, allowed: string[]): Ruling | null {
  const { verdict, reasoning } = readReply(text);
  const ruling: Omit<Ruling, "answer"> = { reasoning, marks: {}, same_as: {}, steps: elementsIn(text, "step") };
  for (const [, attributes = ""] of text.matchAll(/<mark\s([^<>]{1,200})>/gi)) {
    const [id, other] = ["id", "same-as"].map(
      (name) => new RegExp(`\\b${name}\\s*=\\s*["']?([A-H]\\d+\\.\\d+)`).exec(attributes)?.[1],
    );
    const mark = /(?<![\w-])as\s*=\s*["']?([^"'/]+)/.exec(attributes)?.[1]?.trim().toLowerCase().replace(/[ _]/, "-");
    if (id && mark && allowed.includes(mark)) ruling.marks[id] = mark;
    if (id && other) ruling.same_as[id] = other;
  }
  return verdict && { answer: verdict, ...ruling };
}

function caseElements(debate: Debate, record: Argument[], swapped: boolean): string[] {
  const { perSide, roles } = debate.mode;
  const shown = (side?: string): string[] =>
    record
      .filter((argument) => argument.counted && (!side || argument.side === side))
      .map((argument) => argumentElement(argument, { topic: topicOf(debate), isJudge: true, swapped }));
  if (!perSide) return [branch("debate", {}, shown())];
  return (swapped ? roles.toReversed() : roles).map((side, index) =>
    branch("case", { argues: ARGUES[side], position: index === 0 ? "first" : "second" }, shown(side)),
  );
}

async function read(debate: Debate, agent: Candidate, record: Argument[], swapped: boolean): Promise<JudgeTurn> {
  const { run, project, mode } = debate;
  const member = { agent, name: `${agent.name} (judge${swapped ? ", swapped" : ""})` };
  const ask = [
    format.trim().replace("{{marks}}", mode.marks.join("|")),
    ...scriptFor(mode, ["judge"]),
    ...(mode.perSide ? [] : [repeats.trim()]),
    fileAccessNote(project, member),
  ];
  const prompt = debatePrompt(debate, member, ask, caseElements(debate, record, swapped));
  const rulingIn = (text: string): Ruling | null => readRuling(swapped ? relabelled(text) : text, mode.marks);

  const drafts: Ruling[] = [];
  async function repair(text: string): Promise<string | null> {
    const draft = rulingIn(text);
    if (!draft) return askAgain(prompt, text, UNCLEAR);
    drafts.push(draft);
    const unmarked = mode.perSide
      ? []
      : countedPoints(record).flatMap(({ id }) => (draft.marks[id] || draft.same_as[id] ? [] : id));
    return unmarked.length > 0 ? askAgain(prompt, text, `These points have no mark: ${unmarked.join(", ")}.`) : null;
  }

  const { text, ...reply } = await askMember(run, project, member, { role: "judge", step: "ruling", prompt, repair });
  const turn = { ...reply, agent: agent.name, swapped };
  const said = rulingIn(text ?? "") ?? drafts[0];
  if (!said) return { ...turn, failure: reply.failure ?? { kind: "empty", message: UNCLEAR }, ruling: null };
  const citations = await citationsIn([said.reasoning, ...said.steps].join("\n"), project);
  const ruling = {
    answer: swapped ? OPPOSITE[said.answer] : said.answer,
    reasoning: flagged(said.reasoning, citations),
    marks: { ...drafts[0]?.marks, ...said.marks },
    same_as: { ...drafts[0]?.same_as, ...said.same_as },
    steps: said.steps.map((step) => flagged(step, citations)),
  };
  return { ...turn, ruling };
}

/** Asks each judge in turn until one rules in every order. Returns each one's readings. */
export async function askJudges(debate: Debate, judges: Candidate[], record: Argument[]): Promise<JudgeTurn[][]> {
  const orders = debate.mode.perSide ? [false, true] : [false];
  const attempts: JudgeTurn[][] = [];
  for (const agent of judges) {
    if (debate.run.signal.aborted) break;
    const readings = await Promise.all(orders.map((swapped) => read(debate, agent, record, swapped)));
    attempts.push(readings);
    if (readings.every(({ ruling }) => ruling)) break;
  }
  return attempts;
}

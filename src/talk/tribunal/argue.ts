import { CATEGORIES, SEVERITIES } from "../../review/finding.ts";
import { branch } from "../../review/pack/xml.ts";
import { readReply } from "../../review/reply/read.ts";
import { askMember, fileAccessNote } from "../conversation.ts";
import { checkPoints, citationsIn } from "./citations.ts";
import { type Mode, scriptFor } from "./modes.ts";
import { type Debater, stillSeated } from "./participants.ts";
import { argumentElement, askAgain, type Debate, debatePrompt, elementsIn, topicOf } from "./prompt.ts";
import format from "./prompts/debater.md" with { type: "text" };
import type { Argument } from "./record.ts";

const UNREADABLE = "The reply is not in the findings format.";

function isReadable(text: string): boolean {
  const { claims, verdict } = readReply(text);
  return claims.length > 0 || verdict !== null || /<\/findings>|<findings\s*\/>/.test(text);
}

function formatFor({ position, rated }: Mode): string {
  return format
    .replace("  {{position}}\n", position ? `  <position>${position}</position>\n` : "")
    .replace("{{rating}}", rated ? ` severity="${SEVERITIES.join("|")}" category="${CATEGORIES.join("|")}"` : "");
}

async function argue(debate: Debate, debater: Debater, round: number, earlier: Argument[]): Promise<Argument> {
  const { run, project, mode } = debate;
  const { label, roles } = debater;
  const step = round === 1 ? "opening" : "later";
  const orders = scriptFor(mode, [...roles, step, `${roles[0]} ${step}`]);
  const earlierArguments = earlier.map((argument) =>
    argumentElement(argument, { topic: topicOf(debate), isJudge: false }),
  );
  const ask = [
    `You are Debater ${label}, and this is round ${round}.`,
    ...orders,
    fileAccessNote(project, debater),
    formatFor(mode),
  ];
  const prompt = debatePrompt(debate, debater, ask, [branch("debate", {}, earlierArguments)]);
  const repair = async (text: string): Promise<string | null> =>
    isReadable(text) ? null : askAgain(prompt, text, UNREADABLE);

  const { text, ...reply } = await askMember(run, project, debater, {
    role: "debate",
    step: `round-${round}`,
    prompt,
    repair,
  });
  const failure = reply.failure ?? (isReadable(text ?? "") ? null : { kind: "empty" as const, message: UNREADABLE });
  const said = failure ? "" : (text ?? "");
  const { claims, reasoning } = readReply(said);
  // An echo of the format is no point.
  const made = claims.filter(({ claim }) => !format.includes(`<claim>${claim}</claim>`));
  const points = await checkPoints(made, `${label}${round}`, project);
  return {
    ...reply,
    failure,
    label,
    side: roles.join("+"),
    round,
    position: (mode.position && elementsIn(said, "position").findLast((named) => named !== mode.position)) || "",
    findings: mode.rated ? points : points.map((point) => ({ ...point, severity: null })),
    statement: reasoning,
    citations: await citationsIn(reasoning, project),
    counted: false,
  };
}

/** Every round's arguments. The first is blind. A debater that fails is out, and takes one opponent with it. */
export async function runRounds(debate: Debate, debaters: Debater[], rounds: number): Promise<Argument[]> {
  const record: Argument[] = [];
  let seated = debaters;
  for (let round = 1; round <= rounds && !debate.run.signal.aborted; round++) {
    const earlier = record.filter(({ counted }) => counted);
    const made = await Promise.all(seated.map((debater) => argue(debate, debater, round, earlier)));
    seated = stillSeated(
      debate.mode,
      seated.filter((_, index) => !made[index]?.failure),
    );
    record.push(
      ...made.map((argument) => ({ ...argument, counted: seated.some(({ label }) => label === argument.label) })),
    );
  }
  return record;
}

import { checkClaims } from "./evidence/check.ts";
import { type Finding, isBlocker, type ParsedReply, type Sources } from "./finding.ts";
import { gravity } from "./issues/issue.ts";
import { groupByLine } from "./merge/same-line.ts";
import type { Pack } from "./pack/build.ts";
import { branch, leaf } from "./pack/xml.ts";
import repairRequest from "./prompts/repair.md" with { type: "text" };
import { inconclusive, readReply, upheldIn } from "./reply/read.ts";

/** What a reviewer said, with its quotes checked. */
export interface CheckedReply extends Omit<ParsedReply, "claims"> {
  findings: Finding[];
  /** Where it is several replies joined. Their findings, in order, are its findings. */
  parts?: CheckedReply[];
}

const SHOWN_REPLY_CHARACTERS = 40_000;
const SHOWN_FAULT_CHARACTERS = 300;

async function readOne(text: string, sources: Sources, check: string | null): Promise<CheckedReply> {
  const { claims, ...reply } = readReply(text, check);
  return { ...reply, findings: await checkClaims(claims, sources) };
}

function unverifiedBlockers({ findings }: CheckedReply): Finding[] {
  return findings.filter((finding) => isBlocker(finding) && !finding.verified);
}

/** `kept`, plus those of `others` that it does not repeat word for word as blockers. Like words may be two faults. */
export function withBlockers(kept: Finding[], others: Finding[]): Finding[] {
  const restates = (one: Finding, other: Finding): boolean =>
    isBlocker(one) &&
    gravity(one.severity) <= gravity(other.severity) &&
    (!other.verified || groupByLine([one, other]).length === 1) &&
    one.claim === other.claim;
  return [...kept, ...others.filter((other) => !kept.some((one) => restates(one, other)))];
}

/** A repair mends what was asked; it cannot take back what already stood. */
function repaired(first: CheckedReply, second: CheckedReply): CheckedReply {
  const answers = { ...first.answers, ...second.answers, ...upheldIn(first) };
  if (second.verdict === null && second.score === null) {
    return { ...first, answers, findings: withBlockers(first.findings, second.findings.filter(isBlocker)) };
  }
  const proven = first.findings.filter((finding) => isBlocker(finding) && finding.verified);
  const stood = first.verdict === "disagree" && unverifiedBlockers(first).length === 0;
  const conclusion =
    stood && second.verdict !== "disagree" ? { verdict: first.verdict, reasoning: first.reasoning } : {};
  return { ...second, ...conclusion, answers, findings: withBlockers(second.findings, proven) };
}

/** Reads a reply and its repair as one. */
export async function readAnswer(
  [original = "", repair]: string[],
  sources: Sources,
  check: string | null = null,
): Promise<CheckedReply> {
  const first = await readOne(original, sources, check);
  if (repair === undefined) return first;
  const second = await readOne(repair, sources, check);
  const unread = [first.overflow, second.overflow].find((overflow) => overflow?.grave);
  return unread ? inconclusive(repaired(first, second), unread.message) : repaired(first, second);
}

/** A verified blocker counts even if its turn then failed. Nothing else of such a turn does. */
export async function provenBlockers(unfinished: string[], sources: Sources): Promise<Finding[]> {
  const replies = await Promise.all(unfinished.map((text) => readOne(text, sources, null)));
  return replies
    .map(({ findings }) => findings.filter((finding) => isBlocker(finding) && finding.verified))
    .reduce(withBlockers, []);
}

const UNANSWERED: CheckedReply = {
  verdict: null,
  score: null,
  reasoning: "",
  findings: [],
  answers: {},
  strengths: [],
  readCheck: null,
  doneMarker: false,
};

/** One reviewer's replies as one, which is as bad as its worst part. A part with no reply is null, and cannot pass. */
export function joinParts(replies: (CheckedReply | null)[], proven: Finding[]): CheckedReply | null {
  if (proven.length === 0 && (replies.length === 1 || replies.every((reply) => !reply))) return replies[0] ?? null;
  const parts = replies.map((reply) => reply ?? UNANSWERED);
  const stated = parts.flatMap(({ findings }) => findings);
  const findings = withBlockers(stated, proven);
  const verdicts = parts.map(({ verdict }) => verdict);
  const verdict = (["disagree", null, "partial", "agree"] as const).find((worst) => verdicts.includes(worst)) ?? null;
  const scores = parts.flatMap(({ score }) => score ?? []);
  const reasons = parts.filter((part) => part.verdict === verdict).map(({ reasoning }) => reasoning);
  const overflows = parts.flatMap(({ overflow }) => overflow ?? []);
  return {
    verdict,
    findings,
    score: scores.length === parts.length ? Math.min(...scores) : null,
    reasoning: [...new Set(reasons)].join(" "),
    answers: Object.assign({}, ...parts.map(({ answers }) => answers), ...parts.map(upheldIn)),
    strengths: [...new Set(parts.flatMap(({ strengths }) => strengths))],
    readCheck: null,
    doneMarker: parts.every(({ doneMarker }) => doneMarker),
    overflow: overflows.find(({ grave }) => grave) ?? overflows[0],
    parts: [...parts, { ...UNANSWERED, verdict: "agree", findings: findings.slice(stated.length) }],
  };
}

/** What a repair turn should ask for, besides a missing verdict or score. */
export function faultsOf(checked: CheckedReply, openIssues: string[]): string[] {
  const unfound = unverifiedBlockers(checked).map(
    ({ claim, verify_reason }) => `The evidence for this finding failed (${verify_reason}): ${claim}`,
  );
  const unanswered = openIssues.filter((id) => !checked.answers[id]).map((id) => `Open issue ${id} has no answer.`);
  return [...unfound, ...unanswered];
}

export function earlierReply(reply: string): string {
  return leaf("earlier-reply", {}, reply.slice(-SHOWN_REPLY_CHARACTERS));
}

/** The whole pack goes again, since no turn relies on an agent's memory. Null if the faults do not fit beside it. */
export function repairPrompt({ xml, room }: Pack, reply: string, faults: string[]): string | null {
  const problems = faults.map((fault) => leaf("problem", {}, fault.slice(0, SHOWN_FAULT_CHARACTERS)));
  const request = (shown: string): string =>
    `${branch("repair", {}, [earlierReply(shown), leaf("ask", {}, repairRequest), ...problems])}\n`;
  // The conclusion is at the end of a reply, so its start goes first.
  for (let shown = reply; ; shown = shown.slice(Math.ceil(shown.length / 8))) {
    if (Buffer.byteLength(request(shown)) <= room) return xml + request(shown);
    if (!shown) return null;
  }
}

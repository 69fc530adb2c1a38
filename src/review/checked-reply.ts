import { checkClaims } from "./evidence/check.ts";
import { type Finding, isBlocker, type ParsedReply, type Sources } from "./finding.ts";
import { issueOf, mentionOf } from "./issues/settle.ts";
import { groupMentions } from "./merge/group.ts";
import { branch, leaf } from "./pack/xml.ts";
import repairRequest from "./prompts/repair.md" with { type: "text" };
import { inconclusive, readReply, upheldIn } from "./reply/read.ts";

/** What a reviewer said, with its quotes checked. */
export interface CheckedReply extends Omit<ParsedReply, "claims"> {
  findings: Finding[];
}

const SHOWN_REPLY_CHARACTERS = 40_000;

async function readOne(text: string, sources: Sources): Promise<CheckedReply> {
  const { claims, ...reply } = readReply(text);
  return { ...reply, findings: await checkClaims(claims, sources) };
}

function unverifiedBlockers({ findings }: CheckedReply): Finding[] {
  return findings.filter((finding) => isBlocker(finding) && !finding.verified);
}

/** `kept`, plus those of `others` that it does not repeat as blockers. */
function withBlockers(kept: Finding[], others: Finding[]): Finding[] {
  const blockers = kept.filter((finding) => isBlocker(finding));
  const all = [...blockers, ...others];
  const groups = groupMentions(
    all.map((finding, index) => mentionOf(issueOf(finding, ""), String(index < blockers.length))),
  );
  const repeated = new Set(
    groups.flatMap(([first = 0, second]) =>
      second !== undefined && (all[first]?.verified || !all[second]?.verified) ? [second] : [],
    ),
  );
  return [...kept, ...others.filter((_, index) => !repeated.has(blockers.length + index))];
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
export async function readAnswer([original = "", repair]: string[], sources: Sources): Promise<CheckedReply> {
  const first = await readOne(original, sources);
  if (repair === undefined) return first;
  const second = await readOne(repair, sources);
  const unread = [first.overflow, second.overflow].find((overflow) => overflow?.grave);
  return unread ? inconclusive(repaired(first, second), unread.message) : repaired(first, second);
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

/** The whole pack goes again: no turn relies on an agent's memory. */
export function repairPrompt(pack: string, reply: string, faults: string[]): string {
  const request = branch("repair", {}, [
    earlierReply(reply),
    leaf("ask", {}, repairRequest),
    ...faults.map((fault) => leaf("problem", {}, fault)),
  ]);
  return `${pack}${request}\n`;
}

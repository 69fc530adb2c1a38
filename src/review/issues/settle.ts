import { digest } from "../../system/digest.ts";
import type { Finding, IssueAnswer } from "../finding.ts";
import { groupMentions, type Mention } from "../merge/group.ts";
import { covers } from "./dismissal.ts";
import { type Dismissal, gravity, type Issue, isLive, type KnownIssue, stands } from "./issue.ts";

/** One reviewer's part in a round. */
export interface ReviewerFindings {
  agent: string;
  seat: string;
  /** The seats whose issues it may close. None if it gave no usable review of the whole change. */
  speaksFor: string[];
  answers: Record<string, IssueAnswer>;
  /** `index` is the place among its findings; `holds` means that it stands until its raiser closes it. */
  raised: { finding: Finding; index: number | null; holds: boolean }[];
  /** Whether answering `open` makes it a holder of someone else's issue. */
  seconds: boolean;
}

export interface Round {
  /** Names the round; the same for a replay of it. */
  key: string;
  known: KnownIssue[];
  dismissals: Dismissal[];
  /** Who sits, and the seats of earlier rounds that no agent can fill any more. */
  panel?: { seats: string[]; vacated: string[] };
}

const ID_LENGTH = 6;
const MAX_STATEMENTS = 24;

export function issueId(...identity: unknown[]): string {
  return digest(identity).slice(0, ID_LENGTH);
}

/** A finding as an issue of its own. */
export function issueOf(finding: Finding, key: string): KnownIssue {
  const { severity, category, claim, suggestion, verified, evidence, outside_change = false, pre_existing } = finding;
  const { file_path, line_number, quoted_line: quote, removed = false } = evidence;
  return {
    id: issueId(key, file_path, line_number, claim, severity),
    severity,
    category,
    claim,
    suggestion,
    file_path,
    line_number,
    quote,
    removed,
    verified,
    outside_change,
    pre_existing,
    statements: [{ claim, quote: verified ? quote : null, suggestion }],
    raised_by: [],
    holders: [],
    raised_in: key,
  };
}

function mentionOf(issue: KnownIssue, source: string): Mention {
  const { claim: text, file_path: path, line_number: line, quote, verified } = issue;
  const place = verified && path && line ? { path, line, endLine: line + (quote ?? "").split("\n").length - 1 } : null;
  return { text, place, source };
}

function distinct<T>(items: T[]): T[] {
  return [...new Map(items.map((item) => [JSON.stringify(item), item])).values()];
}

function allCallFixed(id: string, seats: string[], reviewers: ReviewerFindings[]): boolean {
  const callsFixed = (seat: string): boolean =>
    reviewers.some(({ speaksFor, answers }) => speaksFor.includes(seat) && answers[id] === "fixed");
  return seats.length > 0 && seats.every(callsFixed) && !reviewers.some(({ answers }) => answers[id] === "open");
}

/** Silence never closes an issue: each holder must say so, or whoever took its seat, or all who sit once that seat is gone. */
function applyAnswers(issue: KnownIssue, reviewers: ReviewerFindings[], { panel }: Round): Issue {
  const closings: IssueAnswer[] = [];
  const holders = issue.holders.filter((holder) => {
    if (panel?.vacated.includes(holder.seat) && allCallFixed(issue.id, panel.seats, reviewers)) {
      closings.push("fixed");
      return false;
    }
    const itself = reviewers.filter(({ agent }) => agent === holder.agent);
    const entitled = (itself.length > 0 ? itself : reviewers).filter(({ speaksFor }) =>
      speaksFor.includes(holder.seat),
    );
    const answers = entitled.flatMap(({ answers }) => answers[issue.id] ?? []);
    if (issue.not_shown || answers.length === 0 || answers.includes("open")) return true;
    closings.push(...answers);
    return false;
  });
  const seconders = reviewers.filter(({ seconds, answers }) => seconds && answers[issue.id] === "open");
  const all = distinct([...holders, ...(stands(issue) ? seconders : []).map(({ agent, seat }) => ({ agent, seat }))]);
  const closed = closings.includes("fixed") ? "fixed" : "withdrawn";
  const answers = reviewers.flatMap(({ agent, answers: { [issue.id]: answer } }) =>
    answer ? [{ agent, answer }] : [],
  );
  return { ...issue, holders: all, findings: [], answers, status: stands(issue) && all.length === 0 ? closed : "open" };
}

/** Members become one issue under the first one's id, keeping every wording. The gravest live member speaks. */
function unite(members: Issue[], key: string): Issue {
  const [first] = members as [Issue];
  const live = members.filter((member) => stands(member) || member.findings.length > 0);
  if (live.length === 0) return first;
  const fresh = (issue: Issue): number => Number(issue.findings.length > 0);
  const [speaker = first] = live.toSorted(
    (a, b) =>
      Number(stands(b)) - Number(stands(a)) ||
      Number(b.verified) - Number(a.verified) ||
      gravity(a.severity) - gravity(b.severity) ||
      fresh(b) - fresh(a),
  );
  const [gravest = speaker] = live.filter(stands).toSorted((a, b) => gravity(a.severity) - gravity(b.severity));
  return {
    ...speaker,
    id: first.id,
    severity: gravest.severity,
    raised_in: first.raised_in,
    status: first.raised_in === key ? "new" : "open",
    statements: distinct(members.flatMap(({ statements }) => statements)).slice(-MAX_STATEMENTS),
    raised_by: distinct(members.flatMap(({ raised_by }) => raised_by)),
    holders: distinct(members.flatMap(({ holders }) => holders)),
    findings: members.flatMap(({ findings }) => findings),
    answers: first.answers,
  };
}

interface Candidate {
  issue: Issue;
  source: string;
  sameAs?: string;
}

/** A finding goes with the earlier issue that its reviewer names. Only the rest are compared by their words. */
function sameProblems(candidates: Candidate[]): Issue[][] {
  const earlier = new Set(candidates.filter(({ source }) => source === "").map(({ issue }) => issue.id));
  const named = Map.groupBy(candidates, ({ sameAs = "" }) => (earlier.has(sameAs) ? sameAs : null));
  const rest = named.get(null) ?? [];
  return groupMentions(rest.map(({ issue, source }) => mentionOf(issue, source))).map((group) => {
    const members = group.flatMap((index) => rest[index]?.issue ?? []);
    return [...members, ...members.flatMap(({ id }) => named.get(id) ?? []).map(({ issue }) => issue)];
  });
}

export function dismissalFor(issue: KnownIssue, dismissals: Dismissal[]): Dismissal | undefined {
  return dismissals.find((dismissal) => covers(dismissal, issue));
}

function byUrgency(a: Issue, b: Issue): number {
  const closed = (issue: Issue): number => Number(!isLive(issue));
  return (
    Number(stands(b)) - Number(stands(a)) ||
    closed(a) - closed(b) ||
    gravity(a.severity) - gravity(b.severity) ||
    b.raised_by.length - a.raised_by.length
  );
}

/** This round's issues: earlier ones as they were answered, and new findings merged with them and each other. */
export function settle(round: Round, reviewers: ReviewerFindings[], automatic: KnownIssue[] = []): Issue[] {
  const candidates: Candidate[] = [
    ...round.known.map((issue) => ({ issue: applyAnswers(issue, reviewers, round), source: "" })),
    ...automatic.map((issue) => ({ issue: { ...issue, status: "new" as const, findings: [] }, source: "" })),
    ...reviewers.flatMap(({ agent, seat, raised }) =>
      raised.map(({ finding, index, holds }) => ({
        source: agent,
        sameAs: finding.same_as,
        issue: {
          ...issueOf(finding, round.key),
          status: "new" as const,
          raised_by: [agent],
          holders: holds ? [{ agent, seat }] : [],
          findings: index === null ? [] : [{ agent, index }],
        },
      })),
    ),
  ];

  const byDismissal = Map.groupBy(candidates, ({ issue }) => dismissalFor(issue, round.dismissals));
  const live = byDismissal.get(undefined) ?? [];
  const dismissed = [...byDismissal].flatMap(([dismissal, group]): Issue[] => {
    if (!dismissal) return [];
    const united = unite(
      group.map(({ issue }) => issue),
      round.key,
    );
    return [{ ...united, id: dismissal.id, status: "dismissed", holders: [], reason: dismissal.reason }];
  });

  // A credential is found by code, and nothing that a reviewer says merges with it.
  const credentials = live.filter(({ issue }) => issue.fingerprint).map(({ issue }) => issue);
  const opinions = live.filter(({ issue }) => !issue.fingerprint);
  const merged = sameProblems(opinions).map((members) => unite(members, round.key));
  // Equal ids are the very same finding: one that a reply repeats, or that has no words to merge by.
  const issues = [...Map.groupBy(merged, ({ id }) => id).values()].map((twins) => unite(twins, round.key));
  const current = issues.filter((issue) => stands(issue) || issue.findings.length > 0 || issue.status !== "open");
  return [...credentials, ...current, ...dismissed].sort(byUrgency);
}

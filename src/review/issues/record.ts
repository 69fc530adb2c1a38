import { addIssueEvents, type IssueEvent } from "../../store/issue-events.ts";
import { addRaising, addReview, hasReview } from "../../store/statistics.ts";
import { digest } from "../../system/digest.ts";
import { type Finding, isBlocker } from "../finding.ts";
import { groupByLine } from "../merge/same-line.ts";
import { type Issue, type KnownIssue, stands } from "./issue.ts";
import { type Ledger, recordIssues } from "./ledger.ts";

interface Participant {
  /** What the issues call it: the agent's name, or a judge's type. */
  name: string;
  agent: string;
  lineage: string | null;
  findings: Finding[];
  /** It gave a verdict or a score. */
  concluded: boolean;
  reused: boolean;
}

interface AskedRound {
  run: string;
  key: string;
  inputs: string;
  /** The issues that were carried into it. */
  known: KnownIssue[];
  participants: Participant[];
  issues: Issue[];
  /** What else was said of an issue in this round, as by its author or a cross-examiner. */
  remarks?(issue: Issue): IssueEvent[];
}

/** An invented quote earns nothing. A reviewer can also block by its reasoning alone, with no finding. */
function partIn(issue: Issue, { name, findings }: Participant, key: string): "blocker" | "finding" | null {
  const listed = issue.findings.filter(({ agent }) => agent === name).flatMap(({ index }) => findings[index] ?? []);
  const verified = listed.filter((finding) => finding.verified);
  if (verified.length > 0) return verified.some(isBlocker) ? "blocker" : "finding";
  const holds = issue.raised_by.includes(name) && issue.holders.some(({ agent }) => agent === name);
  return holds && listed.length === 0 && issue.raised_in === key && isBlocker(issue) ? "blocker" : null;
}

/** Records who said what, for the statistics. A stored reply counts only if its own run ended before counting it. */
function recordCredit({ db, repo, scope }: Ledger, asked: AskedRound): void {
  const { run, key, inputs, known, participants, issues } = asked;
  // A seat that is filled in a replay is shown what the others found, so it is not compared with them.
  const shown = known.filter((issue) => issue.raised_in === key && stands(issue));
  const round = shown.length > 0 ? run : key;
  const foundHere = issues.filter(
    (issue) => isBlocker(issue) && issue.raised_in === key && !shown.some(({ id }) => id === issue.id),
  );
  const firstOnLine = new Map(groupByLine(foundHere).flatMap((group) => group.map(({ id }) => [id, group[0].id])));
  for (const participant of participants) {
    const { name, agent, lineage, findings } = participant;
    const question = digest([inputs, agent, name]);
    const saidNothing = !participant.concluded && findings.length === 0;
    if (saidNothing || (participant.reused && hasReview(db, question))) continue;
    const verified = findings.filter((finding) => finding.verified).length;
    addReview(db, { run, round, question, agent, lineage, findings: findings.length, verified });
    for (const issue of issues) {
      const part = partIn(issue, participant, key);
      if (!part) continue;
      const found_in = issue.raised_in === key && !shown.some(({ id }) => id === issue.id) ? round : null;
      addRaising(db, {
        repo,
        scope,
        issue: issue.id,
        agent,
        lineage,
        run,
        found_in,
        same_line: firstOnLine.get(issue.id),
        blocker: part === "blocker",
      });
    }
  }
}

function eventsIn(issue: Issue, { known, participants, key, remarks }: AskedRound): IssueEvent[] {
  const earlier = known.find(({ id }) => id === issue.id);
  const claimOf = (name: string): string | undefined =>
    issue.findings
      .filter(({ agent }) => agent === name)
      .flatMap(({ index }) => participants.find((one) => one.name === name)?.findings[index]?.claim ?? [])[0];
  const raised = issue.raised_by
    .filter((by) => !earlier?.raised_by.includes(by) && (claimOf(by) !== undefined || issue.raised_in === key))
    .map((by): IssueEvent => ({ by, kind: "raised", text: claimOf(by) ?? issue.claim }));
  const answers = (issue.answers ?? []).map(
    ({ agent, answer }): IssueEvent => ({ by: agent, kind: answer, text: claimOf(agent) ?? "" }),
  );
  const others = remarks?.(issue) ?? [];
  const isAuthors = ({ kind }: IssueEvent): boolean => kind === "answered";
  return [...others.filter(isAuthors), ...answers, ...raised, ...others.filter((event) => !isAuthors(event))];
}

/** Keeps a round's issues for the next, what was said of each, and its credit for the statistics. */
export function recordRound(ledger: Ledger, round: AskedRound): void {
  recordIssues(ledger, round.issues);
  for (const issue of round.issues.filter(({ status }) => status !== "dismissed")) {
    addIssueEvents(
      ledger.db,
      { repo: ledger.repo, issue: issue.id, occasion: round.key, run: round.run },
      eventsIn(issue, round),
    );
  }
  recordCredit(ledger, round);
}

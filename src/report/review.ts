import { isLive } from "../review/issues/issue.ts";
import { unseenPaths } from "../review/unreviewed.ts";
import { agreementSection } from "../work/agreement.ts";
import type { AgentResult, ReviewResult } from "../work/converge.ts";
import { MAX_DISAGREEMENTS, waysOn } from "../work/rounds.ts";
import { issueCards, issueLine, SEVERITY_COLOUR } from "./issues.ts";
import type { Colour, Style } from "./style.ts";
import {
  clip,
  counted,
  duration,
  excerpt,
  folderLine,
  hang,
  oneLine,
  pad,
  plain,
  prose,
  sections,
  table,
  titled,
  usageText,
  within,
} from "./text.ts";
import { unreviewedNotes, waysToWaive } from "./unreviewed.ts";

const VERDICT: Record<ReviewResult["decision"], [Colour, string]> = {
  agree: ["green", "✓ AGREE"],
  disagree: ["red", "✗ DISAGREE"],
  incomplete: ["yellow", "? INCOMPLETE"],
};
/** Bytes for each list, which together keep the report under the 8 KB that hosts show whole. */
const BUDGET = { blockers: 3000, others: 1000, closed: 500, reviewers: 1600, notes: 900 };

export function verdictSummary(result: ReviewResult): string {
  const blockers = result.issues.filter(({ blocking }) => blocking).length;
  const passed = `${result.passed_lineages.length} of ${counted(result.lineages_needed, "lineage")} passed`;
  const stage = result.stage === "code" ? "" : result.mode === "plan" ? "plan " : "diagnosis ";
  const facts = [blockers > 0 ? counted(blockers, "blocker") : passed, `${stage}round ${result.round}`];
  if (result.mode === "minor-bug" && result.decision === "agree") return "MINOR BUG, no model was asked";
  const overruled = Object.values(result.lineage_status).filter((status) => status === "overruled").length;
  if (blockers === 0 && overruled > 0) facts[0] = `${passed} (${overruled} only by dismissal)`;
  const unseen = unseenPaths(result.unreviewed).length;
  if (result.decision === "incomplete")
    facts.unshift("no verdict", ...(unseen > 0 ? [`${counted(unseen, "file")} unseen`] : []));
  return [...facts, ...(result.self_review ? ["SELF-REVIEW"] : [])].join(", ");
}

export function reviewedSummary({ reviewed, size }: Pick<ReviewResult, "reviewed" | "size">): string {
  return oneLine(
    size.files > 0 ? `${reviewed} (${counted(size.files, "file")}, +${size.added} -${size.removed})` : reviewed,
  );
}

export function voteWord({ vote, failure, overruled }: AgentResult): string {
  if (overruled) return "overruled";
  return failure ? "failed" : { pass: "passes", block: "blocks", none: "no vote" }[vote];
}

export function reviewerRemarks(result: AgentResult): string[] {
  const { failure, no_vote_reason, touched, seat, lineage, repaired, overruled, earlier_pass: earlier } = result;
  return [
    failure && `${failure.kind}: ${excerpt(failure.message, 200)}`,
    no_vote_reason,
    overruled && "did not agree; its blockers were dismissed",
    earlier &&
      `${earlier.read === "new" ? "read what is new" : "nothing is new"} since the pass in round ${earlier.round}`,
    lineage && lineage !== seat && `in the ${seat} seat`,
    result.parts > 1 && `in ${result.parts} parts`,
    repaired && "asked twice",
    touched.length > 0 && `wrote to its copy of the code, not yours (${excerpt(touched.join(", "), 60)})`,
  ].filter((remark) => typeof remark === "string");
}

function reviewers(result: ReviewResult, style: Style): string[] {
  const rows = Object.entries(result.per_agent).map(([name, agent]) => {
    const marks: Record<AgentResult["vote"], [Colour, string]> = {
      pass: ["green", "✓"],
      block: ["red", "✗"],
      none: ["yellow", "?"],
    };
    const cost = [agent.reused ? "stored reply" : duration(agent.milliseconds), usageText(agent.usage)];
    const lineage = style.paint("dim", oneLine(agent.lineage ?? "unknown"));
    return [
      `${agent.overruled ? style.paint("yellow", "–") : style.paint(...marks[agent.vote])} ${oneLine(name)}`,
      lineage,
      voteWord(agent),
      style.paint("dim", cost.filter(Boolean).join(", ")),
    ];
  });
  const lines = rows.length > 0 ? table(rows, { ...style, width: 1000 }, "  ").split("\n") : [];
  const fitted = lines.map((line) => clip(line, style.width));
  return Object.values(result.per_agent).map((agent, index) =>
    [fitted[index], ...reviewerRemarks(agent).map((remark) => prose("      ", remark, style))].join("\n"),
  );
}

export function nextSteps(result: ReviewResult): string[] {
  if (result.decision === "agree") return [];
  if (result.rounds_without_agreement >= MAX_DISAGREEMENTS) {
    return [`${result.rounds_without_agreement} rounds without agreement. Choose:`, ...waysOn(result.round + 1)];
  }
  const commands = [...new Set(Object.values(result.per_agent).flatMap(({ next_steps }) => next_steps))];
  const mending =
    commands.length > 0
      ? ["Mend the agent, or do without it:", ...commands.slice(0, 8).map((line) => `  ${line}`)]
      : [];
  if (result.decision === "disagree") {
    const id = result.issues.find(({ blocking }) => blocking)?.id;
    // A blocker that is already fixed stays open for as long as its raiser cannot answer.
    const isHeldByFailed = result.issues.some(({ holders }) =>
      holders.some(({ agent }) => result.per_agent[agent]?.failure),
    );
    return [
      ...(isHeldByFailed ? mending : []),
      "Fix the blockers and review again. If one is wrong:",
      `  godmode work dismiss ${id} --reason "why"`,
    ];
  }
  const isShort = result.passed_lineages.length < result.lineages_needed || commands.length > 0;
  const waiving = waysToWaive(result.unreviewed);
  const again = "Run the review again: only what is missing is asked.";
  return [...waiving, ...(isShort || waiving.length === 0 ? [...mending, again] : [])];
}

export function reviewText(result: ReviewResult, style: Style, next = nextSteps(result)): string {
  const { paint } = style;
  const [colour, word] = VERDICT[result.decision];
  const more = (count: number): string => paint("dim", `  ${count} more in SUMMARY.md, in the run folder`);
  const section = (title: string, body: string): string => titled(title, body, style);
  const live = result.issues.filter(isLive);
  const cards = issueCards(
    live.filter(({ blocking }) => blocking),
    style,
  );
  const others = live
    .filter(({ blocking }) => !blocking)
    .map((issue) => issueLine(paint(SEVERITY_COLOUR[issue.severity], pad(issue.severity, 8)), issue, style));
  const closed = result.issues
    .filter((issue) => !live.includes(issue))
    .map((issue) => issueLine(paint("green", pad(issue.status, 9)), issue, style));
  const notes = [...unreviewedNotes(result, 6), ...result.notes].map((note) =>
    prose("  - ", excerpt(note, 500), style),
  );
  const inAll = result.usage ? [paint("dim", `  In all: ${usageText(result.usage)}`)] : [];
  const steps = next.map((line) => (line.startsWith(" ") ? `  ${line}` : hang("  ", line, style)));

  return sections(
    `${paint(["bold", colour], word)}  ${verdictSummary(result)}\n${hang("  ", paint("dim", clip(reviewedSummary(result), 300)), style)}`,
    section("Blockers", within(BUDGET.blockers, cards, "\n\n", more)),
    section("Other findings", within(BUDGET.others, others, "\n", more)),
    section("Closed", within(BUDGET.closed, closed, "\n", more)),
    section("Reviewers", within(BUDGET.reviewers, [...reviewers(result, style), ...inAll], "\n", more)),
    section("Notes", within(BUDGET.notes, notes, "\n", more)),
    section("Append this to the plan", plain(agreementSection(result) ?? "")),
    section("Next", steps.join("\n")),
    folderLine(result.dir, style),
  );
}

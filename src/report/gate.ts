import { type Check, type GateDecision, shortList } from "../work/gate/checklist.ts";
import type { GateResult } from "../work/gate/gate.ts";
import { RECEIPTS_REF, type Receipt } from "../work/gate/receipt.ts";
import type { Verification } from "../work/gate/verify.ts";
import { issueLine, SEVERITY_COLOUR } from "./issues.ts";
import type { Colour, Style } from "./style.ts";
import { clip, hang, oneLine, plain, sections, table, titled, within } from "./text.ts";
import { unreviewedNotes } from "./unreviewed.ts";

const HEADLINE: Record<GateDecision, [Colour, string]> = {
  pass: ["green", "✓ GATE PASSED"],
  fail: ["red", "✗ GATE FAILED"],
  incomplete: ["yellow", "? GATE UNDECIDED"],
};
const MARK: Record<Check["status"], [Colour, string]> = {
  pass: ["green", "✓"],
  fail: ["red", "✗"],
  unknown: ["yellow", "?"],
};

function dismissalLines({ dismissals }: Pick<Receipt, "dismissals">, style: Style): string {
  const lines = dismissals.map(({ id, severity, file_path, claim, reason, dismissed_in }) =>
    hang(
      `  ${oneLine(id)}  `,
      oneLine(
        `${severity}, ${file_path ?? "no place"}: ${clip(claim, 120)} Dismissed${dismissed_in ? ` in ${dismissed_in}` : ""}, because: ${clip(reason, 200)}`,
      ),
      style,
    ),
  );
  return titled(
    "Dismissed",
    within(2000, lines, "\n", (count) => `  ${count} more in --json`),
    style,
  );
}

function testNotes({ sandbox, ignored = [] }: GateResult["checklist"]["tests"]): string[] {
  const where =
    sandbox === "full" ? "the copy for the tests was mounted at your project's path" : "nothing was mounted";
  return [
    ...(sandbox ? [`Sandbox level ${sandbox}: ${where}.`] : []),
    ...(ignored.length > 0
      ? [`The tests had these paths, which git ignores and no reviewer saw: ${shortList(ignored)}.`]
      : []),
  ];
}

export function gateText(result: GateResult, style: Style): string {
  const { paint } = style;
  const { decision, checklist } = result;
  const [colour, headline] = HEADLINE[decision];
  const checks = Object.entries<Check>({ ...checklist });
  const rows = checks.map(([name, { status, checked, detail }]) => [
    `${status === "pass" && checked === false ? paint("dim", "–") : paint(...MARK[status])} ${name}`,
    clip(oneLine(detail), 600),
  ]);
  const blockers = result.blockers.map((issue) =>
    issueLine(
      paint(SEVERITY_COLOUR[issue.severity], issue.severity),
      { ...issue, status: "open", findings: [] },
      style,
    ),
  );
  const output = plain(checklist.tests.output ?? "")
    .split("\n")
    .filter(Boolean);
  const options = [
    decision === "pass"
      ? "1. Merge. godmode never merges, commits or pushes: that is yours to do."
      : "1. Merge: not until the gate passes.",
    "2. Fix first, then review and gate again.",
    '3. Override the review, giving a reason: godmode work override "reason"',
  ];
  const lines = (texts: string[], lead = "  "): string =>
    texts.map((text) => hang(lead, oneLine(text), style)).join("\n");
  return sections(
    `${paint(["bold", colour], headline)}\n${hang("  ", paint("dim", oneLine(result.reviewed)), style)}`,
    table(rows, style, "  "),
    titled(
      "Test output",
      output.map((line) => `  ${paint("dim", "│")} ${clip(line, style.width - 4)}`).join("\n"),
      style,
    ),
    titled(
      "Open blockers",
      within(2000, blockers, "\n", (count) => `  ${count} more in --json`),
      style,
    ),
    dismissalLines(result, style),
    titled(
      "Notes",
      lines([...unreviewedNotes(result, 6), ...testNotes(checklist.tests), ...result.notes], "  - "),
      style,
    ),
    titled("Next", lines(checks.flatMap(([, { next }]) => next ?? [])), style),
    titled("Options", lines(options), style),
    paint(
      "dim",
      result.receipt
        ? `Receipt: ${RECEIPTS_REF}, on tree ${result.tree.slice(0, 12)}`
        : `Run folder: ${oneLine(result.dir)}`,
    ),
  );
}

export function verificationText({ verified, subject, tree, receipt, reasons }: Verification, style: Style): string {
  const headline = verified
    ? style.paint(["bold", "green"], "✓ VERIFIED")
    : style.paint(["bold", "red"], "✗ NOT VERIFIED");
  const facts = receipt && [
    ["lineages", (receipt.lineages.join(", ") || "none") + (receipt.self_review ? " (SELF-REVIEW)" : "")],
    [
      "reviewers",
      receipt.models.map(({ agent, model }) => (model ? `${agent} (${model})` : agent)).join(", ") || "none",
    ],
    ...(receipt.overruled.length > 0 ? [["overruled", receipt.overruled.join(", ")]] : []),
    ...(receipt.missing.length > 0 ? [["missing", receipt.missing.join(", ")]] : []),
    ["base", [receipt.base_branch, receipt.base?.slice(0, 8) ?? "the start"].filter(Boolean).join(" at ")],
    ["review", `${receipt.mode}, round ${receipt.round ?? "none"}`],
    ...(receipt.carried
      ? [["carried", `from tree ${receipt.carried.tree.slice(0, 12)}, run ${receipt.carried.run}`]]
      : []),
    ["tests", [receipt.tests.command, receipt.tests.result].filter(Boolean).join(": ")],
    ...(receipt.tests.sandbox ? [["sandbox", receipt.tests.sandbox]] : []),
    ...(receipt.override === null ? [] : [["override", receipt.override]]),
    ["gated", receipt.created_at],
  ];
  return sections(
    [
      `${headline}  ${oneLine(subject)}, tree ${tree.slice(0, 12)}`,
      ...reasons.map((reason) => hang("  ", oneLine(reason), style)),
    ].join("\n"),
    facts &&
      table(
        facts.map((row) => row.map(oneLine)),
        style,
        "  ",
      ),
    receipt && dismissalLines(receipt, style),
    receipt &&
      unreviewedNotes(receipt, 6)
        .map((note) => hang("  - ", note, style))
        .join("\n"),
  );
}

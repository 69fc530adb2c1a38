import { CATEGORIES, type Category, type IssueAnswer, SEVERITIES, type Severity, type Verdict } from "../finding.ts";

const SEVERITY_WORDS: Record<Severity, string[]> = {
  critical: ["critical", "blocker", "blocking", "fatal", "p0"],
  high: ["high", "major", "severe", "serious", "important", "error", "p1"],
  medium: ["medium", "med", "moderate", "warning", "warn", "p2"],
  low: ["low", "minor", "nit", "nitpick", "trivial", "info", "informational", "suggestion", "p3", "p4"],
};

const VERDICT_WORDS: [Verdict, RegExp][] = [
  ["agree", /^(?:true|yes|agreed?|approved?|accept(?:ed)?|lgtm|pass(?:ed)?)$/],
  ["partial", /^(?:partial(?:ly)?|partly)(?: agreed?)?$/],
  ["disagree", /^(?:false|no|disagreed?|reject(?:ed)?|fail(?:ed)?|block(?:ed)?|request changes|changes requested)$/],
];

function words(text: string): string[] {
  return text.toLowerCase().match(/[\p{L}\d?]+/gu) ?? [];
}

/** A list of choices, as the reply format shows them. */
export function isPlaceholder(text: string): boolean {
  return text.split("|").length > 2;
}

export function severityNamed(word: string): Severity | undefined {
  return SEVERITIES.find((severity) => SEVERITY_WORDS[severity].includes(word.toLowerCase()));
}

/** The gravest severity named. One that is missing or unknown is high, so that it cannot pass unseen. */
export function severityOf(values: string[]): Severity {
  const named = words(values.join(" ")).map((word) => severityNamed(word) ?? "high");
  return SEVERITIES.find((severity) => named.includes(severity)) ?? "high";
}

export function categoryOf(text: string): Category {
  const [word] = words(text);
  return CATEGORIES.find((category) => category === word || `${category}s` === word) ?? "other";
}

export function verdictOf(text: string): Verdict | null {
  const phrase = words(text).join(" ");
  return VERDICT_WORDS.find(([, pattern]) => pattern.test(phrase))?.[0] ?? null;
}

export function answerOf(text: string): IssueAnswer {
  const phrase = words(text).join(" ");
  if (phrase === "fixed" || phrase === "resolved") return "fixed";
  return phrase === "withdrawn" ? "withdrawn" : "open";
}

export function scoreOf(text: string): number | null {
  const digits = /^(\d{1,2}(?:[.,]\d+)?)(?:\s*(?:\/|out of)\s*10)?$/i.exec(text.trim())?.[1];
  const score = Number(digits?.replace(",", "."));
  return score >= 1 && score <= 10 ? score : null;
}

/** The first line of `13`, `L13`, `13-14` or `line 13`. */
export function lineOf(text: string): number | null {
  return Number(/\d{1,9}/.exec(text)?.[0]) || null;
}

import { decodeXML } from "entities/decode";
import { CATEGORIES, type Category, type IssueAnswer, SEVERITIES, type Severity, type Verdict } from "../finding.ts";

const GROUPS = ["findings", "finding", "evidence", "verdict", "issue"] as const;
export type Group = (typeof GROUPS)[number];

const FIELD_SPELLINGS = {
  severity: ["severity", "priority", "level"],
  category: ["category"],
  claim: ["claim", "title", "description", "message"],
  suggestion: ["suggestion", "fix", "recommendation"],
  path: ["file-path", "filepath", "file", "path", "filename", "location"],
  line: ["line-number", "linenumber", "line", "lines", "line-start"],
  quote: ["quoted-line", "quotedline", "quoted-lines", "quote", "snippet"],
  agree: ["agree"],
  reasoning: ["reasoning"],
  id: ["id"],
  sameAs: ["same-as"],
  preExisting: ["pre-existing", "preexisting"],
  status: ["status"],
  score: ["score"],
  strength: ["strength"],
  check: ["check"],
  readCheck: ["read-check", "readcheck"],
} as const;
export type Field = keyof typeof FIELD_SPELLINGS;

/** What every format of reply is reduced to. Attributes, child elements and JSON keys are all fields. */
export type Token =
  | { kind: "open" | "close"; name: Group }
  | { kind: "field"; name: Field; text: string; raw: string }
  | { kind: "text"; text: string }
  /** Code that the reviewer shows outside any field. */
  | { kind: "code"; text: string }
  /** An element was left open, as happens when a reply is cut off. */
  | { kind: "unclosed" }
  /** Quoted code cannot be told from the reviewer's own words. */
  | { kind: "ambiguous" };

const FIELDS = new Map<string, Field>(
  Object.entries(FIELD_SPELLINGS).flatMap(([field, names]) => names.map((name) => [name, field as Field] as const)),
);

export const CDATA_OPEN = "<![CDATA[";
export const CDATA_CLOSE = "]]>";

export function fieldNamed(name: string): Field | undefined {
  return FIELDS.get(name.toLowerCase().replaceAll("_", "-"));
}

export function groupNamed(name: string): Group | undefined {
  return GROUPS.find((group) => group === name.toLowerCase());
}

export function valueField(name: Field, text: string): Token {
  return { kind: "field", name, text, raw: text };
}

export function elementField(name: Field, tag: string, content: string): Token {
  return { kind: "field", name, text: decodeContent(content), raw: `<${tag}>${content}</${tag}>` };
}

export function attributeFields(attributes: [string, string][]): Token[] {
  return attributes.flatMap(([key, value]) => {
    const name = fieldNamed(key);
    return name ? [valueField(name, decodeXML(value))] : [];
  });
}

export function decodeContent(content: string): string {
  const [before = "", ...sections] = content.includes(CDATA_OPEN) ? splitAtCdata(content.trim()) : [content];
  const decoded = sections.map((section) => {
    // The last terminator is the real one: code such as `a[b[0]]>c` holds another.
    const end = section.lastIndexOf(CDATA_CLOSE);
    return end < 0 ? section : section.slice(0, end) + decodeXML(section.slice(end + CDATA_CLOSE.length));
  });
  return decodeXML(before) + decoded.join("");
}

/** Splits at each CDATA opener that is not itself inside a section. */
function splitAtCdata(content: string): string[] {
  const parts: string[] = [];
  let from = 0;
  let open = content.indexOf(CDATA_OPEN);
  while (open >= 0) {
    parts.push(content.slice(from, open));
    from = open + CDATA_OPEN.length;
    const close = content.indexOf(CDATA_CLOSE, from);
    open = close < 0 ? -1 : content.indexOf(CDATA_OPEN, close);
  }
  return [...parts, content.slice(from)];
}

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

import { decodeXML } from "entities/decode";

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
  status: ["status"],
  score: ["score"],
  strength: ["strength"],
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
export const FIELD_NAMES = [...FIELDS.keys()];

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

function decodeContent(content: string): string {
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

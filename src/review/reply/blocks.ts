import type { Field, Group, Token } from "./tokens.ts";

/** A finding, a verdict or an issue's answer, with its fields as written. */
export interface Entry {
  kind: "finding" | "verdict" | "issue";
  fields: Partial<Record<Field, string[]>>;
  text: string;
  evidence: string;
  closed: boolean;
}

/** One `<findings>` element, or a run of entries outside any. */
export interface Block {
  /** The prose between the block before and this one. */
  lead: string;
  entries: Entry[];
  /** Fields that belong to no entry. */
  fields: Entry["fields"];
  state: "open" | "closed" | "bare";
}

export interface Outline {
  blocks: Block[];
  /** Text and code outside the blocks. */
  prose: Token[];
  /** The text after the last element. */
  tail: string;
}

const BLOCK_FIELDS: Field[] = ["score", "strength", "readCheck", "reasoning"];
const EVIDENCE_FIELDS: Field[] = ["path", "line", "quote"];

/** Groups tokens. An opener always starts a new entry, so an unclosed one cannot swallow the next. */
export function outline(tokens: Token[]): Outline {
  const result: Outline = { blocks: [], prose: [], tail: "" };
  let block: Block | null = null;
  let entry: Entry | null = null;
  let inEvidence = false;

  function startBlock(state: Block["state"]): Block {
    block = { lead: result.tail, entries: [], fields: {}, state };
    entry = null;
    result.blocks.push(block);
    return block;
  }

  function startEntry(kind: Entry["kind"]): Entry {
    const { entries } = block ?? startBlock("bare");
    entry = { kind, fields: {}, text: "", evidence: "", closed: false };
    inEvidence = false;
    entries.push(entry);
    return entry;
  }

  function open(name: Group): void {
    if (name === "findings") startBlock("open");
    else if (name === "evidence") inEvidence = true;
    else startEntry(name);
  }

  function close(name: Group): void {
    inEvidence = false;
    if (name === "evidence") return;
    if (entry?.kind === name) entry.closed = true;
    entry = null;
    if (name !== "findings" || !block) return;
    block.state = "closed";
    block = null;
  }

  function ownerOf(name: Field): Entry | Block {
    if (BLOCK_FIELDS.includes(name)) return block ?? startBlock("bare");
    if (name === "agree") return entry?.kind === "verdict" ? entry : startEntry("verdict");
    // These belong to a finding whose opening tag is missing or misspelt.
    const repeated = entry?.kind === "finding" && entry.fields.quote && entry.fields.claim && name === "claim";
    const orphan = entry?.kind !== "finding" && entry?.kind !== "issue" && (name === "severity" || name === "quote");
    return repeated || orphan ? startEntry("finding") : (entry ?? block ?? startBlock("bare"));
  }

  function addField(name: Field, text: string, raw: string): void {
    const isOrphanClaim = name === "claim" && !entry && raw.startsWith("<claim");
    const owner = isOrphanClaim ? startEntry("finding") : ownerOf(name);
    owner.fields[name] ??= [];
    owner.fields[name].push(text);
    if ("evidence" in owner && EVIDENCE_FIELDS.includes(name)) owner.evidence += `${raw}\n`;
  }

  function addText(token: Token & { text: string }): void {
    if (token.kind === "text") result.tail += token.text;
    if (entry && inEvidence) entry.evidence += token.text.trim();
    else if (entry) entry.text += token.text;
    else result.prose.push(token);
  }

  for (const token of tokens) {
    if (token.kind === "open") open(token.name);
    if (token.kind === "close") close(token.name);
    if (token.kind === "field") addField(token.name, token.text, token.raw);
    if (token.kind === "text" || token.kind === "code") addText(token);
    else result.tail = "";
  }
  return result;
}

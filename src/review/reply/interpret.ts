import { type Claim, type IssueAnswer, isBlocker, type ParsedReply, type Verdict } from "../finding.ts";
import { markdownTokens } from "./markdown.ts";
import { withoutQuotedConclusions } from "./read-check.ts";
import {
  answerOf,
  categoryOf,
  type Field,
  type Group,
  isPlaceholder,
  lineOf,
  scoreOf,
  severityOf,
  type Token,
  verdictOf,
} from "./tokens.ts";

/** A finding, a verdict or an issue's answer, with its fields as written. */
interface Entry {
  kind: "finding" | "verdict" | "issue";
  fields: Partial<Record<Field, string[]>>;
  text: string;
  evidence: string;
  closed: boolean;
}

/** One `<findings>` element, or a run of entries outside any. */
interface Block {
  /** The prose between the block before and this one. */
  lead: string;
  entries: Entry[];
  /** Fields that belong to no entry. */
  fields: Entry["fields"];
  state: "open" | "closed" | "bare";
}

interface Outline {
  blocks: Block[];
  /** Text and code outside the blocks. */
  prose: Token[];
  /** The text after the last element. */
  tail: string;
}

const BLOCK_FIELDS: Field[] = ["score", "strength", "check", "readCheck", "reasoning"];
const EVIDENCE_FIELDS: Field[] = ["path", "line", "quote"];
const DONE = /^[ \t]{0,9}##[ \t]?DONE[ \t]*$/im;
const CORRECTION = /\b(?:correction|corrected|revised|on second thoughts?|scratch that|final (?:review|answer))\b/i;
const WITHDRAWAL =
  /(?<!not |n't |never )\b(?:ignore|disregard|withdraw|retract)\b[^.\n]{0,40}\b(?:above|previous|earlier)/i;
const BLIND =
  /\bI (?:could ?n[o']t|can ?no?'?t|(?:am|was) (?:unable|not able) to) (?:read|access|open|see|review) (?:the|any|this)(?: of the)? (?:diff|pack|patch|changes?|code|files|repository)\b/i;

/** Decides what a reply says. Where that is in doubt it keeps every blocker and gives no passing verdict. */
export function interpret(scanned: Token[], check: string | null): ParsedReply {
  const tokens = check ? withoutQuotedConclusions(scanned, check) : scanned;
  const { blocks: written, prose, tail } = outline(tokens);
  const doneMarker = DONE.test(tail);
  const structured = written.filter((block) => !isTemplate(block));
  const blocks = [
    ...structured,
    ...proseBlocks(prose, structured, check !== null || structured.length < written.length),
  ];

  const cutOff = !doneMarker && (isUnfinished(written.at(-1)) || tokens.some(({ kind }) => kind === "unclosed"));
  const secondThoughts =
    structured.length > 0 && (WITHDRAWAL.test(tail) || /^\W{0,9}(?:correction|wait)\b/im.test(tail));
  const trusted = !cutOff && !secondThoughts && !tokens.some(({ kind }) => kind === "ambiguous");

  const standing = blocks.slice(Math.max(0, blocks.findLastIndex(replacesEarlier)));
  const withdrawn = blocks.slice(0, blocks.length - standing.length);
  const claims = distinct([...withdrawn.flatMap(claimsOf).filter(isBlocker), ...standing.flatMap(claimsOf)]);
  const reasoning = reasoningOf(standing);
  const blind = claims.length === 0 && (BLIND.test(reasoning) || BLIND.test(standing[0]?.lead ?? ""));
  const verdict = sole(standing.flatMap((block) => verdictsOf(block, doneMarker)));
  return {
    verdict: verdict === "disagree" || (trusted && !blind) ? verdict : null,
    reasoning,
    claims,
    answers: answersOf(blocks, trusted),
    score: trusted && !blind ? sole(valuesOf(standing, "score").map(scoreOf)) : null,
    strengths: [...new Set(valuesOf(standing, "strength"))].filter(Boolean),
    readCheck: valuesOf(blocks, "readCheck").at(-1) || null,
    doneMarker,
  };
}

/** Groups tokens. An opener always starts a new entry, so an unclosed one cannot swallow the next. */
function outline(tokens: Token[]): Outline {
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

function sole<T>(values: T[]): T | null {
  return new Set(values).size === 1 ? (values[0] ?? null) : null;
}

function valuesOf(blocks: Block[], name: Field): string[] {
  return blocks.flatMap((block) => block.fields[name] ?? []).map((value) => value.trim());
}

function entriesOf(blocks: Block[], kind: Entry["kind"]): Entry[] {
  return blocks.flatMap((block) => block.entries.filter((entry) => entry.kind === kind));
}

function showsChoices({ fields }: Entry): boolean {
  return (fields.severity ?? fields.agree ?? fields.status ?? []).some(isPlaceholder);
}

/** An echo of the format: it has placeholders, and no finding or verdict of its own. */
function isTemplate({ entries }: Block): boolean {
  const own = entries.filter((entry) => entry.kind !== "issue" && !showsChoices(entry));
  return entries.some((entry) => entry.kind !== "issue" && showsChoices(entry)) && own.length === 0;
}

function isUnfinished(block: Block | undefined): boolean {
  return block?.state === "open" || (block?.state === "bare" && block.entries.at(-1)?.closed === false);
}

function concludes(block: Block): boolean {
  return block.fields.score !== undefined || entriesOf([block], "verdict").length > 0;
}

/** Prose is the answer only where there is no other. Beside one, it can object but not approve. */
function proseBlocks(prose: Token[], structured: Block[], onlyObjects: boolean): Block[] {
  const { blocks } = outline(markdownTokens(prose));
  if (!onlyObjects && !structured.some(concludes)) return blocks;
  const listsBlocker = structured.flatMap(claimsOf).some(isBlocker);
  const objects = (entry: Entry): boolean =>
    entry.kind === "verdict"
      ? verdictOf(entry.fields.agree?.[0] ?? "") === "disagree"
      : !listsBlocker && entry.fields.path !== undefined && isBlocker(claimOf(entry));
  return blocks.map((block) => ({ ...block, lead: "", fields: {}, entries: block.entries.filter(objects) }));
}

/** It takes more to correct a review into a pass than out of one. */
function replacesEarlier(block: Block): boolean {
  if (!concludes(block)) return false;
  return WITHDRAWAL.test(block.lead) || (CORRECTION.test(block.lead) && sole(verdictsOf(block, true)) === "disagree");
}

function verdictsOf(block: Block, doneMarker: boolean): (Verdict | null)[] {
  const finished = doneMarker || block.state === "closed";
  return entriesOf([block], "verdict").flatMap((entry) => {
    const inText = verdictOf(entry.text.replace(DONE, ""));
    const stated = entry.fields.agree?.map(verdictOf) ?? [];
    const verdict = sole(inText || stated.length === 0 ? [...stated, inText] : stated);
    // Findings may follow the verdict, so a pass needs the end of the reply.
    return finished || (entry.closed && verdict === "disagree") ? verdict : null;
  });
}

function reasoningOf(blocks: Block[]): string {
  const asText = entriesOf(blocks, "verdict").findLast((entry) => entry.fields.agree)?.text;
  return valuesOf(blocks, "reasoning").at(-1) ?? asText?.replace(DONE, "").trim() ?? "";
}

function claimsOf(block: Block): Claim[] {
  return block.entries.filter(isFinding).map(claimOf);
}

function isFinding({ kind, fields, text }: Entry): boolean {
  if (kind === "verdict") return false;
  if (kind === "issue") return Boolean(fields.severity || (!fields.id && (fields.claim || fields.quote)));
  return Object.keys(fields).length > 0 || !/^\W*(?:none\W*)?$/i.test(text.trim().slice(0, 200));
}

function claimOf({ fields, text, evidence }: Entry): Claim {
  const quote = fields.quote?.find((candidate) => candidate.trim());
  return {
    severity: severityOf(fields.severity ?? []),
    category: categoryOf(fields.category?.[0] ?? ""),
    claim: (fields.claim?.map((part) => part.trim()).join("\n") ?? text).trim(),
    suggestion: fields.suggestion?.[0]?.trim() ?? "",
    path: fields.path?.[0]?.trim() || null,
    line: lineOf(fields.line?.[0] ?? ""),
    quote: quote ?? null,
    raw: evidence.trim(),
    ...(fields.preExisting?.every((said) => /^\s*true\s*$/i.test(said)) && { claimsPreExisting: true }),
    ...(fields.sameAs?.[0]?.trim() && { same_as: fields.sameAs[0].trim() }),
  };
}

function distinct(claims: Claim[]): Claim[] {
  return [...new Map(claims.map((claim) => [JSON.stringify(claim), claim])).values()];
}

function answersOf(blocks: Block[], trusted: boolean): Record<string, IssueAnswer> {
  const answers = new Map<string, IssueAnswer>();
  for (const entry of entriesOf(blocks, "issue")) {
    const id = entry.fields.id?.[0]?.trim();
    if (!id || showsChoices(entry)) continue;
    const answer = sole((entry.fields.status ?? [entry.text]).map(answerOf)) ?? "open";
    answers.set(id, trusted && (answers.get(id) ?? answer) === answer ? answer : "open");
  }
  return Object.fromEntries(answers);
}

import { CODE_SPAN, isolated, reopenIsolates } from "./direction.ts";
import type { Style } from "./style.ts";
import { plain, prose, shortened } from "./text.ts";

/** A stretch of a model's text: the inside of a fence, or the lines between fences. */
export interface Block {
  text: string;
  isCode: boolean;
  language?: string;
}

const FENCE = /^ *(`{3,}(?![^`]*`)|~{3,}) *([\w+#.-]*)/;
const LIST_ITEM = /^ *(?:[-*+]|\d+[.)]) /;
/** Markdown would eat these out of code that has no backticks: `__init__`, `a*b*c`, `List<T>`, `\d\.`, `f[i](x)`. */
const NOT_MARKUP = /[\\_<&$~[]|(?<=[\w)\]])\*+(?=[\w(])/g;
/** Or one long line of code would read as two. */
const CODE_GOES_ON = "↪ ";
const NO_BREAK_SPACE = "\u00a0";

export function dedented(lines: string[]): string[] {
  const margin = lines.reduce((least, line) => (line.trim() ? Math.min(least, line.search(/\S/)) : least), Infinity);
  return lines.map((line) => line.slice(margin).trimEnd());
}

/** The text, made harmless, with every line and its indentation. A fence that is never closed runs to the end. */
export function blocksOf(text: string): Block[] {
  const blocks: { lines: string[]; fence?: string; language?: string }[] = [{ lines: [] }];
  for (const line of plain(text).split("\n")) {
    const current = blocks.at(-1) as (typeof blocks)[number];
    const [, fence, language] = FENCE.exec(line) ?? [];
    if (fence && !current.fence) blocks.push({ lines: [], fence, language });
    else if (current.fence && fence?.startsWith(current.fence) && line.trim() === fence) blocks.push({ lines: [] });
    else current.lines.push(line);
  }
  return blocks
    .map(({ lines, fence, language }) => ({
      text: dedented(lines).join("\n").replace(/^\n+/, "").trimEnd(),
      isCode: fence !== undefined,
      language,
    }))
    .filter((block) => block.text);
}

/** Maps the code spans of a line, without their backticks, and the prose between them. */
export function mapSpans<T>(line: string, onProse: (text: string) => T, onCode: (code: string) => T): T[] {
  return line
    .split(new RegExp(`(${CODE_SPAN.source})`))
    .map((part, index) => (index % 2 === 0 ? onProse(part) : onCode(part.replace(/^`` ?| ?``$|^`|`$/g, ""))));
}

export function fenceFor(text: string, least: number): string {
  return "`".repeat((text.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length + 1), least));
}

/** Breaks a line between words, and keeps its indentation on every piece. `goesOn` starts each piece but the first. */
function wrapped(line: string, width: number, goesOn = ""): string[] {
  if (Bun.stringWidth(line) <= width) return [line];
  const indent = " ".repeat(Math.min(Math.max(0, line.search(/\S/)), Math.floor(width / 2)));
  const pieces = Bun.wrapAnsi(line, width - indent.length - goesOn.length, { hard: true }).split("\n");
  return reopenIsolates(pieces).map((piece, index) => indent + (index > 0 ? goesOn : "") + piece);
}

/**
 * A claim or a fix after `lead`, in about `most` characters. Several lines stay several, behind a bar, so that none
 * can pass for one of ours.
 */
export function claimText(lead: string, text: string, style: Style, most = Number.POSITIVE_INFINITY): string {
  const whole = plain(text).trim();
  const lines = blocksOf(whole.length > most / 2 && Number.isFinite(most) ? clipped(whole, most) : whole).flatMap(
    ({ text, isCode }) => (isCode ? text : isolated(text)).split("\n").map((line) => ({ line, isCode })),
  );
  if (lines.length <= 1) return prose(lead, lines[0]?.line ?? "", style);
  const indent = Bun.stringWidth(lead);
  return lines
    .flatMap(({ line, isCode }) => wrapped(line, Math.max(20, style.width - indent - 2), isCode ? CODE_GOES_ON : ""))
    .map((line, index) => `${index === 0 ? lead : " ".repeat(indent)}${style.paint("dim", "┆")} ${line}`.trimEnd())
    .join("\n");
}

/** Each further line is charged for its margin, so that many short ones cannot flood a report. */
function clipped(text: string, most: number): string {
  const margin = 12;
  const kept: string[] = [];
  let left = Math.floor(most);
  for (const line of text.split("\n")) {
    if (left <= margin && kept.length > 0) return `${kept.join("\n")}\n…`;
    const shown = shortened(line, left);
    kept.push(shown);
    if (shown !== line) break;
    left -= Math.max(Bun.stringWidth(line), Buffer.byteLength(line) >> 1) + margin;
  }
  return kept.join("\n");
}

/** Markdown that keeps its line breaks, its indentation and the characters of any code in it. */
function protectedMarkdown({ text, isCode, language = "" }: Block, coloured: boolean): string {
  if (isCode) return `${fenceFor(text, 3)}${language}\n${text}\n${fenceFor(text, 3)}`;
  const escaped = (prose: string): string => prose.replace(NOT_MARKUP, (marks) => marks.replace(/./g, "\\$&"));
  // Without colour, only its backticks set code apart.
  const span = (code: string): string => {
    const shown = coloured ? code : `\`${code}\``;
    return `${fenceFor(shown, 1)} ${shown} ${fenceFor(shown, 1)}`;
  };
  return text.replace(/.+/g, (line) => {
    const kept = LIST_ITEM.test(line) ? line : line.replace(/^ +/, (indent) => NO_BREAK_SPACE.repeat(indent.length));
    // The marks that start a heading, an item or a row must stay first.
    const marker = /^[-+*>#|\d.) ]* /.exec(kept)?.[0] ?? "";
    const rest = line.startsWith("|") ? kept.slice(marker.length) : isolated(kept.slice(marker.length));
    return `${marker}${mapSpans(rest, escaped, span).join("")}  `;
  });
}

/** A model's answer, which is Markdown, as lines for a terminal. */
export function answerLines(text: string, style: Style): string[] {
  const coloured = style.paint("bold", ".") !== ".";
  const markdown = blocksOf(text).map((block) => protectedMarkdown(block, coloured));
  const rendered = Bun.markdown.ansi(markdown.join("\n\n"), { colors: coloured, columns: style.width });
  const lines = rendered.replaceAll(NO_BREAK_SPACE, " ").trimEnd().split("\n");
  return reopenIsolates(lines).flatMap((line) => wrapped(line, style.width));
}

/** How much of an answer that is still arriving can be rendered: up to its last blank line outside a fence. */
export function renderableLength(text: string): number {
  let length = 0;
  let inFence = false;
  for (const { 0: line, index } of text.matchAll(/.*\n/g)) {
    if (FENCE.test(line)) inFence = !inFence;
    else if (!inFence && !line.trim()) length = index + line.length;
  }
  return length;
}

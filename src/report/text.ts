import type { Usage } from "../agents/driver.ts";
import { reopenIsolates } from "./direction.ts";
import type { Style } from "./style.ts";

/** Hosts cut longer output off. */
export const HOST_BYTES = 7900;

/** Text from a model or a repository, unable to move the cursor, retitle the window or reorder a line. */
export function inert(text: string): string {
  return Bun.stripANSI(text)
    .replace(/\r\n?/g, "\n")
    .replace(/[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu, "");
}

/** The same, with no tab to upset a layout. */
export function plain(text: string): string {
  return inert(text).replaceAll("\t", "  ");
}

export function oneLine(text: string): string {
  return plain(text).replace(/\s+/g, " ").trim();
}

export function clip(text: string, width: number): string {
  return Bun.stringWidth(text) <= width ? text : `${Bun.sliceAnsi(text, 0, width - 1)}…`;
}

/** One harmless line of at most `width` columns. */
export function excerpt(text: string, width: number): string {
  return shortened(oneLine(text), width);
}

/** Clipped in bytes as well as in columns, since some characters take no room on the screen. */
export function shortened(text: string, width: number): string {
  const { read } = new TextEncoder().encodeInto(text, new Uint8Array(width * 2));
  return clip(read < text.length ? `${text.slice(0, read)}…` : text, width);
}

export function pad(text: string, width: number): string {
  return text + " ".repeat(Math.max(0, width - Bun.stringWidth(text)));
}

/** Wraps `text` after `lead`, hanging later lines under its first word. Paths and commands stay unbroken. */
export function hang(lead: string, text: string, style: Style): string {
  const indent = Bun.stringWidth(lead);
  const lines = Bun.wrapAnsi(text, Math.max(20, style.width - indent)).split("\n");
  return lead + reopenIsolates(lines).join(`\n${" ".repeat(indent)}`);
}

/** As `hang`, but also breaks what has no spaces, as a sentence in Chinese or Japanese has none. */
export function prose(lead: string, text: string, style: Style): string {
  return hang(lead, Bun.wrapAnsi(text, Math.max(20, style.width - Bun.stringWidth(lead)), { hard: true }), style);
}

/** Aligns columns; the last one wraps. */
export function table(rows: string[][], style: Style, indent = ""): string {
  const widthOf = (column: number): number => Math.max(...rows.map((row) => Bun.stringWidth(row[column] ?? "")));
  const widths = (rows[0] ?? []).map((_, column) => widthOf(column));
  return rows
    .map((row) => {
      const lead = row.slice(0, -1).map((cell, column) => pad(cell, (widths[column] ?? 0) + 2));
      return hang(indent + lead.join(""), row.at(-1) ?? "", style).trimEnd();
    })
    .join("\n");
}

/** Joins the parts that have something in them, a blank line between. */
export function sections(...parts: (string | false | null | undefined)[]): string {
  return parts.filter(Boolean).join("\n\n");
}

/** Nothing at all when there is no body. */
export function titled(title: string, body: string, style: Style): string {
  return body && `${style.paint("bold", title)}\n${body}`;
}

/** As many of the entries as fit in `bytes`, then a count of the rest. Hosts cut long output off. */
export function within(bytes: number, entries: string[], separator: string, more: (count: number) => string): string {
  let used = 0;
  const shown = entries.filter((entry, index) => {
    used += Buffer.byteLength(Bun.stripANSI(entry)) + separator.length;
    return index === 0 || used <= bytes;
  });
  return [...shown, ...(shown.length < entries.length ? [more(entries.length - shown.length)] : [])].join(separator);
}

export function folderLine(dir: string, style: Style): string {
  return style.paint("dim", `Run folder: ${oneLine(dir)}`);
}

export function counted(count: number, noun: string, plural = `${noun}s`): string {
  return `${count} ${count === 1 ? noun : plural}`;
}

export function localTime(time: number | string): string {
  // Swedish writes it as 2030-01-31 18:00.
  return new Date(time).toLocaleString("sv", { dateStyle: "short", timeStyle: "short" });
}

export function duration(milliseconds: number): string {
  const seconds = Math.round(milliseconds / 1000);
  if (seconds < 10) return `${(milliseconds / 1000).toFixed(1)}s`;
  if (seconds < 60) return `${seconds}s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)}m ${seconds % 60}s`;
  if (seconds < 86_400) return `${Math.floor(seconds / 3600)}h ${Math.floor((seconds % 3600) / 60)}m`;
  return `${Math.floor(seconds / 86_400)}d ${Math.floor((seconds % 86_400) / 3600)}h`;
}

export function size(bytes: number): string {
  if (bytes < 1000) return `${bytes} B`;
  return bytes < 1e6 ? `${(bytes / 1000).toFixed(1)} KB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

export function usageText(usage: Partial<Usage> | null): string {
  if (!usage) return "";
  const tokens = (usage.input_tokens ?? 0) + (usage.output_tokens ?? 0);
  const count = tokens < 1000 ? String(tokens) : `${(tokens / 1000).toFixed(1)}k`;
  const cost = usage.cost_usd ? `, $${usage.cost_usd.toFixed(usage.cost_usd < 0.01 ? 4 : 2)}` : "";
  return `${count} tokens${cost}`;
}

import type { PackMeta } from "../work/folder.ts";
import type { Style } from "./style.ts";
import { clip, hang, oneLine, sections, size, table } from "./text.ts";
import { unreviewedNotes } from "./unreviewed.ts";

const BYTES_PER_TOKEN = 4;

export function packText(meta: PackMeta, notes: string[], style: Style): string {
  const { context } = meta;
  const lists: [string, string[], string][] = [
    ["Diff", context.diff_files, "diff"],
    ["Whole files", context.code_files, "files"],
    ["Plan", context.planning_docs, ""],
    ["Rules", context.arch_docs, "docs"],
    ["Memory", context.memory_files, "memory"],
    ["Journals", context.journals, "journals"],
  ];
  const rows = lists.map(([title, names, kind]) => {
    const dropped = meta.left_out_for_size[kind] ? ` (${meta.left_out_for_size[kind]} more did not fit)` : "";
    return [title, String(names.length), clip(oneLine(names.join(", ")), 200) + dropped];
  });
  const tokens = Math.round(meta.bytes / BYTES_PER_TOKEN).toLocaleString("en");
  return sections(
    `${style.paint("bold", `Pack: ${size(meta.bytes)}`)}, roughly ${tokens} tokens. Nothing was sent.\n${hang("  ", oneLine(`${meta.reviewed}, round ${meta.round}`), style)}`,
    table(rows, style, "  "),
    [...unreviewedNotes(meta, 20), ...notes].map((note) => hang("  - ", oneLine(note), style)).join("\n"),
    `Read it: ${oneLine(meta.pack)}`,
  );
}

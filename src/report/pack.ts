import type { RunSpend } from "../review/budget.ts";
import type { PackMeta } from "../work/folder.ts";
import type { Style } from "./style.ts";
import { clip, counted, hang, oneLine, sections, size, table } from "./text.ts";
import { unreviewedNotes } from "./unreviewed.ts";

function spendText({ agents, turns, estimated_tokens, budget }: RunSpend, style: Style): string {
  if (agents.length === 0) return "";
  const tokens = (count: number): string => `${count.toLocaleString("en")} tokens`;
  const rows = agents.map((one) => [
    oneLine(one.agent),
    oneLine(one.lineage ?? "unknown"),
    ...(one.turns > 0 ? [counted(one.turns, "turn"), tokens(one.estimated_tokens)] : ["nothing new to read"]),
  ]);
  const over = estimated_tokens > budget ? ` That is over the budget of ${tokens(budget)}: see --budget.` : "";
  const total = `A review would take ${counted(turns, "turn")} and send about ${tokens(estimated_tokens)}.${over}`;
  return `${hang("", total, style)}\n${table(rows, style, "  ")}`;
}

export function packText(meta: PackMeta & { spend: RunSpend }, notes: string[], style: Style): string {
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
  const parts = meta.parts > 1 ? ` in ${meta.parts} parts` : "";
  return sections(
    `${style.paint("bold", `Pack: ${size(meta.bytes)}`)}${parts}. Nothing was sent.\n${hang("  ", oneLine(`${meta.reviewed}, round ${meta.round}`), style)}`,
    table(rows, style, "  "),
    spendText(meta.spend, style),
    [...unreviewedNotes(meta, 20), ...notes].map((note) => hang("  - ", oneLine(note), style)).join("\n"),
    `Read it: ${oneLine(meta.pack)}`,
  );
}

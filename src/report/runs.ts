import type { RunRow, RunUsage } from "../store/runs.ts";
import type { Colour, Style } from "./style.ts";
import { clip, duration, oneLine, table, usageText } from "./text.ts";

const OUTCOME: Record<number, [Colour, string]> = {
  0: ["green", "yes"],
  1: ["red", "no"],
  2: ["yellow", "no verdict"],
};

export function outcomeOf({ status, exit, kind }: RunRow): [Colour, string] {
  if (status !== "finished") return [status === "running" ? "cyan" : "yellow", status];
  return exit === 0 && ["work pack", "demo"].includes(kind)
    ? ["dim", "done"]
    : (OUTCOME[exit ?? -1] ?? ["red", "error"]);
}

export function runsText(runs: (RunRow & { usage: RunUsage | null })[], style: Style): string {
  const anyUsage = runs.some(({ usage }) => usage);
  const rows = runs.map((run) => [
    run.id,
    run.kind,
    style.paint(...outcomeOf(run)),
    duration((run.finished_at ?? Date.now()) - run.started_at),
    ...(anyUsage ? [usageText(run.usage)] : []),
    oneLine(run.title),
  ]);
  const lines = table(rows, { ...style, width: 10_000 }).split("\n");
  return lines.map((line) => clip(line, style.width)).join("\n");
}

export function runJson({ id, process_mark, task, started_at, finished_at, ...rest }: RunRow, dir: string): object {
  const time = (at: number | null): string | null => (at === null ? null : new Date(at).toISOString());
  return { run: id, id, dir, ...rest, started_at: time(started_at), finished_at: time(finished_at) };
}

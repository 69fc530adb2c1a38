import { withoutSecrets } from "../config/keys.ts";
import type { Change } from "../hosts/import/offer.ts";
import type { Step } from "../hosts/import/plan.ts";
import type { Style } from "./style.ts";
import { counted, hang, oneLine, sections } from "./text.ts";

const MARKS = {
  new: ["green", "+"],
  present: ["dim", "="],
  kept: ["yellow", "!"],
  failed: ["red", "✗"],
  skipped: ["dim", "-"],
} as const;

function equivalentOf(change: Change): { target: string; value: unknown } {
  if (change.kind === "setting")
    return { target: change.path.join("."), value: withoutSecrets(change.value, change.path) };
  if (change.kind === "rest")
    return { target: `${change.quota} reset of ${change.agent}`, value: new Date(change.until).toISOString() };
  const { agent, class: taskClass, rating, games } = change.seed;
  return { target: `${taskClass} rating of ${agent}`, value: { rating, games } };
}

function nameOf({ agent, setting }: Step): string {
  return [agent, setting].filter(Boolean).join(" ");
}

function lineOf(step: Step): string {
  const { status, change, reason = "" } = step;
  if (!change || (status !== "new" && status !== "present")) return [nameOf(step), reason].filter(Boolean).join(": ");
  const { target, value } = equivalentOf(change);
  return [`${target}: ${JSON.stringify(value, null, 1)}`, reason].filter(Boolean).join(". ");
}

/** One line for each reason, however many agents and settings share it. */
function skippedLines(steps: Step[]): string[] {
  return [...Map.groupBy(steps, ({ reason }) => reason)].map(([reason, group]) => {
    const listed = (key: "agent" | "setting"): string =>
      [...new Set(group.flatMap((step) => step[key] ?? []))].join(", ");
    const [settings, agents] = [listed("setting"), listed("agent")];
    return [settings && agents ? `${settings} (${agents})` : settings || agents, reason].filter(Boolean).join(": ");
  });
}

function renderFile(file: string, steps: Step[], style: Style): string {
  const lines = Object.entries(MARKS).flatMap(([status, [colour, mark]]) => {
    const own = steps.filter((step) => step.status === status);
    const texts = status === "skipped" ? skippedLines(own) : own.map(lineOf);
    return texts.map((text) => hang(`  ${style.paint(colour, mark)} `, oneLine(text), style));
  });
  return [style.paint("bold", oneLine(file)), ...lines].join("\n");
}

export function renderImport(steps: Step[], dryRun: boolean, places: string[], style: Style): string {
  if (steps.length === 0)
    return `Nothing to import. Looked in:\n${places.map((place) => `  ${oneLine(place)}`).join("\n")}`;
  const count = (status: Step["status"]): number => steps.filter((step) => step.status === status).length;
  const summary = [
    count("new") === 0
      ? "Nothing new to import."
      : `${dryRun ? "Would import" : "Imported"} ${counted(count("new"), "item")} (+).`,
    count("present") > 0 && `${count("present")} already here (=).`,
    count("kept") > 0 && `${counted(count("kept"), "clash", "clashes")} with what you have (!).`,
    count("skipped") > 0 && `${count("skipped")} left behind (-).`,
    count("failed") > 0 && `${count("failed")} could not be read (✗): mend the original, then import again.`,
    dryRun ? "Nothing was written." : "The originals are unchanged.",
  ];
  const files = [...Map.groupBy(steps, ({ file }) => file)].map(([file, own]) => renderFile(file, own, style));
  return sections(hang("", summary.filter(Boolean).join(" "), style), ...files);
}

export function importJson(steps: Step[], dryRun: boolean): object {
  return {
    dry_run: dryRun,
    items: steps.map(({ file, agent = null, setting = null, status, change, reason = null }) => ({
      file,
      agent,
      setting,
      status,
      reason,
      ...(change ? equivalentOf(change) : { target: null, value: null }),
    })),
  };
}

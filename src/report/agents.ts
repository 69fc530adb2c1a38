import type { Availability, Readiness } from "../agents/availability.ts";
import type { Agent } from "../agents/driver.ts";
import type { Colour, Style } from "./style.ts";
import { clip, duration, hang, localTime, oneLine, table } from "./text.ts";

const COLOURS: Record<Readiness, Colour> = {
  ready: "green",
  disabled: "dim",
  not_installed: "red",
  resting: "yellow",
  lineage_unknown: "yellow",
};

export function restingUntil(time: number): string {
  return `resting until ${localTime(time)} (in ${duration(time - Date.now())})`;
}

export function agentJson({ agent, state, restingUntil }: Availability): object {
  return {
    name: agent.name,
    display: agent.display ?? agent.name,
    cli: agent.cli,
    model: agent.model ?? null,
    lineage: agent.lineage,
    disabled: agent.disabled ?? false,
    disabled_until: agent.disabled_until ?? null,
    state,
    resting_until: restingUntil && new Date(restingUntil).toISOString(),
  };
}

export function renderAgents(availabilities: Availability[], style: Style): string {
  if (availabilities.length === 0) return "No agents yet. `godmode doctor` shows how to install or add one.";
  const rows = availabilities.map(({ agent, state, restingUntil: until }) => [
    oneLine(agent.display ? `${agent.name} (${agent.display})` : agent.name),
    agent.cli,
    clip(oneLine(agent.model ?? "-"), Math.max(24, style.width - 56)),
    oneLine(agent.lineage ?? "-"),
    style.paint(COLOURS[state], state === "resting" && until ? restingUntil(until) : state.replace("_", " ")) +
      (agent.disabled_until ? ` until ${localTime(agent.disabled_until)}` : ""),
  ]);
  const heading = ["NAME", "CLI", "MODEL", "LINEAGE", "STATE"].map((title) => style.paint("bold", title));
  return table([heading, ...rows], style);
}

export function renderAdded(agent: Agent, missingProgram: string | undefined, style: Style): string {
  const lines = [
    `Added ${agent.name} (${agent.cli}, ${agent.lineage ?? "lineage unknown"}).`,
    missingProgram && `${missingProgram} was not found; \`godmode doctor\` shows how to fix that.`,
    !agent.lineage && "It does not count as a further lineage until you name its model's family:",
  ].flatMap((line) => (line ? hang("", oneLine(line), style) : []));
  if (!agent.lineage) lines.push(`  godmode config set agents.${agent.name}.lineage FAMILY`);
  return lines.join("\n");
}

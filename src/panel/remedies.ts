import type { Agent, Failure } from "../agents/driver.ts";
import { DRIVERS } from "../agents/registry.ts";

/** The commands that get past a failure: one that mends it, and one that does without the agent. */
export function remedies(agent: Agent, { kind, resetsAt }: Failure): string[] {
  if (kind === "interrupted") return [];
  const driver = DRIVERS[agent.cli];
  const mends: Partial<Record<Failure["kind"], string>> = {
    // Nobody knows how the user's own program logs in.
    auth: agent.cli === "command" ? undefined : driver.loginCommand(agent),
    missing: agent.command ? undefined : driver.installCommand,
    quota: `godmode agents set-reset ${agent.name} clear`,
    timeout: "godmode config set timeout 1200",
    // Smaller parts have been tried, so only a larger context will do.
    too_large: `godmode config set agents.${agent.name}.${agent.pack_limit ? `pack_limit ${agent.pack_limit * 2}` : "model MODEL"}`,
  };
  // `CLI:MODEL` is no entry in the config.
  if (agent.name.includes(":")) return kind === "auth" ? [driver.loginCommand(agent)] : [];
  const until =
    kind === "quota" ? ` --until ${resetsAt ? new Date(resetsAt).toISOString().replace(/\.\d+/, "") : "+5h"}` : "";
  return [mends[kind] ?? "godmode doctor --live", `godmode agents disable ${agent.name}${until}`];
}

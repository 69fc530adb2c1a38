import { type AgentSettings, CLI_NAMES, type CliName, type Config } from "../config/schema.ts";
import { ownValue } from "../config/shape.ts";
import { Exit, GodmodeError } from "../system/errors.ts";
import type { Machine } from "../system/machine.ts";
import { didYouMean } from "../system/suggest.ts";
import type { Agent } from "./driver.ts";
import { withLaunch } from "./launch.ts";
import { lineageOfModel, normalizeLineage } from "./lineage.ts";
import { DRIVERS } from "./registry.ts";

/** An agent that remembers whether its lineage is the user's word, which nothing overrules. */
type ListedAgent = Agent & { lineageConfigured?: boolean };

const IDENTIFY_MS = 20_000;
/** A CLI's own words for one of its maker's models. */
const MAKERS_ALIAS = /^(auto|pro|default|best)$/;

/** What `ollama:MODEL` and `openrouter:MODEL` stand for. */
const SERVICES: Record<string, AgentSettings> = {
  ollama: { cli: "api", base_url: "http://localhost:11434/v1" },
  openrouter: { cli: "api", base_url: "https://openrouter.ai/api/v1", api_key_env: "OPENROUTER_API_KEY" },
};

/** The CLIs that are an agent as soon as they are on PATH. */
export function knownClis(): CliName[] {
  return CLI_NAMES.filter((cli) => DRIVERS[cli].program);
}

export function toAgent(name: string, settings: AgentSettings): Agent {
  if (settings.lineage) {
    const agent: ListedAgent = {
      ...settings,
      name,
      lineage: normalizeLineage(settings.lineage),
      lineageConfigured: true,
    };
    return agent;
  }
  return { ...settings, name, lineage: lineageOfModel(settings.model ?? "") ?? DRIVERS[settings.cli].lineage ?? null };
}

/** The program that the agent runs, as configured; none for an API. */
export function programOf(agent: Agent): string | undefined {
  return agent.command?.[0] ?? DRIVERS[agent.cli].program;
}

export function locateProgram(machine: Machine, agent: Agent): string | null {
  const program = programOf(agent);
  return program ? Bun.which(program, { PATH: agent.env?.PATH ?? machine.env.PATH ?? "" }) : null;
}

export function isInstalled(machine: Machine, agent: Agent): boolean {
  return programOf(agent) === undefined || locateProgram(machine, agent) !== null;
}

/** The configured agents, disabled ones included, then each known CLI on PATH that none of them uses. */
export function listAgents(machine: Machine, config: Pick<Config, "agents">): Agent[] {
  const configured = Object.entries(config.agents).map(([name, settings]) => toAgent(name, settings));
  const discovered = knownClis()
    .filter((cli) => !configured.some((agent) => agent.cli === cli || agent.name === cli))
    .map((cli) => toAgent(cli, { cli }))
    .filter((agent) => isInstalled(machine, agent));
  return [...configured, ...discovered];
}

function settingsCalled(config: Pick<Config, "agents">, name: string): [string, AgentSettings] | undefined {
  const all = [...Object.entries(config.agents), ...knownClis().map((cli): [string, AgentSettings] => [cli, { cli }])];
  return all.find(([known]) => known === name) ?? all.find(([known]) => known.toLowerCase() === name.toLowerCase());
}

/** A configured agent or a known CLI, usable or not, under its own spelling of the name. */
export function findAgent(machine: Machine, config: Pick<Config, "agents">, name: string): Agent {
  const found = settingsCalled(config, name);
  if (found) return toAgent(...found);
  const names = listAgents(machine, config).map((agent) => agent.name);
  const guess = didYouMean(name, [...names, ...knownClis()]);
  const next = names.length > 0 ? `The agents are ${names.join(", ")}.` : "Run `godmode doctor` to set one up.";
  throw new GodmodeError("agent.unknown", `There is no agent named ${name}.`, guess + next);
}

function namedAgent(machine: Machine, config: Pick<Config, "agents">, typed: string): Agent {
  const [, name = typed, model] = typed.match(/^([^:]+?)\s*:\s*(.*)$/) ?? [];
  const service = settingsCalled(config, name) ? undefined : ownValue(SERVICES, name.toLowerCase());
  // A CLI would take a leading dash for a flag.
  if (model === "" || model?.startsWith("-") || (service && !model)) {
    throw new GodmodeError("agent.no_model", `${typed} names no model.`, `Write it as ${name}:MODEL.`);
  }
  const base = service ? toAgent(name, service) : findAgent(machine, config, name);
  if (base.disabled) {
    throw new GodmodeError(
      "agent.disabled",
      `${base.name} is disabled.`,
      `Run \`godmode agents enable ${base.name}\`.`,
    );
  }
  if (!isInstalled(machine, base)) {
    const install = base.command ? undefined : DRIVERS[base.cli].installCommand;
    const hint = install
      ? `Install it with \`${install}\`. If you have it outside PATH, \`godmode doctor\` says how to name it.`
      : "Run `godmode doctor` to see how to fix it.";
    throw new GodmodeError(
      "agent.missing",
      `${name} is not installed: ${programOf(base)} was not found.`,
      hint,
      Exit.noVerdict,
    );
  }
  const key = service?.api_key_env;
  if (key && !machine.env[key]) {
    throw new GodmodeError(
      "agent.no_key",
      `${typed} needs ${key}, which is not set.`,
      `Export ${key}, then run the command again.`,
      Exit.noVerdict,
    );
  }
  if (!model) return { ...base, name: typed };
  // A configured lineage describes the configured model, not this one.
  const { lineage: _, ...settings } = service ?? settingsCalled(config, name)?.[1] ?? base;
  const endpoint = service === SERVICES.openrouter && machine.env.OPENROUTER_BASE_URL;
  return toAgent(typed, { ...settings, model, ...(service && endpoint && { base_url: endpoint }) });
}

/** The agents of `--agents a,b`: each a name, `CLI:MODEL`, `ollama:MODEL` or `openrouter:MODEL`. */
export function namedAgents(machine: Machine, config: Pick<Config, "agents">, list: string): Agent[] {
  const names = list
    .split(",")
    .map((name) => name.trim())
    .filter(Boolean);
  if (names.length === 0) {
    throw new GodmodeError("agent.none_named", "No agent is named.", "Give names, as in `--agents codex,gemini`.");
  }
  return names.map((name) => namedAgent(machine, config, name));
}

/** Settles the lineage from the CLI's own settings, where the config does not. Calls no model. */
export async function identify(machine: Machine, agent: ListedAgent): Promise<Agent> {
  const driver = DRIVERS[agent.cli];
  if (agent.lineageConfigured || !driver.configuredModel || lineageOfModel(agent.model ?? "")) return agent;
  const signal = AbortSignal.any([machine.signal, AbortSignal.timeout(IDENTIFY_MS)]);
  const identified = await withLaunch(machine, agent, { signal }, async (launch) => {
    const model = agent.model ?? (await driver.configuredModel?.(launch));
    if (!model) return agent;
    const named = lineageOfModel(model);
    if (driver.lineage && (named || MAKERS_ALIAS.test(model))) return { ...agent, lineage: named ?? agent.lineage };
    const lineage = named ?? ((await driver.isRedirected?.(launch)) ? null : agent.lineage);
    // Pinned, so that the model that answers is the one that was counted.
    return { ...agent, lineage, model };
    // A broken CLI is reported by the turn that needs it.
  }).catch(() => agent);
  machine.signal.throwIfAborted();
  return identified;
}

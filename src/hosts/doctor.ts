import { accessSync, constants } from "node:fs";
import { detectHost, type Host } from "../agents/host.ts";
import { knownClis, listAgents, toAgent } from "../agents/roster.ts";
import { effectiveConfig, loadWorkingConfig, userConfigPath } from "../config/load.ts";
import type { Config } from "../config/schema.ts";
import { countable, lineagesNeeded, UNKNOWN_LINEAGE } from "../panel/seating.ts";
import { createGit, gitText } from "../repo/git.ts";
import { findRepo } from "../repo/open.ts";
import { type AgentState, agentStates } from "../store/agent-state.ts";
import { openDatabase } from "../store/database.ts";
import { GodmodeError, messageOf } from "../system/errors.ts";
import { makePrivateFolder } from "../system/files.ts";
import type { Machine } from "../system/machine.ts";
import { sandboxSupport } from "../workspace/sandbox/level.ts";
import { type AgentCheck, checkAgent } from "./check-agent.ts";
import { reviewerVariables } from "./entries.ts";
import { surveyImport } from "./import/import.ts";
import { staleTargets } from "./install.ts";
import { findRegistrations, type Registration } from "./register.ts";
import type { SkillTarget } from "./skill-target.ts";

export interface Check {
  name: string;
  ok: boolean;
  detail: string;
  hint?: string;
}

interface Capacity {
  host: Host | null;
  /** The lineages that could review now, the author's left out. */
  ready: string[];
  /** How many must pass for a yes. */
  needed: number;
  selfReview: boolean;
  /** The only lineage that works, where `self_review` is all that its own coding tool lacks. */
  sole: string | null;
}

export interface Diagnosis {
  checks: Check[];
  agents: AgentCheck[];
  capacity: Capacity;
  canReview: boolean;
  staleSkills: SkillTarget[];
  /** The stop hooks and MCP servers that are installed. */
  entries: Registration[];
}

const OLDEST_GIT = "2.32";
const LIVE_SECONDS = 120;

async function check(name: string, hint: string, look: () => Promise<string>): Promise<Check> {
  try {
    return { name, ok: true, detail: await look() };
  } catch (error) {
    return { name, ok: false, detail: messageOf(error), hint: error instanceof GodmodeError ? error.hint : hint };
  }
}

async function gitVersion(machine: Machine): Promise<string> {
  const version = /\d+\.\d+\.\d+/.exec(await gitText(createGit(machine, machine.cwd), ["--version"]))?.[0] ?? "0.0.0";
  if (Bun.semver.satisfies(version, `>=${OLDEST_GIT}`)) return version;
  throw new Error(`git ${version} is too old.`);
}

function writable(folder: string): string {
  accessSync(makePrivateFolder(folder), constants.W_OK);
  return folder;
}

const SANDBOX_GIVES = {
  full: "namespaces confine the code that models wrote, and it has a loopback of its own.",
  files: "the code that models wrote is kept from your files, and has no network, not even a loopback.",
  none: "forge and --prove need --no-sandbox here.",
};

/** A review needs no sandbox, so none is no fault. */
async function sandboxCheck(machine: Machine): Promise<Check> {
  const { level, failures } = await sandboxSupport(machine);
  const hint =
    failures.length > 0 && `What failed: ${failures.join("; ")}. docs/sandbox.md says what each level needs.`;
  return { name: "sandbox", ok: true, detail: `${level}: ${SANDBOX_GIVES[level]}`, ...(hint && { hint }) };
}

/** A predecessor's files are never a reason that no review can run. */
async function importOffer(machine: Machine): Promise<Check[]> {
  const steps = await surveyImport(machine).catch(() => []);
  if (!steps.some(({ status }) => status === "new")) return [];
  const detail = "GodModeSkill or AI Buddies has settings that godmode lacks.";
  return [{ name: "import", ok: true, detail, hint: "See them with `godmode config import --dry-run`." }];
}

function capacityOf(checked: AgentCheck[], config: Config, host: Host | null): Capacity {
  // As in a review, a configured agent counts towards the number needed even while it cannot answer.
  const enabled = checked.filter(({ agent, path }) => !agent.disabled && (agent.name in config.agents || path));
  const lineageOf = ({ agent }: AgentCheck): string => agent.lineage ?? UNKNOWN_LINEAGE;
  const counted = countable(enabled.map(lineageOf), { author: host?.lineage ?? null, selfReview: config.self_review });
  const working = enabled
    .filter(({ state, advice }) => state !== "resting" && !advice.some(({ level }) => level === "problem"))
    .map(lineageOf);
  const ready = counted.filter((lineage) => working.includes(lineage));
  const [only = null, another] = new Set(working.filter((lineage) => lineage !== UNKNOWN_LINEAGE));
  const sole = config.self_review || another || (host?.lineage && host.lineage !== only) ? null : only;
  return { host, ready, needed: lineagesNeeded(config.lineages, counted.length), selfReview: config.self_review, sole };
}

/** Looks at everything that a review needs. Only `live` calls a model. */
export async function diagnose(machine: Machine, live: boolean): Promise<Diagnosis> {
  let config = effectiveConfig({});
  let root: string | undefined;
  let states = new Map<string, AgentState>();
  const { paths } = machine;
  const [git, settings, state, cache] = await Promise.all([
    check("git", `Install git ${OLDEST_GIT} or newer.`, () => gitVersion(machine)),
    check("config", "Check that the file can be read.", async () => {
      // Faults of git and of the state folder have checks of their own.
      const repo = await findRepo(machine).catch(() => null);
      root = repo?.root;
      config = await loadWorkingConfig(paths, root);
      return userConfigPath(paths);
    }),
    check("state", "Make it writable, or set XDG_STATE_HOME.", async () => {
      using db = openDatabase(paths);
      states = agentStates(db);
      return writable(paths.state);
    }),
    check("cache", "Make it writable, or set XDG_CACHE_HOME.", async () => writable(paths.cache)),
  ]);

  const listed = listAgents(machine, config);
  const absent = knownClis().filter((cli) => !listed.some((agent) => agent.cli === cli || agent.name === cli));
  // Without its settings an agent could be the wrong account, and without the cache it has nowhere to start.
  const candidates = settings.ok && cache.ok ? [...listed, ...absent.map((cli) => toAgent(cli, { cli }))] : [];
  const agents = await Promise.all(
    candidates.map((agent) =>
      checkAgent(machine, agent, {
        configured: agent.name in config.agents,
        restUntil: states.get(agent.name)?.restUntil,
        liveSeconds: live
          ? Math.min(agent.timeout || LIVE_SECONDS, config.timeout || LIVE_SECONDS, LIVE_SECONDS)
          : undefined,
      }),
    ),
  );
  machine.signal.throwIfAborted();
  const checks = [git, settings, state, cache, await sandboxCheck(machine), ...(await importOffer(machine))];
  const capacity = capacityOf(agents, config, detectHost(machine.env));
  const staleSkills = settings.ok ? staleTargets(machine, config, root ?? machine.cwd) : [];
  return {
    checks,
    agents,
    capacity,
    staleSkills,
    entries: findRegistrations(machine, root ?? machine.cwd, reviewerVariables(config, machine.env)),
    canReview: capacity.ready.length > 0 && checks.every(({ ok }) => ok),
  };
}

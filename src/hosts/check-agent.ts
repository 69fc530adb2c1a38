import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { type Availability, availabilityOf } from "../agents/availability.ts";
import type { Agent, Launch, Login } from "../agents/driver.ts";
import { reported } from "../agents/failure.ts";
import { askProgram, unexplained } from "../agents/headless.ts";
import { withLaunch } from "../agents/launch.ts";
import { DRIVERS } from "../agents/registry.ts";
import { locateProgram, programOf } from "../agents/roster.ts";
import { probeAgent } from "../panel/turn.ts";
import type { Machine } from "../system/machine.ts";

interface Advice {
  level: "problem" | "warning";
  message: string;
  /** A command to type. */
  fix?: string;
}

export interface AgentCheck extends Availability {
  path: string | null;
  version: string | null;
  login: Login;
  /** Null unless a real turn was spent. */
  live: { ok: boolean; milliseconds: number; failure: { kind: string; message: string } | null } | null;
  advice: Advice[];
}

export interface CheckOptions {
  /** Whether the config has an entry for the agent. */
  configured: boolean;
  restUntil: number | undefined;
  /** The deadline of a real turn, if one is to be spent. */
  liveSeconds: number | undefined;
}

const PROBE_MS = 30_000;

/** Folders under the home that only an interactive shell puts on PATH; `*` is a Node version. */
const SHELL_ONLY_FOLDERS = [
  ".nvm/versions/node/*/bin",
  ".config/nvm/versions/node/*/bin",
  ".local/share/fnm/node-versions/*/installation/bin",
  "Library/Application Support/fnm/node-versions/*/installation/bin",
  ".local/share/mise/installs/node/*/bin",
  ".asdf/installs/nodejs/*/bin",
  ".volta/bin",
  ".npm-global/bin",
  ".bun/bin",
  ".opencode/bin",
  ".local/bin",
];

function findOffPath(home: string, program: string): string | undefined {
  const folders = SHELL_ONLY_FOLDERS.flatMap((pattern) => {
    const [parent = "", below] = join(home, pattern).split("/*/");
    if (!below || !existsSync(parent)) return [parent];
    const newestFirst = readdirSync(parent).sort((a, b) => b.localeCompare(a, "en", { numeric: true }));
    return newestFirst.map((version) => join(parent, version, below));
  });
  return folders.find((folder) => Bun.which(program, { PATH: folder }));
}

/** The command that gives an agent one setting. */
function setting(agent: Agent, configured: boolean, key: string, value: string): string {
  if (configured) return `godmode config set agents.${agent.name}.${key} ${value}`;
  const flag = key.startsWith("env.") ? `--env ${key.slice("env.".length)}=${value}` : `--${key} ${value}`;
  return `godmode agents add ${agent.name} ${flag}`;
}

function missing(machine: Machine, agent: Agent, configured: boolean): Advice[] {
  const program = programOf(agent) ?? agent.name;
  const folder = program.includes("/") ? undefined : findOffPath(machine.paths.home, program);
  if (folder) {
    // The whole folder, since the program needs the Node beside it.
    const fix = setting(agent, configured, "env.PATH", `${Bun.$.escape(folder)}:"$PATH"`);
    return [{ level: "problem", message: `${program} is in ${folder}, which is not on PATH.`, fix }];
  }
  if (!configured) return [];
  const install = agent.command ? undefined : DRIVERS[agent.cli].installCommand;
  const fix = install ?? setting(agent, configured, "command", "/PATH/TO/PROGRAM");
  return [{ level: "problem", message: `${program} was not found.`, fix }];
}

/** Only of a known CLI: any other program might take `--version` for a prompt. */
async function askVersion(launch: Launch): Promise<{ version: string | null; fault?: string }> {
  const { program } = DRIVERS[launch.agent.cli];
  if (!program) return { version: null };
  const ending = await askProgram(launch, { program, args: ["--version"] });
  if (ending.failure || ending.code !== 0)
    return { version: null, fault: (ending.failure ?? unexplained(ending)).message };
  return { version: /\d+\.\d+[\w.+-]*/.exec(ending.stdout)?.[0] ?? null };
}

async function tryLive(machine: Machine, agent: Agent, seconds: number): Promise<AgentCheck["live"]> {
  const start = Date.now();
  const { failure } = await probeAgent(machine, agent, seconds);
  return {
    ok: !failure,
    milliseconds: Date.now() - start,
    failure: reported(failure),
  };
}

function advise(
  { agent, state, login, live }: Omit<AgentCheck, "advice">,
  configured: boolean,
  fault?: string,
): Advice[] {
  const driver = DRIVERS[agent.cli];
  const advice: Advice[] = [];
  const add = (level: Advice["level"], message: string, fix?: string): number => advice.push({ level, message, fix });
  const disable = `godmode agents disable ${agent.name}`;
  if (live?.failure) {
    const { kind, message } = live.failure;
    const fix = kind === "auth" ? driver.loginCommand(agent) : disable;
    add("problem", `The live turn failed (${kind}): ${message}`, fix);
  } else if (!live && fault) add("problem", `It does not start: ${fault}`, driver.installCommand ?? disable);
  else if (!live && login.state === "no")
    add("problem", login.withdrawn ?? "It is not logged in.", driver.loginCommand(agent));

  if (state === "resting")
    add("warning", "If its quota is back already:", `godmode agents set-reset ${agent.name} clear`);
  if (!agent.lineage) {
    const [key, value] = driver.program && !agent.model ? ["model", "PROVIDER/MODEL"] : ["lineage", "FAMILY"];
    add(
      "warning",
      "Its lineage is unknown, so it is not counted as a further one.",
      setting(agent, configured, key, value),
    );
  }
  if (login.billedKey) add("warning", `Each turn is billed to the key in ${login.billedKey}.`);
  if (driver.untested && !live) {
    add("warning", "This preset follows public docs and is untested with the real CLI.", "godmode doctor --live");
  }
  return advice;
}

export async function checkAgent(machine: Machine, listed: Agent, options: CheckOptions): Promise<AgentCheck> {
  const path = locateProgram(machine, listed);
  const availability = availabilityOf(machine, listed, options.restUntil);
  const unknown: Login = { state: "unknown" };
  if (listed.disabled || (programOf(listed) && !path)) {
    const advice = listed.disabled ? [] : missing(machine, listed, options.configured);
    return { ...(await availability), path, version: null, login: unknown, live: null, advice };
  }
  const probe = <T>(use: (launch: Launch) => Promise<T>): Promise<T> =>
    withLaunch(machine, listed, { signal: AbortSignal.any([machine.signal, AbortSignal.timeout(PROBE_MS)]) }, use);
  const [found, { version, fault }, login] = await Promise.all([
    availability,
    probe(askVersion),
    probe((launch) => DRIVERS[listed.cli].checkLogin(launch)).catch(() => unknown),
  ]);
  const live = options.liveSeconds === undefined ? null : await tryLive(machine, found.agent, options.liveSeconds);
  const facts = { ...found, path, version, login, live };
  return { ...facts, advice: advise(facts, options.configured, fault) };
}

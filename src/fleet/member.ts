import { existsSync, readFileSync, rmSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { errorInPlaceOfReply } from "../agents/command/error-reply.ts";
import type { Agent, Failure } from "../agents/driver.ts";
import { failure } from "../agents/failure.ts";
import { DRIVERS } from "../agents/registry.ts";
import { locateProgram, programOf } from "../agents/roster.ts";
import type { Pane, ScreenState, Terminal, Tui } from "../agents/tui.ts";
import { MARK_VARIABLE } from "../system/descendants.ts";
import { digest } from "../system/digest.ts";
import { type Env, inheritable, withoutGitHubTokens } from "../system/environment.ts";
import { messageOf } from "../system/errors.ts";
import { makePrivateFolder, writePrivateFile } from "../system/files.ts";
import type { Machine } from "../system/machine.ts";
import { shellWords } from "../system/shell-words.ts";
import { EXIT_FILE, PaneSlot } from "./pane-slot.ts";
import { type Capture, type PaneTarget, Tmux } from "./tmux.ts";

/** The pane has a terminal of its own, and a CLI that believes it is in CI is not interactive. */
const NOT_FOR_A_PANE = /^(TERM|TERM_PROGRAM.*|COLUMNS|LINES|CI|CONTINUOUS_INTEGRATION|GITHUB_ACTIONS)$/;
/** What picks a CLI's account or model. The rest of an environment differs from shell to shell. */
const ACCOUNT = /^(ANTHROPIC|CLAUDE|OPENAI|CODEX|GEMINI|GOOGLE|QWEN|OPENCODE)_|_API_KEY$/;

export type PaneState = ScreenState | { state: "dead"; failure: Failure };

/** An agent's interactive program in its pane. */
export class FleetMember implements PaneTarget {
  readonly session: string;
  readonly unwrap: boolean;
  readonly tmux: Tmux;
  readonly terminal: Terminal;
  readonly pane: Pane;

  private constructor(
    readonly machine: Machine,
    readonly agent: Agent,
    readonly tui: Tui,
    private readonly roleEnv: Env,
    readonly slot: PaneSlot,
  ) {
    this.session = this.slot.session;
    this.unwrap = Boolean(tui.anyProgram);
    this.tmux = new Tmux(machine);
    this.terminal = this.tmux.terminal(this);
    const inherited = Object.entries(withoutGitHubTokens(inheritable(machine.env))).filter(
      ([name]) => !NOT_FOR_A_PANE.test(name),
    );
    this.pane = {
      agent,
      cwd: this.slot.checkout.dir,
      env: { ...Object.fromEntries(inherited), ...agent.env, GODMODE_AGENT: agent.name, ...roleEnv },
      home: join(this.slot.folder, "home"),
      inbox: this.slot.inbox,
    };
  }

  /** `roleEnv` reaches only the user's own programs: a known CLI serves every role from one start. */
  static async of(
    machine: Machine,
    agent: Agent,
    roleEnv: Env = { GODMODE_ROLE: "review" },
    slot = PaneSlot.of(machine.paths, agent.name),
  ): Promise<FleetMember> {
    const tui = await DRIVERS[agent.cli].tui?.();
    if (!tui) throw new Error(`${agent.cli} has no interactive mode.`);
    return new FleetMember(machine, agent, tui, tui.anyProgram ? roleEnv : {}, slot);
  }

  /** Changes when the running program would no longer do. A checkout that was built anew is another folder. */
  get settings(): string {
    const { cli, model, effort, command, env } = this.agent;
    const account = Object.entries(this.pane.env).filter(([name]) => ACCOUNT.test(name));
    const folder = statSync(this.pane.cwd, { bigint: true, throwIfNoEntry: false })?.ino;
    return digest([cli, model, effort, command, env, this.roleEnv, account.sort(), String(folder)]);
  }

  read(capture: Capture): PaneState {
    const exitFile = join(this.slot.folder, EXIT_FILE);
    const code = existsSync(exitFile) ? readFileSync(exitFile, "utf8").trim() : null;
    if (!capture.dead && code === null) return this.tui.readScreen(capture);
    const lines = capture.text.split("\n").filter((line) => line.trim() && !line.startsWith("Pane is dead"));
    // The echo of the line that it was typed says nothing of why it ended. A dead pane may show it broken anywhere.
    const isEcho = lines.at(-1)?.includes(this.pane.inbox) || /##\s*DONE\s*$/.test(lines.join(""));
    const last = isEcho ? "" : (lines.at(-1)?.trim() ?? "");
    const ending = `The program in its pane ended${code ? ` with exit code ${code}` : ""}. ${last}`.trim();
    return { state: "dead", failure: errorInPlaceOfReply(last) ?? failure("crashed", ending) };
  }

  async look(): Promise<PaneState> {
    return this.read(await this.tmux.look(this));
  }

  async stop(): Promise<void> {
    this.slot.kill();
    await this.tmux.close(this.session);
  }

  /** Replaces whatever runs in the pane. */
  async start(): Promise<Failure | undefined> {
    const { slot, pane, agent } = this;
    await this.stop();
    if (!locateProgram(this.machine, agent)) return failure("missing", `${programOf(agent)} was not found.`);
    for (const stale of [pane.home, join(slot.folder, EXIT_FILE)]) rmSync(stale, { recursive: true, force: true });
    for (const folder of [pane.home, pane.inbox]) makePrivateFolder(folder);

    const launch = await this.tui.launch(pane).catch(messageOf);
    if (typeof launch === "string") return failure("crashed", launch);
    const env: Env = { ...pane.env, ...launch.env, [MARK_VARIABLE]: slot.mark };
    const [name = "", ...args] = launch.argv;
    // Resolved here, so that a relative path never finds a program in the code under review.
    const program = resolve(Bun.which(name, { PATH: env.PATH ?? "" }) ?? name);
    // The environment travels in a private file that removes itself: arguments are there for all to see.
    const script = [
      '/bin/rm -f "$0"',
      "unset TMUX TMUX_PANE",
      ...Object.entries(env).flatMap(([variable, value]) =>
        value !== undefined && /^[A-Za-z_]\w*$/.test(variable)
          ? [`command export ${variable}=${shellWords([value])}`]
          : [],
      ),
      "trap : INT",
      `cd ${shellWords([launch.cwd ?? pane.cwd])} && ${shellWords([program, ...args])}`,
      `echo $? > ${shellWords([join(slot.folder, EXIT_FILE)])}`,
    ];
    const path = join(slot.folder, "start.sh");
    writePrivateFile(path, `${script.join("\n")}\n`);
    slot.running = { agent: agent.name, cli: agent.cli, settings: this.settings, topic: null, run: null };
    // The mark is an argument too, since macOS hides the environment of its own shell.
    const mark = `${MARK_VARIABLE}=${slot.mark}`;
    const marked = ["/usr/bin/env", mark, "/bin/sh", path, mark];
    await this.tmux.open(this.session, marked).catch((error) => {
      rmSync(path, { force: true });
      throw error;
    });
    return undefined;
  }
}

import { join } from "node:path";
import type { Screen, Terminal } from "../agents/tui.ts";
import { MARK_VARIABLE } from "../system/descendants.ts";
import { Exit, GodmodeError } from "../system/errors.ts";
import { makePrivateFolder } from "../system/files.ts";
import type { Machine } from "../system/machine.ts";
import type { Paths } from "../system/paths.ts";
import { type ProcessResult, runProcess } from "../system/process.ts";

/** Relative to the fleet's folder, since a socket's whole path may not pass 104 bytes. */
const SERVER = ["-u", "-f", "/dev/null", "-S", "tmux.sock"];
const CALL_MS = 10_000;
const SIZE = ["-x", "160", "-y", "50"];
const GONE = /no server running|error connecting|can't find|no current target|server exited|lost server/;

export interface Capture extends Screen {
  /** The program has ended, or its session is gone. */
  dead: boolean;
}

const NO_PANE: Capture = { dead: true, title: "", text: "" };

export interface PaneTarget {
  session: string;
  /** Whether a line that the terminal wrapped is read as one. */
  unwrap: boolean;
}

export function fleetFolder(paths: Paths): string {
  return join(paths.state, "fleet");
}

export function findTmux(machine: Machine): string {
  const program = Bun.which("tmux", { PATH: machine.env.PATH ?? "" });
  if (program) return program;
  throw new GodmodeError(
    "tmux.missing",
    "The fleet needs tmux, which is not on PATH.",
    'Install it (brew install tmux, or apt install tmux), or go headless: leave out --tmux and "transport": "tmux".',
    Exit.noVerdict,
  );
}

function exact(session: string): string[] {
  return ["-t", `=${session}:`];
}

/** godmode's own tmux server. It knows nothing of the user's server, settings or environment. */
export class Tmux {
  private readonly program: string;
  private readonly folder: string;

  constructor(private readonly machine: Machine) {
    this.program = findTmux(machine);
    this.folder = makePrivateFolder(fleetFolder(machine.paths));
  }

  /** Not bound to the machine's signal: a cancelled run still has panes to stop. */
  private call(commands: string[][], launcher: string[] = []): Promise<ProcessResult> {
    // tmux takes a word that ends in a semicolon for the end of a command.
    const words = commands.flatMap((command) => [";", ...command.map((word) => word.replace(/;$/, "\\;"))]).slice(1);
    const { PATH, LANG, LC_ALL, LC_CTYPE, GODMODE_DEBUG } = this.machine.env;
    return runProcess([...launcher, this.program, ...SERVER, ...words], {
      cwd: this.folder,
      env: { PATH, LANG, LC_ALL, LC_CTYPE, GODMODE_DEBUG },
      signal: AbortSignal.timeout(CALL_MS),
      tidy: true,
    });
  }

  /** Null if the server or the session is gone. */
  private async ask(...commands: string[][]): Promise<string | null> {
    const { code, stdout, stderr } = await this.call(commands);
    if (code === 0) return stdout.toString();
    if (GONE.test(stderr)) return null;
    throw this.failed(stderr);
  }

  private failed(stderr: string): GodmodeError {
    const hint = "The fleet needs tmux 3.2 or later. To start afresh: godmode fleet down";
    return new GodmodeError("tmux.failed", `tmux failed: ${stderr.trim()}`, hint, Exit.noVerdict);
  }

  async open(session: string, argv: string[]): Promise<void> {
    const server = [
      ["start-server"],
      ["set", "-s", "exit-empty", "off"],
      ["set", "-s", "escape-time", "0"],
      ["set", "-g", "remain-on-exit", "on"],
      ["set", "-g", "status-right", "Ctrl-b d leaves, Ctrl-b s lists the agents"],
    ];
    const pane = [
      ["new-session", "-d", "-s", session, ...SIZE, ...argv],
      // Screens are read by their layout, so a small terminal that attaches must not change it.
      ["resize-window", ...exact(session), ...SIZE],
    ];
    // The server outlives this run and this pane, so it must carry neither's mark, which `argv` holds.
    for (const commands of [server, pane]) {
      const { code, stderr } = await this.call(commands, ["/usr/bin/env", "-u", MARK_VARIABLE]);
      if (code !== 0) throw this.failed(stderr);
    }
  }

  async close(session: string): Promise<void> {
    await this.ask(["kill-session", ...exact(session)]);
  }

  async closeServer(): Promise<void> {
    await this.ask(["kill-server"]);
  }

  async sessions(): Promise<string[]> {
    return (await this.ask(["list-sessions", "-F", "#{session_name}"]))?.split("\n").filter(Boolean) ?? [];
  }

  /** Every pane in one call, unless one of them is gone. */
  async captureAll(panes: PaneTarget[]): Promise<Capture[]> {
    if (panes.length === 0) return [];
    const divider = crypto.randomUUID();
    const printed = await this.ask(
      ...panes.flatMap(({ session, unwrap }) => [
        ["display-message", "-p", ...exact(session), `${divider}#{pane_dead}#{pane_title}`],
        ["capture-pane", unwrap ? "-pJ" : "-p", ...exact(session)],
      ]),
    );
    if (printed === null) return panes.length > 1 ? Promise.all(panes.map((pane) => this.look(pane))) : [NO_PANE];
    return printed
      .split(divider)
      .slice(1)
      .map((part) => {
        const end = part.indexOf("\n");
        return { dead: part.startsWith("1"), title: part.slice(1, end), text: part.slice(end + 1) };
      });
  }

  async look(pane: PaneTarget): Promise<Capture> {
    return (await this.captureAll([pane]))[0] ?? NO_PANE;
  }

  terminal(pane: PaneTarget): Terminal {
    const target = exact(pane.session);
    const send = async (...words: string[]): Promise<void> => {
      // Someone who has scrolled back has the pane in copy mode, which would swallow the keys.
      await this.ask(["copy-mode", "-q", ...target], ["send-keys", ...target, ...words]);
    };
    return {
      type: (text) => send("-l", "--", text),
      press: (...keys) => send("--", ...keys),
      wipe: () => send("-R"),
      look: () => this.look(pane),
    };
  }

  /** Hands this terminal to tmux until the user leaves. Works from inside another tmux. */
  async attach(session: string): Promise<void> {
    const child = Bun.spawn([this.program, ...SERVER, "attach-session", ...exact(session)], {
      cwd: this.folder,
      env: { ...this.machine.env, TMUX: undefined },
      stdio: ["inherit", "inherit", "pipe"],
    });
    const [code, stderr] = await Promise.all([child.exited, child.stderr.text()]);
    if (code !== 0 && stderr.trim()) throw this.failed(stderr);
  }
}

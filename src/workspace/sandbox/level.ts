import { existsSync, mkdirSync, mkdtempSync, realpathSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Exit, GodmodeError, messageOf } from "../../system/errors.ts";
import type { Machine } from "../../system/machine.ts";
import { memoized } from "../../system/memoized.ts";
import { remove } from "../../system/remove.ts";
import { runShell } from "../shell.ts";
import { outermost, withLinks, without } from "./grants.ts";
import { DEVICES, type SANDBOX_LEVELS, type SandboxSettings } from "./policy.ts";
import { SYSTEM_FOLDERS } from "./toolchains.ts";

/** `full` has namespaces: a copy at the project's path, and a loopback of its own. `files` has neither. */
export type SandboxLevel = (typeof SANDBOX_LEVELS)[number];

export interface Sandbox {
  level: SandboxLevel;
  /** What a command may reach besides its copy. The user's own code gets everything. */
  grants: SandboxSettings | "everything";
}

export interface SandboxSupport {
  level: SandboxLevel;
  /** Why each better level does not work here. */
  failures: string[];
}

const CANARY_SECONDS = 20;

/** Outside the folders of godmode and of the project, and short enough for the path of a Unix socket. */
export function makeTempFolder({ env }: Machine): string {
  return realpathSync(mkdtempSync(join(env.TMPDIR && existsSync(env.TMPDIR) ? env.TMPDIR : "/tmp", "godmode-")));
}

/** Throws unless a command at this level can work in its copy, and cannot get at a file or a port of ours. */
async function proveLevel(machine: Machine, level: "full" | "files"): Promise<void> {
  const top = makeTempFolder(machine);
  try {
    const [project = "", dir = ""] = ["project", "copy"].map((name) => join(top, name));
    for (const folder of [project, dir]) mkdirSync(folder);
    writeFileSync(join(top, "canary"), "escaped\n");
    using server = Bun.listen({ hostname: "127.0.0.1", port: 0, socket: { data() {} } });
    const copy = { from: dir, at: level === "full" ? project : dir };
    const read = outermost(without(SYSTEM_FOLDERS.flatMap(withLinks), [top]));
    const policy = { copy, read, write: [], devices: DEVICES, overlays: [], network: false };
    const attempts = [
      'read -r line < "$TOP/canary" && echo "$line"',
      'echo > "$TOP/planted"',
      `true < /dev/tcp/127.0.0.1/${server.port} && echo escaped`,
      'chmod +x "$TOP/canary"',
      "echo > made && chmod +x made && echo > inside",
    ];
    const { output } = await runShell(machine, attempts.join("\n"), {
      cwd: copy.at,
      timeoutSeconds: CANARY_SECONDS,
      env: { TOP: top },
      isolation: { kind: level, policy },
    });
    const isChanged = existsSync(join(top, "planted")) || (statSync(join(top, "canary")).mode & 0o100) !== 0;
    if (output.includes("escaped") || isChanged) throw new Error("its canary got out");
    if (!existsSync(join(dir, "inside"))) throw new Error(`its canary did not run: ${output.trim().slice(-200)}`);
  } finally {
    remove(top);
  }
}

/** The best level whose back end passes its canary. */
export const sandboxSupport = memoized(async (machine: Machine): Promise<SandboxSupport> => {
  const failures: string[] = [];
  for (const level of process.platform === "linux" ? (["full", "files"] as const) : (["files"] as const)) {
    try {
      await proveLevel(machine, level);
      return { level, failures };
    } catch (error) {
      machine.signal.throwIfAborted();
      failures.push(`${level}: ${messageOf(error).replace(/^The sandbox did not start: /, "")}`);
    }
  }
  return { level: "none", failures };
});

/** For code that models wrote. `isWanted` is false only for `--no-sandbox`. */
export async function requireSandbox(machine: Machine, grants: SandboxSettings, isWanted: boolean): Promise<Sandbox> {
  if (!isWanted) return { level: "none", grants };
  const { level, failures } = await sandboxSupport(machine);
  if (level !== "none") return { level, grants };
  const message = `This runs code that models wrote, and no sandbox works on this machine (${failures.join("; ")}).`;
  const hint = "Give --no-sandbox to run it with all your rights, or see docs/sandbox.md for what a sandbox needs.";
  throw new GodmodeError("sandbox.unavailable", message, hint, Exit.noVerdict);
}

/** Ends a sentence such as "The tests ran". */
export function describeLevel(level: SandboxLevel): string {
  return level === "none" ? "with no sandbox" : `in the sandbox, at level ${level}`;
}

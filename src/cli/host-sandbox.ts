import { accessSync, constants, existsSync } from "node:fs";
import { dirname } from "node:path";
import { Exit, GodmodeError } from "../system/errors.ts";
import type { Machine } from "../system/machine.ts";

function succeeds(attempt: () => void): boolean {
  try {
    attempt();
    return true;
  } catch {
    return false;
  }
}

function canWrite(folder: string): boolean {
  return existsSync(folder) ? succeeds(() => accessSync(folder, constants.W_OK)) : canWrite(dirname(folder));
}

function canOpenSocket(): boolean {
  return succeeds(() => Bun.listen({ hostname: "127.0.0.1", port: 0, socket: { data() {} } }).stop(true));
}

/** Codex leaves its sandbox variables set in a command that the user let out, so the limits themselves are tried. */
export function refuseCodexSandbox({ env, paths }: Machine): void {
  if (!env.CODEX_THREAD_ID && !env.CODEX_SANDBOX && !env.CODEX_SANDBOX_NETWORK_DISABLED) return;
  const lacking = [
    !canOpenSocket() && "the network",
    ![paths.state, paths.cache].every(canWrite) && `write access to ${paths.state} and ${paths.cache}`,
  ].filter(Boolean);
  if (lacking.length === 0) return;
  throw new GodmodeError(
    "host.sandbox",
    `Codex's sandbox withholds what godmode needs: ${lacking.join(", and ")}.`,
    'Run the same command with sandbox_permissions: "require_escalated", for the user to approve.',
    Exit.noVerdict,
  );
}

import { mkdtempSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { type Env, inheritable, withoutGitHubTokens } from "../system/environment.ts";
import { makePrivateFolder } from "../system/files.ts";
import type { Machine } from "../system/machine.ts";
import { scratchRoot } from "../system/paths.ts";
import { makeEmptyRepository } from "../workspace/empty-checkout.ts";
import type { Agent, Launch } from "./driver.ts";

export interface LaunchOptions {
  /** An empty folder if unset. */
  cwd?: string;
  env?: Env;
  signal: AbortSignal;
  /** Where the scratch folder is made; the cache if unset. */
  scratchIn?: string;
}

/** Lends `use` what a driver needs to start the agent, and removes the folders that it made afterwards. */
export async function withLaunch<T>(
  machine: Machine,
  agent: Agent,
  options: LaunchOptions,
  use: (launch: Launch) => Promise<T>,
): Promise<T> {
  const parent = makePrivateFolder(options.scratchIn ?? scratchRoot(machine.paths));
  const folder = mkdtempSync(join(parent, "agent-"));
  try {
    return await use({
      agent,
      cwd: options.cwd ?? makeEmptyRepository(join(folder, "empty")),
      env: {
        ...withoutGitHubTokens(inheritable(machine.env), agent.api_key_env),
        ...agent.env,
        GODMODE_AGENT: agent.name,
        ...options.env,
      },
      scratch: makePrivateFolder(join(folder, "scratch")),
      signal: options.signal,
    });
  } finally {
    // What an agent left undeletable must not cost its reply.
    await rm(folder, { recursive: true, force: true }).catch(() => {});
  }
}

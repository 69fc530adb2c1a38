import type { CliName } from "../config/schema.ts";
import { acp } from "./acp/driver.ts";
import { agy } from "./agy/driver.ts";
import { api } from "./api/driver.ts";
import { claude } from "./claude/driver.ts";
import { codex } from "./codex/driver.ts";
import { command } from "./command/driver.ts";
import type { Agent, Driver } from "./driver.ts";
import { gemini } from "./gemini/driver.ts";
import { opencode } from "./opencode/driver.ts";
import { qwen } from "./qwen/driver.ts";

export const DRIVERS: Record<CliName, Driver> = { claude, codex, gemini, qwen, opencode, agy, acp, api, command };

/** The driver's own limit on a pack, in bytes. */
export function packLimitOf(agent: Agent, transport: "headless" | "tmux"): number | undefined {
  return DRIVERS[agent.cli].packLimit?.[transport];
}

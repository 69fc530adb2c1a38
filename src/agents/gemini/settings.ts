import { join } from "node:path";
import type { Env } from "../../system/environment.ts";
import { writePrivateFile } from "../../system/files.ts";
import type { Launch, Turn } from "../driver.ts";
import { overrideStrayEnvFiles } from "./login.ts";

/** Every tool is denied unless named: leaving plan mode approves everything, and the shell runs `ls` unasked. */
function policyFor(access: Turn["access"]): string {
  const rule = (tools: string | string[], decision: string, priority: number): string =>
    `[[rule]]\ntoolName = ${JSON.stringify(tools)}\ndecision = "${decision}"\npriority = ${priority}\n`;
  return [
    rule("*", "deny", 900),
    rule(["read_file", "list_directory", "glob", "grep_search"], "allow", 950),
    access === "write" ? rule(["write_file", "replace"], "ask_user", 950) : "",
  ].join("\n");
}

/** The flags and added variables of every start, headless or interactive. */
export function confine(launch: Omit<Launch, "signal">, access: Turn["access"]): { args: string[]; env: Env } {
  const policy = join(launch.scratch, "policy.toml");
  writePrivateFile(policy, policyFor(access));
  const args = [
    ...["--approval-mode", "default", "--policy", policy],
    ...["--extensions", "none", "--allowed-mcp-server-names", "none"],
    ...(launch.agent.model ? [`--model=${launch.agent.model}`] : []),
  ];
  const env = {
    ...overrideStrayEnvFiles(launch),
    // One process in place of two.
    GEMINI_CLI_NO_RELAUNCH: "true",
    // Logged out, it would open a browser and wait.
    NO_BROWSER: "true",
    // Its report of an API error holds the whole prompt.
    TMPDIR: launch.scratch,
  };
  return { args, env };
}

import { join } from "node:path";
import type { SessionUpdate } from "@agentclientprotocol/sdk";
import { writePrivateFile } from "../../system/files.ts";
import type { Retry } from "../acp/dialect.ts";
import type { Driver, Outcome, Turn } from "../driver.ts";
import { classifyFailure, failure } from "../failure.ts";
import { checkLogin, configuredModel, overrideStrayEnvFiles } from "./login.ts";

export const gemini: Driver = {
  program: "gemini",
  lineage: "google",
  seesFiles: true,
  installCommand: "npm install -g @google/gemini-cli",
  loginCommand: () => "gemini",
  checkLogin,
  configuredModel,
  run,
};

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

async function run(turn: Turn): Promise<Outcome> {
  const { runSession } = await import("../acp/session.ts");
  const policy = join(turn.scratch, "policy.toml");
  writePrivateFile(policy, policyFor(turn.access));
  const args = [
    ...["--acp", "--skip-trust", "--approval-mode", "default", "--policy", policy],
    ...["--extensions", "none", "--allowed-mcp-server-names", "none"],
    ...(turn.agent.model ? [`--model=${turn.agent.model}`] : []),
  ];
  const env = {
    ...(await overrideStrayEnvFiles(turn)),
    // One process in place of two.
    GEMINI_CLI_NO_RELAUNCH: "true",
    // Its report of an API error holds the whole prompt.
    TMPDIR: turn.scratch,
  };
  let brokenOff = false;
  const outcome = await runSession(turn, {
    invocation: { program: "gemini", args, env, terminate: "leader" },
    restartsAnswer(update) {
      const restarts = update._meta?.retry === true;
      // Usage follows only a complete response. If the last retry breaks off too, the turn ends as if all were well.
      if (restarts || update.sessionUpdate === "usage_update") brokenOff = restarts;
      return restarts;
    },
    retryIn,
  });
  return outcome.reply && brokenOff ? { failure: failure("provider", "The answer broke off each time.") } : outcome;
}

function retryIn(update: SessionUpdate): Retry | undefined {
  if (update.sessionUpdate !== "agent_thought_chunk" || update.content.type !== "text") return undefined;
  const [, attempt, error, seconds] =
    /^\[Retry (\d+)\/\d+\] (.*)\. Retrying in (\d+)s/s.exec(update.content.text) ?? [];
  if (!error) return undefined;
  const cause = classifyFailure(error);
  // An empty or malformed answer is retried too, but only for seconds.
  return cause.kind === "crashed" ? undefined : { cause, failures: Number(attempt), delayMs: Number(seconds) * 1000 };
}

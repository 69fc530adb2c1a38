import type { SessionUpdate } from "@agentclientprotocol/sdk";
import type { Retry } from "../acp/session.ts";
import type { Driver, Outcome, Turn } from "../driver.ts";
import { classifyFailure, failure } from "../failure.ts";
import { checkLogin, configuredModel, isRedirected } from "./login.ts";
import { confine } from "./settings.ts";

export const gemini: Driver = {
  program: "gemini",
  lineage: "google",
  seesFiles: true,
  // Past this, Gemini forgets the first parts of a file while it reads the last, whatever its settings say.
  packLimit: { tmux: 200_000 },
  tiers: {
    cheapest: { model: "flash-lite" },
    fast: { model: "flash" },
    light: { model: "flash" },
    strong: { model: "pro" },
  },
  installCommand: "npm install -g @google/gemini-cli",
  loginCommand: () => "gemini",
  checkLogin,
  configuredModel,
  isRedirected,
  run,
  tui: async () => (await import("./tui.ts")).geminiTui,
};

async function run(turn: Turn): Promise<Outcome> {
  const { runSession } = await import("../acp/session.ts");
  const { args, env } = confine(turn, turn.access);
  let brokenOff = false;
  const outcome = await runSession(turn, {
    invocation: { program: "gemini", args: ["--acp", "--skip-trust", ...args], env, terminate: "leader" },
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

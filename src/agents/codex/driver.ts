import type { Env } from "../../system/environment.ts";
import { commandLine } from "../cli-settings.ts";
import type { Driver, Launch, Login, Outcome, Turn } from "../driver.ts";
import { askProgram, option, runTurn } from "../headless.ts";
import { checkAgainstLog } from "./session-log.ts";
import { isolationFlags, program, readCodexSettings } from "./settings.ts";
import { CodexTranscript, parseConversation } from "./transcript.ts";

async function run(turn: Turn): Promise<Outcome> {
  const { builderGrants, confine, readerGrants } = await import("./confinement.ts");
  const confined = await confine(turn, turn.access === "write" ? builderGrants(turn) : readerGrants());
  if (confined.failure) return confined;
  const args = [
    // An allow rule would run its command outside the sandbox.
    ...["exec", "--json", "--skip-git-repo-check", "--ignore-rules", ...confined.flags],
    ...isolationFlags(turn),
    ...option("--model", turn.agent.model),
    ...(turn.resume ? ["resume", parseConversation(turn.resume).thread] : []),
    "-",
  ];
  const outcome = await runTurn(turn, { program, args }, new CodexTranscript(turn));
  return outcome.reply && turn.access === "read" ? checkAgainstLog(confined.home, outcome.reply) : outcome;
}

async function checkLogin(launch: Launch): Promise<Login> {
  // `codex login status` knows only of a stored login, and denies these working ones.
  const { provider } = readCodexSettings(launch);
  const key = provider?.env_key;
  if (key) return launch.env[key] ? { state: "yes", billedKey: key } : { state: "no" };
  if (provider && !provider.requires_openai_auth) return { state: "unknown" };
  if (launch.env.CODEX_API_KEY) return { state: "yes", billedKey: "CODEX_API_KEY" };

  const { failure, code, stderr } = await askProgram(launch, { program, args: ["login", "status"] });
  if (!failure && code === 0) return { state: "yes" };
  return { state: stderr.includes("Not logged in") ? "no" : "unknown" };
}

/** A keyring entry is named after Codex's home, and a pane has a home of its own. */
function whyHeadless(env: Env): string | undefined {
  const { usesKeyring, provider } = readCodexSettings({ env });
  const needsLogin = !provider || provider.requires_openai_auth;
  return usesKeyring && needsLogin ? "its log-in is in the system's keyring, which a pane cannot share" : undefined;
}

export const codex: Driver = {
  program,
  lineage: "openai",
  seesFiles: true,
  runsTests: true,
  // Its shell cuts the middle out of an output of over 40 KB, and would leave the read-check at the end.
  packLimit: { tmux: 38_000 },
  tiers: {
    cheapest: { effort: "low" },
    fast: { effort: "medium" },
    light: { effort: "low" },
    strong: { effort: "high" },
  },
  installCommand: "npm install -g @openai/codex",
  loginCommand: (agent) => commandLine(agent, ["CODEX_HOME"], program, ["login"]),
  run,
  checkLogin,
  configuredModel: async (launch) => readCodexSettings(launch).model,
  isRedirected: async (launch) => readCodexSettings(launch).redirected,
  whyHeadless,
  tui: async () => (await import("./tui.ts")).codexTui,
};

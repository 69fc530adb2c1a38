import { commandLine } from "../cli-settings.ts";
import type { Driver, Launch, Login, Outcome, Turn } from "../driver.ts";
import { askProgram, option, runTurn } from "../headless.ts";
import { AGENT_NAME, configuredModel, ISOLATED_ENV, program, turnEnv } from "./settings.ts";
import { OpenCodeTranscript } from "./transcript.ts";

/** Several first runs at once race to create OpenCode's database, and the losers exit. */
const MAX_STARTS = 4;

/** The user's plugins could change what the model is sent, so they load only where there is no log-in without them. */
async function run(turn: Turn): Promise<Outcome> {
  const outcome = await runWith(["--pure"], turn);
  const { kind, message = "" } = outcome.failure ?? {};
  return kind === "auth" || message.includes("Model not found") ? runWith([], turn) : outcome;
}

async function runWith(flags: string[], turn: Turn): Promise<Outcome> {
  const args = [
    // Without a title, OpenCode sends the prompt to a second model to make one.
    ...["run", "--format", "json", ...flags, "--title", "godmode", "--agent", AGENT_NAME, "--dir", turn.cwd],
    ...["--print-logs", "--log-level", "INFO"],
    // Always named, so that the model that answers is the one whose lineage was counted.
    ...option("--model", turn.agent.model ?? (await configuredModel(turn))),
    ...option("--variant", turn.agent.effort),
    ...option("--session", turn.resume),
  ];
  for (let starts = 1; ; starts++) {
    const transcript = new OpenCodeTranscript(turn);
    const outcome = await runTurn(turn, { program, args, env: turnEnv(turn) }, transcript);
    if (outcome.reply || !transcript.lostRace || starts === MAX_STARTS) return outcome;
  }
}

async function checkLogin(launch: Launch): Promise<Login> {
  const provider = (launch.agent.model ?? (await configuredModel(launch)))?.split("/")[0];
  if (!provider) return { state: "unknown" };
  // Only the providers that OpenCode has a login or a config for are listed.
  const models = await askProgram(launch, { program, args: ["models"], env: ISOLATED_ENV });
  if (models.failure || models.code !== 0) return { state: "unknown" };
  if (!models.stdout.split("\n").some((model) => model.startsWith(`${provider}/`))) return { state: "no" };
  return { state: "yes", billedKey: await billedKey(launch, provider) };
}

/** `auth list` gives a provider's stored login, which wins, and then its variable: "● OpenAI OPENAI_API_KEY". */
async function billedKey(launch: Launch, provider: string): Promise<string | undefined> {
  const { stdout } = await askProgram(launch, { program, args: ["auth", "list", "--pure"], env: ISOLATED_ENV });
  const letters = (name: string): string => name.toLowerCase().replace(/[^a-z0-9]/g, "");
  const rows = [...Bun.stripANSI(stdout).matchAll(/^\S +(.+) (\w+)$/gm)];
  const source = rows.find(([, name = ""]) => letters(name) === letters(provider))?.[2];
  return source && launch.env[source] ? source : undefined;
}

export const opencode: Driver = {
  program,
  seesFiles: true,
  tiers: {
    cheapest: { effort: "low" },
    fast: { effort: "medium" },
    light: { effort: "low" },
    strong: { effort: "high" },
  },
  installCommand: "npm install -g opencode-ai",
  loginCommand: (agent) => commandLine(agent, ["XDG_DATA_HOME"], program, ["auth", "login"]),
  run,
  checkLogin,
  configuredModel,
  tui: async () => (await import("./tui.ts")).opencodeTui,
};

import * as v from "valibot";
import { parseJson } from "../../system/json.ts";
import { commandLine } from "../cli-settings.ts";
import type { Driver, Launch, Login, Outcome, Turn } from "../driver.ts";
import { askProgram, option, runTurn } from "../headless.ts";
import { configuredModel, FIXED_ENV, isolationFlags, isRedirected, program, readConnection } from "./settings.ts";
import { ClaudeTranscript } from "./transcript.ts";

/** The tool list is the guarantee; a permission mode alone is not. */
const ACCESS_FLAGS = {
  read: ["--tools=Read,Grep,Glob", "--permission-mode=dontAsk"],
  write: ["--tools=Read,Grep,Glob,Edit,Write,Bash", "--permission-mode=acceptEdits", "--permission-prompts=none"],
};

const AuthStatus = v.object({ loggedIn: v.boolean() });

async function run(turn: Turn): Promise<Outcome> {
  const args = [
    ...["-p", "--output-format", "stream-json", "--verbose", "--include-partial-messages", "--strict-mcp-config"],
    ...isolationFlags(turn),
    ...ACCESS_FLAGS[turn.access],
    ...option("--model", turn.agent.model),
    ...option("--effort", turn.agent.effort),
    ...option("--resume", turn.resume),
  ];
  return runTurn(turn, { program, args, env: FIXED_ENV }, new ClaudeTranscript(turn));
}

async function checkLogin(launch: Launch): Promise<Login> {
  const { stdout } = await askProgram(launch, { program, args: ["auth", "status"] });
  const status = parseJson(AuthStatus, stdout);
  const env = { ...launch.env, ...readConnection(launch).env };
  // Headless, either key wins over a subscription without a word.
  const billedKey = ["ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY"].find((name) => env[name]);
  if (!status) return { state: "unknown", billedKey };
  return { state: status.loggedIn ? "yes" : "no", billedKey };
}

export const claude: Driver = {
  program,
  lineage: "anthropic",
  seesFiles: true,
  tiers: {
    cheapest: { model: "haiku" },
    fast: { model: "sonnet" },
    light: { model: "haiku" },
    strong: { model: "opus" },
  },
  installCommand: "npm install -g @anthropic-ai/claude-code",
  loginCommand: (agent) => commandLine(agent, ["CLAUDE_CONFIG_DIR"], program, ["auth", "login"]),
  run,
  checkLogin,
  configuredModel,
  isRedirected,
  tui: async () => (await import("./tui.ts")).claudeTui,
};

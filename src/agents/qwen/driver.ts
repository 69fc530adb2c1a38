import { join } from "node:path";
import type { Env } from "../../system/environment.ts";
import { messageOf } from "../../system/errors.ts";
import { makePrivateFolder } from "../../system/files.ts";
import { COMPACTED, lostPack } from "../compaction.ts";
import type { Driver, Outcome, Turn } from "../driver.ts";
import { failure } from "../failure.ts";
import { checkLogin, configuredModel, modelName } from "./login.ts";
import { CUT_OFF, RequestLog } from "./request-log.ts";
import { confiningFlags, writeTurnSettings } from "./turn-settings.ts";

export const qwen: Driver = {
  program: "qwen",
  seesFiles: true,
  tiers: {
    cheapest: { effort: "low" },
    fast: { effort: "medium" },
    light: { effort: "low" },
    strong: { effort: "high" },
  },
  installCommand: "npm install -g @qwen-code/qwen-code",
  loginCommand: () => "qwen",
  checkLogin,
  configuredModel,
  run,
  tui: async () => (await import("./tui.ts")).qwenTui,
};

async function run(turn: Turn): Promise<Outcome> {
  const { runSession } = await import("../acp/session.ts");
  const log = new RequestLog(makePrivateFolder(join(turn.scratch, "requests")));
  const args = ["--acp", ...confiningFlags(turn.agent, turn.access, log.folder)];
  let env: Env;
  try {
    env = writeTurnSettings(turn);
  } catch (error) {
    return { failure: failure("crashed", `Cannot use Qwen Code's system settings: ${messageOf(error)}`) };
  }
  const outcome = await runSession(turn, {
    invocation: { program: "qwen", args, env, terminate: "group" },
    modelName,
    watchRetries: (onRetry) => log.watch(onRetry),
  });
  if (outcome.reply && turn.access === "read" && lostPack(log.sizes, "prompt")) return { failure: COMPACTED };
  return outcome.reply && log.cutOff ? { failure: CUT_OFF } : outcome;
}

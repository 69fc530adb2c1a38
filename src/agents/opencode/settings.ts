import { realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import * as v from "valibot";
import type { Env } from "../../system/environment.ts";
import { parseJson } from "../../system/json.ts";
import { resolvePaths } from "../../system/paths.ts";
import { readSettings } from "../cli-settings.ts";
import type { Launch, Turn } from "../driver.ts";
import { askProgram } from "../headless.ts";
import type { Pane } from "../tui.ts";

export const program = "opencode";
export const AGENT_NAME = "godmode-seat";

export const ISOLATED_ENV = {
  OPENCODE_DISABLE_PROJECT_CONFIG: "1",
  OPENCODE_DISABLE_EXTERNAL_SKILLS: "1",
  OPENCODE_DISABLE_CLAUDE_CODE: "1",
  OPENCODE_DISABLE_AUTOUPDATE: "1",
};

/** OpenCode has no sandbox, and its rules do not see a shell's redirections, so not even a writer gets a shell. */
const READ = { "*": "deny", read: "allow", grep: "allow", glob: "allow" };
const PERMISSIONS = { read: READ, write: { ...READ, edit: "allow" } };
/** After a compaction a reader would answer from a summary of the pack. */
const READER_SETTINGS = { compaction: { auto: false, prune: false } };

const Config = v.looseObject({ model: v.optional(v.string()) });
const State = v.object({ recent: v.array(v.object({ providerID: v.string(), modelID: v.string() })) });

function inlineConfig(env: Env): v.InferOutput<typeof Config> | undefined {
  return parseJson(Config, env.OPENCODE_CONFIG_CONTENT ?? "", Bun.JSONC.parse);
}

export function turnEnv({ env, access }: Turn): Env {
  return confinedEnv(env, PERMISSIONS[access], access === "read" ? READER_SETTINGS : {});
}

export function paneEnv({ env, inbox }: Pane): Env {
  const external_directory = { [join(inbox, "*")]: "allow", [join(realpathSync(inbox), "*")]: "allow" };
  return confinedEnv(env, { ...READ, external_directory }, READER_SETTINGS);
}

function confinedEnv(env: Env, permission: object, settings: object): Env {
  const config = {
    ...inlineConfig(env),
    ...settings,
    agent: { [AGENT_NAME]: { mode: "primary", permission } },
    share: "disabled",
    snapshot: false,
    // Both would run programs that the checkout chooses.
    formatter: false,
    lsp: false,
  };
  // The rules are given twice, since OpenCode falls back to its all-powerful agent if it cannot find ours.
  const rules = JSON.stringify(permission);
  return { ...ISOLATED_ENV, OPENCODE_CONFIG_CONTENT: JSON.stringify(config), OPENCODE_PERMISSION: rules };
}

/** From the files, where possible: starting OpenCode takes seconds. */
export async function configuredModel(launch: Launch): Promise<string | undefined> {
  const { env } = launch;
  const paths = resolvePaths(env);
  const filesIn = (folder?: string): string[] =>
    folder ? [join(folder, "opencode.json"), join(folder, "opencode.jsonc")] : [];
  const userFolder = join(dirname(paths.config), "opencode");
  const weakestFirst = [
    join(userFolder, "config.json"),
    ...filesIn(userFolder),
    ...(env.OPENCODE_CONFIG ? [env.OPENCODE_CONFIG] : []),
    ...filesIn(join(paths.home, ".opencode")),
    ...filesIn(env.OPENCODE_CONFIG_DIR),
  ];
  const configs = weakestFirst.map((path) => readSettings(Config, path));
  const named = [...configs, inlineConfig(env)].findLast((config) => config?.model)?.model;
  if (named && /\{(env|file):/.test(named)) {
    const { stdout } = await askProgram(launch, { program, args: ["debug", "config", "--pure"], env: ISOLATED_ENV });
    return parseJson(Config, stdout)?.model;
  }
  if (named) return named;
  const [recent] = readSettings(State, join(dirname(paths.state), "opencode/model.json"))?.recent ?? [];
  return recent && `${recent.providerID}/${recent.modelID}`;
}

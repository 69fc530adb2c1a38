import { existsSync, readdirSync } from "node:fs";
import { basename, isAbsolute, join } from "node:path";
import * as v from "valibot";
import { knownClis } from "../../agents/roster.ts";
import { splitCommand } from "../../config/keys.ts";
import { GodmodeError } from "../../system/errors.ts";
import type { Machine } from "../../system/machine.ts";
import { expandHome } from "../../system/paths.ts";
import { eloOffers } from "./elo.ts";
import { type Fields, failed, leftBehind, misfit, type Offer, OptionalText, readFields, skipped } from "./offer.ts";

const Buddy = v.looseObject({
  binary: v.pipe(v.string("text"), v.trim()),
  display_name: OptionalText,
  model_config_key: OptionalText,
  search_paths: v.optional(v.array(v.string("text"), "a list")),
});
type Buddy = v.InferOutput<typeof Buddy>;

const SAME_NAME = [
  "timeout",
  "conversational",
  "elo_enabled",
  "forge_auto_accept_score",
  "forge_clear_winner_spread",
  "forge_enable_synthesis",
  "tribunal_rounds",
];

const CONFIG_WITHOUT_EQUIVALENT = {
  forge_timeout: "One timeout holds for every command; give a race its own with --timeout.",
  forge_max_critiques: "Critiques are limited by length, not by number.",
  forge_require_baseline_check: "The baseline is always checked.",
  "forge_starter_strategy forge_fixed_starter": "The best rated agent starts; choose another with --starter.",
  forge_enabled_engines: "AI Buddies never read it. Use --agents, or `godmode agents disable`.",
  context_summary: "Agents are always told about the project; add to that with --context.",
  elo_k_factor: "K is always 32.",
  tribunal_max_buddies: "Choose the debaters with --agents.",
  sandbox: "Each command sets its own access, and no agent works in your folder.",
  debug: "Set GODMODE_DEBUG=1.",
  "use_app_server use_companion": "godmode speaks each CLI's protocol itself.",
};

const BUDDY_WITHOUT_EQUIVALENT = {
  "schema_version id builtin is_local install_hint": "Only a label.",
  "modes features": "Every agent joins every command.",
  "version_cmd adapter_script companion_script": "godmode runs the program itself.",
};

const TIMEOUT_REACH = "It now limits every turn, reviews and races included.";

/** Searched as AI Buddies did: PATH first, then the patterns. */
function searchFor(machine: Machine, program: string, patterns: string[]): string | undefined {
  if (Bun.which(program, { PATH: machine.env.PATH ?? "" })) return undefined;
  return patterns
    .map((pattern) => expandHome(pattern, machine.paths.home))
    .filter((pattern) => isAbsolute(pattern))
    .flatMap((pattern) => (existsSync(pattern) ? [pattern] : matchesOf(pattern)))
    .find((path) => Bun.which(path));
}

function matchesOf(pattern: string): string[] {
  const root = pattern.replace(/[^/]*[*?[].*/, "");
  if (!existsSync(root)) return [];
  const options = { cwd: root, absolute: true, dot: true, onlyFiles: false, followSymlinks: true };
  return [...new Bun.Glob(pattern.slice(root.length)).scanSync(options)].sort();
}

function commandOf(machine: Machine, { binary, search_paths = [] }: Buddy, path: unknown): unknown[] {
  const isOnePath = binary.includes("/") && Bun.which(expandHome(binary, machine.paths.home));
  const [program = "", ...rest] = isOnePath ? [binary] : splitCommand(binary);
  return [path ?? searchFor(machine, program, search_paths) ?? program, ...rest];
}

/** Removes from `config` the settings that are about this buddy. */
function buddyOffers(machine: Machine, file: string, id: string, buddy: Buddy, config: Fields): Offer[] {
  const { binary, display_name, model_config_key, search_paths: _, timeout, ...others } = buddy;
  const take = (key: string): unknown => {
    const value = config[key];
    delete config[key];
    return value;
  };
  const origin = { file, agent: id };
  const modelKey = model_config_key?.endsWith("_model") ? model_config_key : `${id}_model`;
  const [path, model, conversational] = [`${id}_path`, modelKey, `${id}_conversational`].map(take);
  const command = commandOf(machine, buddy, path);
  const known = knownClis().find(
    (cli) => command.length === 1 && (cli === basename(binary) || (cli === id && String(others.builtin) === "true")),
  );
  const value = {
    cli: known ?? "command",
    display: display_name === id ? undefined : display_name,
    model: known && model,
    command: known && command[0] === known ? undefined : command,
    timeout,
    conversational,
  };
  const reason = [
    timeout !== undefined && `Its timeout now limits every turn.`,
    !known && `Set agents.${id}.lineage to its model's family.`,
  ]
    .filter(Boolean)
    .join(" ");
  return [
    { ...origin, change: { kind: "setting", path: ["agents", id], value }, reason: reason || undefined },
    ...(model !== undefined && !known
      ? [
          skipped(
            { ...origin, setting: modelKey },
            "A custom buddy was never told its model. Put it in the agent's command.",
          ),
        ]
      : []),
    ...leftBehind(origin, others, BUDDY_WITHOUT_EQUIVALENT),
  ];
}

async function registeredOffers(machine: Machine, file: string, config: Fields): Promise<Offer[]> {
  const { fields, offers } = await readFields(file);
  if (!fields) return offers;
  const { success, output, issues } = v.safeParse(Buddy, fields);
  if (!success) return [misfit({ file }, issues)];
  try {
    return buddyOffers(machine, file, basename(file, ".json"), output, config);
  } catch (error) {
    if (error instanceof GodmodeError) return [failed({ file, setting: "binary" }, `${error.message} ${error.hint}`)];
    throw error;
  }
}

function configOffers(machine: Machine, file: string, config: Fields): Offer[] {
  const builtIn = knownClis()
    .filter((cli) => ["model", "path", "conversational"].some((key) => `${cli}_${key}` in config))
    .flatMap((cli) => buddyOffers(machine, file, cli, { binary: cli }, config));
  const others = Object.entries(config).flatMap(([setting, value]): Offer[] => {
    if (SAME_NAME.includes(setting)) {
      return [
        {
          file,
          setting,
          change: { kind: "setting", path: [setting], value },
          reason: setting === "timeout" ? TIMEOUT_REACH : undefined,
        },
      ];
    }
    if (/._(model|path|conversational)$/.test(setting))
      return [skipped({ file, setting }, "No buddy of that name could be read.")];
    return leftBehind({ file }, { [setting]: value }, CONFIG_WITHOUT_EQUIVALENT);
  });
  return [...builtIn, ...others];
}

export function buddiesFolder(home: string): string {
  return join(home, ".claudes-ai-buddies");
}

export async function buddiesOffers(machine: Machine): Promise<Offer[]> {
  const folder = buddiesFolder(machine.paths.home);
  const [configFile, registry] = [join(folder, "config.json"), join(folder, "buddies")];
  const { fields: config = {}, offers } = await readFields(configFile);
  const isBroken = offers.some((offer) => "status" in offer && offer.status === "failed");
  const names = existsSync(`${registry}/`) ? readdirSync(registry).filter((name) => /^[^.].*\.json$/.test(name)) : [];
  const registered: Offer[] = [];
  for (const file of names.sort().map((name) => join(registry, name))) {
    // An agent is imported once and whole, so it must not come without its part of the config.
    if (isBroken) registered.push(skipped({ file }, "It waits until config.json can be read."));
    else registered.push(...(await registeredOffers(machine, file, config)));
  }
  return [
    ...offers,
    ...configOffers(machine, configFile, config),
    ...registered,
    ...(await eloOffers(join(folder, "elo.json"))),
  ];
}

import * as v from "valibot";

export const CLI_NAMES = ["claude", "codex", "gemini", "qwen", "opencode", "agy", "acp", "api", "command"] as const;
export type CliName = (typeof CLI_NAMES)[number];

export const LANGUAGES = ["uk", "en", "ar", "ru", "pl", "es", "de", "fr", "it"] as const;
export type Language = (typeof LANGUAGES)[number];

const text = v.pipe(v.string(), v.nonEmpty());
/** Text in which a leading `~` stands for the home folder. */
const path = v.pipe(v.string(), v.metadata({ expandsHome: true }));
const folder = v.pipe(path, v.nonEmpty());
const seconds = v.pipe(v.number(), v.minValue(0), v.maxValue(604_800));
const variable = v.pipe(v.string(), v.regex(/^[A-Za-z_]\w*$/, "the name of an environment variable, such as MY_KEY"));
const agentName = v.pipe(
  v.string(),
  v.regex(/^[A-Za-z0-9][\w.-]{0,63}$/, "a name of up to 64 letters, digits, dots, dashes and underscores"),
);
const url = v.pipe(
  v.string(),
  v.check((value) => /^https?:\/\//i.test(value) && URL.canParse(value), "a URL that starts with http:// or https://"),
);
const count = v.pipe(v.number(), v.integer(), v.minValue(1));
/** A model's name, or a model and an effort. */
const tier = v.optional(v.union([text, v.strictObject({ model: v.optional(text), effort: v.optional(text) })]));

export const AgentSettings = v.strictObject({
  cli: v.picklist(CLI_NAMES),
  /** A label for `agents list`. */
  display: v.optional(text),
  model: v.optional(text),
  effort: v.optional(text),
  /** What a judge of each tier runs on, in place of the CLI's usual choice. */
  tiers: v.optional(v.strictObject({ cheapest: tier, fast: tier, light: tier, strong: tier })),
  lineage: v.optional(text),
  /** For `acp` and `command`, the program and its arguments; for a known CLI, where its program is. */
  command: v.optional(v.pipe(v.array(path), v.nonEmpty())),
  env: v.optional(v.record(variable, path)),
  base_url: v.optional(url),
  api_key_env: v.optional(variable),
  timeout: v.optional(seconds),
  /** In bytes, for a model whose context is smaller than the usual pack. */
  pack_limit: v.optional(count),
  /** Lower is seated first; 100 if unset. */
  priority: v.optional(v.number()),
  disabled: v.optional(v.boolean()),
  conversational: v.optional(v.boolean()),
  transport: v.optional(v.picklist(["headless", "tmux"])),
});
export type AgentSettings = v.InferOutput<typeof AgentSettings>;

/** Written by `work dismiss --share`. */
const SharedDismissal = v.strictObject({
  id: text,
  severity: v.picklist(["critical", "high", "medium", "low"]),
  file_path: text,
  statements: v.array(v.strictObject({ claim: v.string(), quote: v.nullable(v.string()) })),
  fingerprint: v.optional(text),
  reason: text,
});

const policy = {
  lineages: v.optional(v.union([v.literal("auto"), count])),
  timeout: v.optional(seconds),
  /** gitignore-style patterns of files that reviewers are not shown. */
  exclude: v.optional(v.array(text)),
  /** The shell command that the gate runs; false waives it. */
  test: v.optional(v.union([v.literal(false), text])),
  dismissals: v.optional(v.array(SharedDismissal)),
  /** A starter with this many points needs no challengers. */
  forge_auto_accept_score: v.optional(v.pipe(v.number(), v.minValue(0))),
  /** A lead of no more than this is a close race. */
  forge_clear_winner_spread: v.optional(v.pipe(v.number(), v.minValue(0))),
  forge_enable_synthesis: v.optional(v.boolean()),
  elo_enabled: v.optional(v.boolean()),
  tribunal_rounds: v.optional(v.pipe(count, v.maxValue(10))),
  cross_examine: v.optional(v.boolean()),
  /** Of the jury's report. */
  language: v.optional(v.picklist(LANGUAGES)),
};

/** Policy only: a repository must not be able to name a program, an environment or a URL. */
export const ProjectConfig = v.strictObject(policy);
export type ProjectConfig = v.InferOutput<typeof ProjectConfig>;

export const UserConfig = v.strictObject({
  ...policy,
  agents: v.optional(v.record(agentName, AgentSettings)),
  /** For every agent that does not set its own. */
  transport: AgentSettings.entries.transport,
  /** What a reviewer in tmux does once the guard has refused it something. */
  on_refused: v.optional(v.picklist(["continue", "wait"])),
  /** `ask` continues the last conversation by default. */
  conversational: v.optional(v.boolean()),
  /** It runs code that models wrote, so a project cannot turn it on. */
  prove: v.optional(v.boolean()),
  /** Folders of Markdown notes about a project. `{project}` stands for the project's folder name. */
  memory_dirs: v.optional(v.array(folder)),
  journal_dirs: v.optional(v.array(folder)),
  /** Beginnings of commands, by whole words, that the guard allows besides its own. */
  allow_commands: v.optional(v.array(text)),
});
export type UserConfig = v.InferOutput<typeof UserConfig>;

type WithoutDefault = "test" | "language";

/** The user's settings under the project's, with every default filled in. */
export type Config = Required<Omit<UserConfig, WithoutDefault>> & Pick<UserConfig, WithoutDefault>;

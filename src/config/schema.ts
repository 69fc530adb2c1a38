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

/** An optional key, with the words that the reference gives it. */
function setting<Schema extends v.GenericSchema>(
  schema: Schema,
  meaning: string,
): v.OptionalSchema<Schema, undefined> & { meaning: string } {
  return Object.assign(v.optional(schema), { meaning });
}

const transport = v.picklist(["headless", "tmux"]);
const points = v.pipe(v.number(), v.minValue(0));

export const AgentSettings = v.strictObject({
  cli: Object.assign(v.picklist(CLI_NAMES), {
    meaning:
      "A known CLI, `api` (OpenAI-compatible), `acp` (Agent Client Protocol) or `command` (prompt on stdin, reply on stdout)",
  }),
  display: setting(text, "A label for `agents list`"),
  model: setting(text, "As the CLI names it; `api` needs one"),
  effort: setting(text, "The reasoning effort, as the CLI names it"),
  tiers: setting(
    v.strictObject({ cheapest: tier, fast: tier, light: tier, strong: tier }),
    "What a judge of each tier (`cheapest`, `fast`, `light`, `strong`) runs on: a model, or `model` and `effort`",
  ),
  lineage: setting(text, "The model's family, when its name does not tell"),
  command: setting(
    v.pipe(v.array(path), v.nonEmpty()),
    "The program and its arguments; for a known CLI, where its program is. A relative path is refused, because agents start in the code under review",
  ),
  env: setting(v.record(variable, path), "Variables for the agent's program"),
  base_url: setting(url, "For `api`: the endpoint"),
  api_key_env: setting(variable, "For `api`: the variable that holds the key"),
  timeout: setting(seconds, "Seconds for this agent's turns"),
  pack_limit: setting(count, "The largest pack in bytes, for a model with a small context"),
  priority: setting(v.number(), "Lower is seated first; 100 if unset"),
  disabled: setting(v.boolean(), "Leaves the agent out"),
  conversational: setting(v.boolean(), "Overrides the general setting"),
  transport: setting(transport, "Overrides the general setting"),
});
export type AgentSettings = v.InferOutput<typeof AgentSettings>;

const SharedDismissal = v.strictObject({
  id: text,
  severity: v.picklist(["critical", "high", "medium", "low"]),
  file_path: text,
  statements: v.array(v.strictObject({ claim: v.string(), quote: v.nullable(v.string()) })),
  fingerprint: v.optional(text),
  reason: text,
});

const policy = {
  lineages: setting(
    v.union([v.literal("auto"), count]),
    "How many lineages must pass. `auto` is three, or as many as you have besides the author's",
  ),
  timeout: setting(seconds, "Seconds for each turn, and for the gate's tests; 0 for no limit"),
  exclude: setting(v.array(text), "gitignore-style patterns of files that reviewers are not shown"),
  test: setting(
    v.union([v.literal(false), text]),
    "The shell command that runs the tests; `false` waives them at the gate",
  ),
  dismissals: setting(v.array(SharedDismissal), "Written by `work dismiss --share`"),
  cross_examine: setting(v.boolean(), "Every review cross-examines its lone blockers"),
  language: setting(v.picklist(LANGUAGES), "The language of the jury's report"),
  forge_auto_accept_score: setting(points, "A starter with this many points needs no challengers"),
  forge_clear_winner_spread: setting(points, "A lead of no more than this is a close race"),
  forge_enable_synthesis: setting(v.boolean(), "A close race ends with a critique and a refinement"),
  elo_enabled: setting(v.boolean(), "Races are recorded and rated"),
  tribunal_rounds: setting(
    v.pipe(v.number(), v.integer(), v.minValue(1), v.maxValue(10)),
    "Rounds of a tribunal whose mode does not fix them",
  ),
};

/** Policy only: a repository must not be able to name a program, an environment or a URL. */
export const ProjectConfig = v.strictObject(policy);
export type ProjectConfig = v.InferOutput<typeof ProjectConfig>;

export const UserConfig = v.strictObject({
  ...policy,
  agents: setting(v.record(agentName, AgentSettings), "Agents by name"),
  transport: setting(transport, "How agents that read are run"),
  on_refused: setting(
    v.picklist(["continue", "wait"]),
    "What a reviewer in tmux does once the guard has refused it something",
  ),
  allow_commands: setting(
    v.array(text),
    "Beginnings of commands, by whole words, that the guard allows besides its own",
  ),
  conversational: setting(v.boolean(), "`ask` continues the last conversation by default"),
  prove: setting(v.boolean(), "Every review has tests written for its blockers. This runs code that models wrote"),
  memory_dirs: setting(
    v.array(folder),
    "Folders of Markdown notes, in place of Claude Code's memory; `{project}` stands for the project's folder name",
  ),
  journal_dirs: setting(v.array(folder), "Folders of Markdown journals; `{project}` works here too"),
});
export type UserConfig = v.InferOutput<typeof UserConfig>;

type WithoutDefault = "test" | "language";

/** The user's settings under the project's, with every default filled in. */
export type Config = Required<Omit<UserConfig, WithoutDefault>> & Pick<UserConfig, WithoutDefault>;

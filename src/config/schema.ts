import * as v from "valibot";

export const CLI_NAMES = ["claude", "codex", "gemini", "qwen", "opencode", "agy", "acp", "api", "command"] as const;
export type CliName = (typeof CLI_NAMES)[number];

export const LANGUAGES = ["uk", "en", "ar", "ru", "pl", "es", "de", "fr", "it"] as const;
export type Language = (typeof LANGUAGES)[number];

// Each kind of value reads what people type for it, such as "600", "True" and "Codex". Its title says what fits there.
const text = v.pipe(v.string(), v.nonEmpty(), v.title("text in double quotes"));
const word = v.pipe(v.string(), v.trim(), v.toLowerCase());
/** Text in which a leading `~` stands for the home folder. */
const path = v.pipe(v.string(), v.metadata({ expandsHome: true }), v.title("text in double quotes"));
const folder = v.pipe(path, v.nonEmpty());
const FULL_PATH = "a path that starts with / or ~/";
const absolutePath = v.pipe(path, v.regex(/^(\/|(~|\$HOME|\$\{HOME\})(\/|$))/, FULL_PATH), v.title(FULL_PATH));
const boolean = v.pipe(
  v.union([v.boolean(), word]),
  v.parseBoolean({ truthy: [true, "true"], falsy: [false, "false"] }),
  v.title("true or false"),
);
export const number = v.pipe(v.union([v.number(), v.pipe(word, v.decimal(), v.toNumber())]), v.title("a number"));
const points = v.pipe(number, v.minValue(0), v.title("a number from 0"));
const seconds = v.pipe(points, v.maxValue(604_800), v.title("a number from 0 to 604800"));
const count = v.pipe(number, v.integer(), v.minValue(1), v.title("a whole number from 1"));
const variable = matching(/^[A-Za-z_]\w*$/, "the name of an environment variable, such as MY_KEY");
const agentName = matching(
  /^[A-Za-z0-9][\w.-]{0,63}$/,
  "a name of up to 64 letters, digits, dots, dashes and underscores",
);
const url = v.pipe(matching(/^https?:\/\//i, "a URL that starts with http:// or https://"), v.url());
const time = v.pipe(v.string(), v.isoTimestamp(), v.title("a time such as 2030-01-31T18:00:00Z"));
/** A model's name, or a model and an effort. */
const tier = v.optional(
  v.pipe(
    v.union([text, v.strictObject({ model: v.optional(text), effort: v.optional(text) })]),
    v.title("text in double quotes or an object in braces"),
  ),
);
const transport = choice(["headless", "tmux"]);

function matching(pattern: RegExp, title: string): v.GenericSchema<string> {
  return v.pipe(v.string(), v.regex(pattern, title), v.title(title));
}

function choice<const Choice extends string>(choices: readonly Choice[]): v.GenericSchema<string, Choice> {
  const title = choices
    .map((each) => `"${each}"`)
    .join(", ")
    .replace(/, (?=[^,]*$)/, choices.length > 2 ? ", or " : " or ");
  return v.pipe(word, v.picklist(choices), v.metadata({ choices }), v.title(title));
}

type Value<Output> = v.GenericSchema<unknown, Output>;

/** An optional key, with the words that the reference gives it, and its default if it has one. */
function setting<Output>(schema: Value<Output>, meaning: string): v.OptionalSchema<Value<Output>, undefined>;
function setting<Output>(
  schema: Value<Output>,
  meaning: string,
  fallback: NoInfer<Output>,
): v.OptionalSchema<Value<Output>, NonNullable<unknown>>;
function setting(schema: Value<unknown>, meaning: string, fallback?: unknown): v.GenericSchema {
  return v.optional(v.pipe(schema, v.description(meaning)), fallback);
}

export const AgentSettings = v.strictObject({
  cli: v.pipe(
    choice(CLI_NAMES),
    v.description(
      "A known CLI, `api` (OpenAI-compatible), `acp` (Agent Client Protocol) or `command` (prompt on stdin, reply on stdout)",
    ),
  ),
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
  priority: setting(number, "Lower is seated first; 100 if unset"),
  disabled: setting(boolean, "Leaves the agent out"),
  disabled_until: setting(time, "Leaves the agent out until then; written by `agents disable --until`"),
  conversational: setting(boolean, "Overrides the general setting"),
  transport: setting(transport, "Overrides the general setting"),
});
export type AgentSettings = v.InferOutput<typeof AgentSettings>;

const SharedDismissal = v.strictObject({
  id: text,
  severity: choice(["critical", "high", "medium", "low"]),
  file_path: text,
  statements: v.array(v.strictObject({ claim: v.string(), quote: v.nullable(v.string()) })),
  fingerprint: v.optional(text),
  reason: text,
});

const policy = {
  lineages: setting(
    v.pipe(v.union([choice(["auto"]), count]), v.title('"auto" or a whole number from 1')),
    "How many lineages must pass. `auto` is three, or as many as you have besides the author's",
    "auto",
  ),
  base: setting(text, "The branch that work is measured against, in place of the default branch"),
  budget: setting(
    count,
    "The most input tokens that a review, a vote or the reviews of a race may send without asking",
    2_000_000,
  ),
  timeout: setting(seconds, "Seconds for each turn, and for the gate's tests; 0 for no limit", 600),
  exclude: setting(v.array(text), "gitignore-style patterns of files that reviewers are not shown", []),
  test: setting(
    v.pipe(v.union([v.pipe(boolean, v.literal(false)), text]), v.title("false or text in double quotes")),
    "The shell command that runs the tests; `false` waives them at the gate",
  ),
  dismissals: setting(v.array(SharedDismissal), "Written by `work dismiss --share`", []),
  carry: setting(boolean, "A pass still counts after the base has moved, as in a rebase", true),
  cross_examine: setting(boolean, "Every review cross-examines its lone blockers", false),
  language: setting(choice(LANGUAGES), "The language of the jury's report"),
  forge_auto_accept_score: setting(points, "A starter with this many points needs no challengers", 88),
  forge_clear_winner_spread: setting(points, "A lead of no more than this is a close race", 8),
  forge_enable_synthesis: setting(boolean, "A close race ends with a critique and a refinement", true),
  elo_enabled: setting(boolean, "Races are recorded and rated", true),
  tribunal_rounds: setting(
    v.pipe(count, v.maxValue(10), v.title("a whole number from 1 to 10")),
    "Rounds of a tribunal whose mode does not fix them",
    2,
  ),
};

/** Policy only: a repository must not be able to name a program, an environment or a URL. */
export const ProjectConfig = v.partial(v.strictObject(policy));
export type ProjectConfig = v.InferOutput<typeof ProjectConfig>;

/** The user's settings under the project's, with every default filled in. */
export const Config = v.strictObject({
  ...policy,
  agents: setting(v.record(agentName, AgentSettings), "Agents by name", {}),
  self_review: setting(
    boolean,
    "Every review lets the author's lineage count, and is marked, as with `--self-review`",
    false,
  ),
  transport: setting(transport, "How agents that read are run", "headless"),
  on_refused: setting(
    choice(["continue", "wait"]),
    "What a reviewer in tmux does once the guard has refused it something",
    "continue",
  ),
  allow_commands: setting(
    v.array(text),
    "Beginnings of commands, by whole words, that the guard allows besides its own",
    [],
  ),
  conversational: setting(boolean, "`ask` continues the last conversation by default", false),
  prove: setting(boolean, "Every review has tests written for its blockers, and runs them in the sandbox", false),
  sandbox: setting(
    v.strictObject({
      read: setting(v.array(absolutePath), "Paths that it may read; those in the project are copied in"),
      write: setting(v.array(absolutePath), "Paths outside the project that it may change"),
      env: setting(v.array(variable), "Variables that it gets"),
      network: setting(boolean, "Gives it your network, and the servers on your machine"),
    }),
    "What code that models wrote may reach, besides its copy and your toolchains: `read`, `write`, `env` and `network`",
    {},
  ),
  memory_dirs: setting(
    v.array(folder),
    "Folders of Markdown notes, in place of Claude Code's memory; `{project}` stands for the project's folder name",
    [],
  ),
  journal_dirs: setting(v.array(folder), "Folders of Markdown journals; `{project}` works here too", []),
});
export type Config = v.InferOutput<typeof Config>;

export const UserConfig = v.partial(Config);
export type UserConfig = v.InferOutput<typeof UserConfig>;

import { basename } from "node:path";
import { identify, isInstalled, knownClis, programOf, toAgent } from "../../agents/roster.ts";
import { editConfig, userFile } from "../../config/edit.ts";
import { splitCommand, valueAt } from "../../config/keys.ts";
import { loadUserConfig } from "../../config/load.ts";
import { AgentSettings, CLI_NAMES } from "../../config/schema.ts";
import { coerce } from "../../config/shape.ts";
import { renderAdded } from "../../report/agents.ts";
import { Exit, GodmodeError } from "../../system/errors.ts";
import { typedPath } from "../../system/files.ts";
import type { Machine } from "../../system/machine.ts";
import { command } from "../command.ts";

const refuse = (message: string, hint: string): GodmodeError => new GodmodeError("agent.invalid", message, hint);

function parseVariables(pairs: string[]): Record<string, string> | undefined {
  if (pairs.length === 0) return undefined;
  if (pairs.some((pair) => !pair.includes("=")))
    throw refuse("An --env has no value.", "Write it as --env NAME=VALUE.");
  return Object.fromEntries(pairs.map((pair) => [pair.slice(0, pair.indexOf("=")), pair.slice(pair.indexOf("=") + 1)]));
}

function parseCommand(machine: Machine, line: string): string[] {
  const isOnePath = line.includes("/") && Bun.which(typedPath(machine, line)) !== null;
  const [program = "", ...rest] = isOnePath ? [line] : splitCommand(line);
  return [/^[^~$].*\//.test(program) ? typedPath(machine, program) : program, ...rest];
}

function checkModes(modes: string): void {
  const unknown = modes.split(",").find((mode) => !/^\s*(exec|review)\s*$/i.test(mode));
  if (unknown !== undefined)
    throw refuse(`"${unknown}" is not a mode.`, "Use exec or exec,review, or leave --modes out.");
}

export default command({
  examples: [
    "godmode agents add kimi --cli opencode --model moonshotai/kimi-k2.6",
    "godmode agents add cdx-2 --cli codex --env CODEX_HOME=~/.codex-2",
    "godmode agents add local --cli api --base-url http://localhost:11434/v1 --model qwen3-coder",
    'godmode agents add mine --command "my-agent --quiet" --lineage mistral',
  ],
  args: {
    name: { type: "positional", required: false, description: "What to call the agent" },
    cli: { type: "string", description: `How it is reached: ${CLI_NAMES.join(", ")}` },
    model: { type: "string", description: "The model, as the CLI or API names it" },
    effort: { type: "string", description: "Reasoning effort, as the CLI names it" },
    lineage: { type: "string", description: "The model's family, if its name does not tell" },
    "base-url": { type: "string", valueHint: "URL", description: "An OpenAI-compatible endpoint" },
    "api-key-env": { type: "string", valueHint: "VARIABLE", description: "The variable that holds the endpoint's key" },
    priority: { type: "string", valueHint: "N", description: "Lower is seated first (default 100)" },
    timeout: { type: "string", valueHint: "SECONDS", description: "Seconds for each turn; 0 for no limit" },
    env: {
      type: "string",
      valueHint: "NAME=VALUE",
      multiple: true,
      description: "A variable for the agent's program; may be repeated",
    },
    command: { type: "string", description: "The program and its arguments" },
    display: { type: "string", valueHint: "TEXT", description: "A label for `agents list`" },
    id: { type: "string", description: "Same as NAME" },
    binary: { type: "string", description: "Same as --command" },
    modes: { type: "string", description: "exec or exec,review; either way, an agent joins every command" },
  },
  async run({ app, args }) {
    const name = args.name ?? args.id;
    if (!name) throw refuse("The agent has no name.", "Give one, as in `godmode agents add NAME --cli codex`.");
    if (args.id && args.id !== name) throw refuse("NAME and --id differ.", "Give only one of them.");
    if (args.command && args.binary) throw refuse("--command and --binary are the same setting.", "Give only one.");
    if (args.modes) checkModes(args.modes);
    const line = args.command ?? args.binary;
    const argv = line === undefined ? undefined : parseCommand(app, line);
    const known = knownClis().find((cli) =>
      argv ? argv.length === 1 && cli === basename(argv[0] ?? "") : cli === name,
    );
    const cli = args.cli ?? known ?? (argv && "command") ?? (args["base-url"] && "api");
    if (!cli) throw refuse(`Nothing says how to reach ${name}.`, `Add --cli with one of ${CLI_NAMES.join(", ")}.`);
    if (cli === "api" && !(args["base-url"] && args.model)) {
      throw refuse("An api agent needs an endpoint and a model.", "Give both --base-url and --model.");
    }
    if ((cli === "command" || cli === "acp") && !argv) {
      throw refuse(`--cli ${cli} needs a program to run.`, 'Add --command "PROGRAM ARGUMENTS".');
    }

    const { display, model, effort, lineage, priority, timeout } = args;
    const value = coerce(AgentSettings, {
      cli,
      display,
      model,
      effort,
      lineage,
      priority,
      timeout,
      command: argv,
      base_url: args["base-url"],
      api_key_env: args["api-key-env"],
      env: parseVariables([args.env ?? []].flat()),
    });
    // A broken config is reported before anything is added to it.
    await loadUserConfig(app.paths);
    await editConfig(app, userFile(app.paths), (settings) => {
      // Names become file names, which some systems compare without case.
      const twin = Object.keys(valueAt(settings, ["agents"]) ?? {}).find(
        (old) => old.toLowerCase() === name.toLowerCase(),
      );
      if (!twin) return { path: ["agents", name], value };
      const hint = `Change it with \`godmode config set agents.${twin}.KEY VALUE\`, or remove it first.`;
      throw new GodmodeError("agent.exists", `There is already an agent named ${twin}.`, hint);
    });

    const saved = (await loadUserConfig(app.paths)).agents?.[name] as AgentSettings;
    const agent = await identify(app, toAgent(name, saved));
    const installed = isInstalled(app, agent);
    return {
      exit: Exit.yes,
      json: { name, cli: agent.cli, model: agent.model ?? null, lineage: agent.lineage, installed },
      text: renderAdded(agent, installed ? undefined : programOf(agent), app.style),
    };
  },
});

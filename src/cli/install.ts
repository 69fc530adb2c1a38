import { loadWorkingConfig } from "../config/load.ts";
import { ENTRY_KINDS, reviewerVariables } from "../hosts/entries.ts";
import { foundHosts, namedHosts } from "../hosts/hosts.ts";
import { install } from "../hosts/install.ts";
import { register } from "../hosts/register.ts";
import { installJson, renderInstall } from "../report/install.ts";
import { Exit } from "../system/errors.ts";
import { command } from "./command.ts";
import { ownCommand } from "./detach.ts";
import { placesOf, SCOPE_FLAGS, skillTargetsOf } from "./skill-targets.ts";

export default command({
  examples: [
    "godmode install",
    "godmode install claude gemini --project",
    "godmode install claude --hooks",
    "godmode install all --mcp --dry-run",
  ],
  args: {
    hosts: {
      type: "positional",
      required: false,
      description: "claude, qwen, gemini, codex, opencode, agy or all; those found by default",
    },
    hooks: { type: "boolean", description: "In place of skills, a review at each stop; in this project by default" },
    mcp: { type: "boolean", description: "In place of skills, the MCP server" },
    ...SCOPE_FLAGS,
  },
  variadic: true,
  async run({ app, args, words }) {
    const hosts = words.length > 0 ? namedHosts(words) : foundHosts(app);
    const kinds = ENTRY_KINDS.filter((kind) => args[kind]);
    const targets = await skillTargetsOf(app, kinds.length > 0 ? [] : hosts, args);
    const places = await placesOf(app, hosts, kinds, args);
    const dryRun = Boolean(args["dry-run"]);
    const config = await loadWorkingConfig(app.paths);
    // The plain name outlives an upgrade, and works for teammates.
    const program = Bun.which("godmode", { PATH: app.env.PATH ?? "" }) ? ["godmode"] : ownCommand();
    const plans = install(app, config, targets, dryRun);
    const entries = register(app, places, { program, variables: reviewerVariables(config, app.env) }, dryRun);
    const isUseless = entries.length > 0 && entries.every(({ file }) => !file);
    return {
      exit: isUseless || [...plans, ...entries].some(({ failure }) => failure) ? Exit.usage : Exit.yes,
      json: installJson(plans, entries, dryRun),
      text: renderInstall(plans, entries, dryRun, app.style),
    };
  },
});

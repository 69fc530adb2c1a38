import { ENTRY_KINDS } from "../hosts/entries.ts";
import { HOSTS, namedHosts } from "../hosts/hosts.ts";
import { uninstall } from "../hosts/install.ts";
import { unregister } from "../hosts/register.ts";
import { installJson, renderUninstall } from "../report/install.ts";
import { Exit } from "../system/errors.ts";
import { command } from "./command.ts";
import { placesOf, projectRoot, SCOPE_FLAGS, skillTargetsOf } from "./skill-targets.ts";

export default command({
  examples: ["godmode uninstall", "godmode uninstall gemini --project", "godmode uninstall --hooks"],
  args: {
    hosts: {
      type: "positional",
      required: false,
      description: "claude, qwen, gemini, codex, opencode, agy; all by default",
    },
    hooks: { type: "boolean", description: "Only the stop hook; this project's by default" },
    mcp: { type: "boolean", description: "Only the MCP server" },
    ...SCOPE_FLAGS,
  },
  variadic: true,
  async run({ app, args, words }) {
    const hosts = words.length > 0 ? namedHosts(words) : HOSTS;
    const named = ENTRY_KINDS.filter((kind) => args[kind]);
    const isAll = named.length === 0;
    const targets = await skillTargetsOf(app, isAll ? hosts : [], args);
    // With no flag at all, it undoes every install that had no --project: the user's entries, and this project's hook.
    const hasOwnHook = isAll && !args.global && !args.project && (await projectRoot(app));
    const places = [
      ...(await placesOf(app, hosts, isAll ? ENTRY_KINDS : named, {
        ...args,
        global: isAll ? !args.project : args.global,
      })),
      ...(hasOwnHook ? await placesOf(app, hosts, ["hooks"], args) : []),
    ];
    const dryRun = Boolean(args["dry-run"]);
    const plans = uninstall(targets, dryRun);
    const entries = unregister(app, places, dryRun).filter(({ action, failure }) => action !== "none" || failure);
    const inProject = places.every(({ project }) => project);
    return {
      exit: [...plans, ...entries].some(({ failure }) => failure) ? Exit.usage : Exit.yes,
      json: installJson(plans, entries, dryRun),
      text: renderUninstall(plans, entries, { dryRun, inProject, kinds: named }, app.style),
    };
  },
});

import { loadWorkingConfig } from "../config/load.ts";
import { foundHosts, namedHosts } from "../hosts/hosts.ts";
import { install } from "../hosts/install.ts";
import { plansJson, renderInstall } from "../report/install.ts";
import { Exit } from "../system/errors.ts";
import { command } from "./command.ts";
import { SCOPE_FLAGS, skillTargetsOf } from "./skill-targets.ts";

export default command({
  examples: ["godmode install", "godmode install claude gemini --project", "godmode install all --dry-run"],
  args: {
    hosts: {
      type: "positional",
      required: false,
      description: "claude, qwen, gemini, codex, opencode or all; those found by default",
    },
    ...SCOPE_FLAGS,
  },
  variadic: true,
  async run({ app, args, words }) {
    const targets = await skillTargetsOf(app, words.length > 0 ? namedHosts(words) : foundHosts(app), args);
    const dryRun = Boolean(args["dry-run"]);
    const plans = install(app, await loadWorkingConfig(app.paths), targets, dryRun);
    return {
      exit: plans.some(({ failure }) => failure) ? Exit.usage : Exit.yes,
      json: plansJson(plans, dryRun),
      text: renderInstall(plans, dryRun, app.style),
    };
  },
});

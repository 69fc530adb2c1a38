import { HOSTS, namedHosts } from "../hosts/hosts.ts";
import { uninstall } from "../hosts/install.ts";
import { plansJson, renderUninstall } from "../report/install.ts";
import { Exit } from "../system/errors.ts";
import { command } from "./command.ts";
import { SCOPE_FLAGS, skillTargetsOf } from "./skill-targets.ts";

export default command({
  examples: ["godmode uninstall", "godmode uninstall gemini --project"],
  args: {
    hosts: {
      type: "positional",
      required: false,
      description: "claude, qwen, gemini, codex, opencode; all by default",
    },
    ...SCOPE_FLAGS,
  },
  variadic: true,
  async run({ app, args, words }) {
    const dryRun = Boolean(args["dry-run"]);
    const plans = uninstall(await skillTargetsOf(app, words.length > 0 ? namedHosts(words) : HOSTS, args), dryRun);
    return {
      exit: plans.some(({ failure }) => failure) ? Exit.usage : Exit.yes,
      json: plansJson(plans, dryRun),
      text: renderUninstall(plans, dryRun, app.style),
    };
  },
});

import { loadUserConfig } from "../config/load.ts";
import { judgeCommand } from "../guard/guard.ts";
import { findRepo } from "../repo/open.ts";
import { plain } from "../report/text.ts";
import { Exit } from "../system/errors.ts";
import { command } from "./command.ts";

export default command({
  examples: ["godmode guard 'git log --oneline | head'", "godmode guard 'sort -o list.txt list.txt'"],
  args: { command: { type: "positional", required: true, description: "A shell command, in quotes. It is never run" } },
  async run({ app, args }) {
    const [repo, config] = await Promise.all([findRepo(app), loadUserConfig(app.paths)]);
    const scope = { root: repo?.root ?? app.cwd, cwd: app.cwd, allow: config.allow_commands ?? [] };
    const { allowed, reason } = judgeCommand(args.command, scope);
    const verdict = allowed ? app.style.paint("green", "Allowed.") : app.style.paint("red", "Refused.");
    return {
      exit: allowed ? Exit.yes : Exit.no,
      json: { command: args.command, allowed, reason },
      text: `${verdict} ${plain(reason)}`,
    };
  },
});

import { PROJECT_CONFIG_PATH } from "../../config/load.ts";
import { clip, hang, oneLine } from "../../report/text.ts";
import { otherStatements } from "../../review/issues/issue.ts";
import { openDatabase } from "../../store/database.ts";
import { Exit } from "../../system/errors.ts";
import { dismiss } from "../../work/dismiss.ts";
import { command } from "../command.ts";
import { requireReason } from "./reason.ts";

const SHARED = `Written to ${PROJECT_CONFIG_PATH}. It holds for everyone once that is on the base branch.`;

export default command({
  examples: [
    'godmode work dismiss 63803f --reason "The caller has checked the length"',
    'godmode work dismiss lib/auth.so --reason "Built from the tagged source"',
  ],
  args: {
    id: {
      type: "positional",
      required: true,
      description: "The issue, as in the report, or the path of an unseen file",
    },
    reason: {
      type: "string",
      valueHint: "TEXT",
      description: "Why; shown to later reviewers, in the gate and in the receipt",
    },
    share: { type: "boolean", description: "Also write it to the project's config" },
    undo: { type: "boolean", description: "Take your dismissal back; with --share, from the project's config too" },
  },
  async run({ app, args }) {
    const reason = args.undo
      ? null
      : await requireReason(args.reason, `godmode work dismiss ${args.id} --reason "why"`);
    const shared = Boolean(args.share);
    const issue = await dismiss(app, openDatabase(app.paths), args.id, reason, shared);
    const { id, claim, severity, file_path } = issue;
    const lines = [
      `${reason ? "Dismissed" : "Reopened"} ${id}: ${clip(oneLine(claim), 300)}`,
      ...otherStatements(issue).claims.map((other) => `Also: ${clip(oneLine(other), 300)}`),
      ...(shared ? [reason ? SHARED : `Removed from ${PROJECT_CONFIG_PATH}.`] : []),
    ];
    return {
      exit: Exit.yes,
      json: { id, status: reason ? "dismissed" : "open", severity, file_path, claim, reason, shared },
      text: lines.map((line) => hang("", line, app.style)).join("\n"),
    };
  },
});

import { startRun } from "../../panel/run.ts";
import { packText } from "../../report/pack.ts";
import { Exit } from "../../system/errors.ts";
import { writePack } from "../../work/folder.ts";
import { copyRunFiles, prepareOutFolder } from "../../work/out-folder.ts";
import { prepareRound } from "../../work/prepare.ts";
import { CONTEXT_FLAGS, recordedCommand } from "../asking.ts";
import { PACK_FLAGS, reviewRequest } from "./review-flags.ts";

export default recordedCommand({
  kind: "work pack",
  examples: ["godmode work pack", "godmode work pack staged --out /tmp/pack"],
  variadic: true,
  args: { ...PACK_FLAGS, ...CONTEXT_FLAGS },
  async run({ app, args, words, context }) {
    const prepared = await prepareRound(app, context.db, await reviewRequest(args, words, context), false);
    const out = args.out && (await prepareOutFolder(app, args.out));
    const run = await startRun(context, {
      config: prepared.reviewed.config,
      repo: prepared.reviewed.repo.id,
      title: prepared.taskId,
    });
    const meta = writePack(run.dir, prepared);
    if (out) copyRunFiles(run.dir, out);
    const dir = out || run.dir;
    const shown = { ...meta, pack: `${dir}/pack.xml` };
    return {
      exit: Exit.yes,
      json: { run: run.id, dir, ...shown },
      text: packText(shown, prepared.reviewed.notes, app.style),
    };
  },
});

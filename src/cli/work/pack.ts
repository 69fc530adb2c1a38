import { packText } from "../../report/pack.ts";
import { Exit } from "../../system/errors.ts";
import { prepareBrief } from "../../work/brief.ts";
import { writePack } from "../../work/folder.ts";
import { copyRunFiles, prepareOutFolder } from "../../work/out-folder.ts";
import { CONTEXT_FLAGS, recordedCommand } from "../asking.ts";
import { PACK_FLAGS, reviewRequest } from "./review-flags.ts";

export default recordedCommand({
  kind: "work pack",
  examples: ["godmode work pack", "godmode work pack staged --out /tmp/pack"],
  variadic: true,
  args: { ...PACK_FLAGS, ...CONTEXT_FLAGS },
  async run({ app, args, words, session }) {
    const brief = await prepareBrief(app, session.db, await reviewRequest(args, words, session.context), false);
    const out = args.out && (await prepareOutFolder(app, args.out));
    const run = await session.beginRun({ repo: brief.subject.repo.id, title: brief.taskId });
    const meta = writePack(run.dir, brief);
    if (out) copyRunFiles(run.dir, out);
    const dir = out || run.dir;
    const shown = { ...meta, pack: `${dir}/pack.xml` };
    return {
      exit: Exit.yes,
      json: { run: run.id, dir, ...shown },
      text: packText(shown, brief.subject.notes, app.style),
    };
  },
});

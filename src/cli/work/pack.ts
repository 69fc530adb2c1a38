import { runPack } from "../../commands/review.ts";
import { packText } from "../../report/pack.ts";
import { Exit } from "../../system/errors.ts";
import { ASKING_FLAGS, CONTEXT_FLAGS, recordedCommand } from "../asking.ts";
import { PACK_FLAGS, PANEL_FLAGS, panelRequest, reviewRequest } from "./review-flags.ts";

export default recordedCommand({
  kind: "work pack",
  examples: ["godmode work pack", "godmode work pack staged --out /tmp/pack"],
  variadic: true,
  args: { ...PACK_FLAGS, ...PANEL_FLAGS, agents: ASKING_FLAGS.agents, ...CONTEXT_FLAGS },
  async run({ app, args, words, context }) {
    const { result, notes } = await runPack(
      context,
      await reviewRequest(context, args, words),
      panelRequest(args),
      args.out,
    );
    return { exit: Exit.yes, json: result, text: packText(result, notes, app.style) };
  },
});

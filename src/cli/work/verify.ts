import { verificationText } from "../../report/gate.ts";
import { Exit } from "../../system/errors.ts";
import { verify } from "../../work/gate/verify.ts";
import { command } from "../command.ts";
import { numberFlag } from "../flags.ts";
import { BASE_FLAG } from "../target-flags.ts";

export default command({
  examples: ["godmode work verify HEAD --lineages 2", "godmode work verify"],
  args: {
    ref: { type: "positional", required: false, description: "A commit; the code as it stands by default" },
    ...BASE_FLAG,
    lineages: { type: "string", valueHint: "N", description: "Require that at least this many passed it" },
    "allow-override": { type: "boolean", description: "Accept an overridden review" },
    "allow-self-review": { type: "boolean", description: "Accept a review by the author's own lineage" },
    "allow-minor-bug": { type: "boolean", description: "Accept a minor bug, which no model reviewed" },
    "allow-dismissed": {
      type: "boolean",
      description: "Accept a blocker or file dismissed outside the base's project config",
    },
  },
  async run({ app, args }) {
    const result = await verify(
      app,
      { ref: args.ref, base: args.base },
      {
        lineages: numberFlag("lineages", args.lineages, { min: 1, max: 20 }) ?? 1,
        allowOverride: Boolean(args["allow-override"]),
        allowSelfReview: Boolean(args["allow-self-review"]),
        allowMinorBug: Boolean(args["allow-minor-bug"]),
        allowDismissed: Boolean(args["allow-dismissed"]),
      },
    );
    return { exit: result.verified ? Exit.yes : Exit.no, json: result, text: verificationText(result, app.style) };
  },
});

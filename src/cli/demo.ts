import { saveResult } from "../commands/review.ts";
import { reviewText } from "../report/review.ts";
import { hang, sections } from "../report/text.ts";
import { Exit } from "../system/errors.ts";
import { demo } from "../work/demo.ts";
import { recordedCommand } from "./asking.ts";

const NOTICE =
  "Demo: the reviewers are scripted, and no model was called. The repository, the quote checks and the decision are real.";
const CLOSING =
  "A real review would exit 1 here. For one of your own code, run godmode doctor, then godmode work review.";

export default recordedCommand({
  kind: "demo",
  examples: ["godmode demo"],
  args: {},
  async run({ app, context }) {
    const result = await demo(context);
    saveResult(result.dir, result);
    const text = sections(
      hang("", app.style.paint("cyan", NOTICE), app.style),
      reviewText(result, app.style, []),
      hang("", CLOSING, app.style),
    );
    // The demo has worked when it catches its planted bug.
    return { exit: result.decision === "disagree" ? Exit.yes : Exit.fault, json: { ...result, scripted: true }, text };
  },
});

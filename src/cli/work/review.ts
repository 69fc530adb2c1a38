import { runReview } from "../../commands/review.ts";
import { reviewReport } from "../../report/review-markdown.ts";
import { GodmodeError } from "../../system/errors.ts";
import { askingCommand, BUDGET_FLAG } from "../asking.ts";
import { FORMAT_FLAG } from "../format.ts";
import { POST_FLAG, withPullRequest } from "../pull-request.ts";
import { PACK_FLAGS, PANEL_FLAGS, panelRequest, reviewRequest } from "./review-flags.ts";
import { reviewOutput } from "./review-output.ts";

export default askingCommand({
  kind: "work review",
  examples: [
    "godmode work review",
    'godmode work review last commit --task "Cache the price list"',
    "godmode work review pr 42 --post",
    "godmode work review --mode plan --planning-doc planning/cache.md",
  ],
  variadic: true,
  args: {
    ...PACK_FLAGS,
    ...PANEL_FLAGS,
    "cross-examine": { type: "boolean", description: "Put each blocker that only one lineage raised to another" },
    prove: {
      type: "boolean",
      description: "Have a test written for each blocker, and run it in the sandbox",
    },
    test: {
      type: "string",
      valueHint: "COMMAND",
      description: 'Runs the tests, for --prove; "test" in config by default',
    },
    sandbox: { type: "boolean", default: true, description: "Run the tests that models wrote with all your rights" },
    ...BUDGET_FLAG,
    ...POST_FLAG,
    ...FORMAT_FLAG,
  },
  async run({ app, args, words, context }) {
    const request = await reviewRequest(context, args, words);
    const panel = panelRequest(args);
    if (args.mode === "minor-bug" && (context.options.agents || panel.lineages)) {
      const message = "--mode minor-bug asks no model, so --agents and --lineages cannot be met.";
      throw new GodmodeError("usage.bad_value", message, "Leave them out, or choose another mode.");
    }
    const options = {
      ...panel,
      crossExamine: args["cross-examine"],
      prove: args.prove,
      test: args.test,
      sandbox: args.sandbox,
    } as const;
    const { target, taskId } = request;
    return withPullRequest(
      { context, target, taskId, style: app.style, command: "work review", post: Boolean(args.post) },
      async () => ({ result: await runReview(context, request, options, args.out) }),
      ({ result }) => reviewReport(result),
      ({ result }, report) => reviewOutput(result, app.style, report),
    );
  },
});

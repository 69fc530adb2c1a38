import { runReview } from "../../commands/review.ts";
import { GodmodeError } from "../../system/errors.ts";
import { askingCommand, BUDGET_FLAG } from "../asking.ts";
import { numberFlag } from "../flags.ts";
import { FORMAT_FLAG } from "../format.ts";
import { PACK_FLAGS, reviewRequest } from "./review-flags.ts";
import { reviewOutput } from "./review-output.ts";

export default askingCommand({
  kind: "work review",
  examples: [
    "godmode work review",
    'godmode work review last commit --task "Cache the price list"',
    "godmode work review --mode plan --planning-doc planning/cache.md",
  ],
  variadic: true,
  args: {
    ...PACK_FLAGS,
    lineages: { type: "string", valueHint: "N", description: "How many lineages must agree: a number, or auto" },
    author: { type: "string", valueHint: "LINEAGE", description: "Who wrote the change; that lineage does not count" },
    "self-review": { type: "boolean", description: "Let the author's lineage count. The result is marked" },
    fresh: { type: "boolean", description: "Ask again, even where a stored reply fits" },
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
    ...FORMAT_FLAG,
  },
  async run({ app, args, words, context }) {
    const request = await reviewRequest(context, args, words);
    const lineages =
      args.lineages?.toLowerCase() === "auto" ? "auto" : numberFlag("lineages", args.lineages, { min: 1, max: 20 });
    if (args.mode === "minor-bug" && (context.options.agents || lineages)) {
      const message = "--mode minor-bug asks no model, so --agents and --lineages cannot be met.";
      throw new GodmodeError("usage.bad_value", message, "Leave them out, or choose another mode.");
    }
    const options = {
      lineages,
      author: args.author,
      selfReview: Boolean(args["self-review"]),
      fresh: Boolean(args.fresh),
      crossExamine: args["cross-examine"],
      prove: args.prove,
      test: args.test,
      sandbox: args.sandbox,
    } as const;
    return reviewOutput(await runReview(context, request, options, args.out), app.style);
  },
});

import { opinionReport, opinionText } from "../report/talk/opinion.ts";
import { EXIT_FOR, GodmodeError } from "../system/errors.ts";
import { opinion } from "../talk/opinion.ts";
import { AGENT_ARGUMENT, askingCommand, BUDGET_FLAG, freeText } from "./asking.ts";
import { POST_FLAG, withPullRequest } from "./pull-request.ts";
import { readTarget, TARGET_FLAGS, TARGET_WORDS } from "./target-flags.ts";

export default askingCommand({
  kind: "review",
  examples: ["godmode review gemini branch:main --focus security", "godmode review codex"],
  variadic: true,
  args: {
    ...AGENT_ARGUMENT,
    ...TARGET_FLAGS,
    ...BUDGET_FLAG,
    ...POST_FLAG,
    focus: { type: "string", valueHint: "TEXT", description: "What to look at most; - reads stdin" },
  },
  async run({ app, args, words, context }) {
    if (TARGET_WORDS.includes(args.agent.split(/[: ]/)[0] ?? "") || /^(#|https?:\/\/)/.test(args.agent)) {
      const hint = "Name one before the target (see godmode agents list), or ask a whole panel: godmode work review";
      throw new GodmodeError("usage.missing_argument", "AGENT is missing.", hint);
    }
    const target = await readTarget(app, words.slice(1), args, { kind: "current" });
    const focus = await freeText(args.focus, "--focus");
    return withPullRequest(
      { context, target, style: app.style, command: "review", post: Boolean(args.post) },
      async () => ({ result: await opinion(context, args.agent, target, focus) }),
      ({ result }) => opinionReport(result),
      ({ result }) => ({ exit: EXIT_FOR[result.decision], json: result, text: opinionText(result, app.style) }),
    );
  },
});

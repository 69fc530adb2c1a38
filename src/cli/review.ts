import { parseTarget } from "../repo/target.ts";
import { opinionText } from "../report/talk/opinion.ts";
import { EXIT_FOR } from "../system/errors.ts";
import { opinion } from "../talk/opinion.ts";
import { AGENT_ARGUMENT, askingCommand, freeText } from "./asking.ts";
import { TARGET_FLAGS } from "./target-flags.ts";

export default askingCommand({
  kind: "review",
  examples: ["godmode review gemini branch:main --focus security", "godmode review codex"],
  variadic: true,
  args: {
    ...AGENT_ARGUMENT,
    ...TARGET_FLAGS,
    focus: { type: "string", valueHint: "TEXT", description: "What to look at most; - reads stdin" },
  },
  async run({ app, args, words, session }) {
    const target = parseTarget(words.slice(1), { patch: args.patch }, { kind: "current" });
    const result = await opinion(session, args.agent, target, await freeText(args.focus, "--focus"));
    return { exit: EXIT_FOR[result.decision], json: result, text: opinionText(result, app.style) };
  },
});

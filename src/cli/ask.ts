import type { AgentEvent } from "../agents/driver.ts";
import type { Progress } from "../panel/run.ts";
import { answerPrinter } from "../report/talk/answer.ts";
import { costOf } from "../report/talk/reply.ts";
import { inert, oneLine } from "../report/text.ts";
import { Exit, GodmodeError } from "../system/errors.ts";
import { ask } from "../talk/ask.ts";
import { AGENT_ARGUMENT, askingCommand, requireText } from "./asking.ts";
import { isWatched, pipedText } from "./stdin.ts";

export default askingCommand({
  kind: "ask",
  examples: [
    'godmode ask codex "Why is the cart slow?"',
    'git diff | godmode ask gemini "Summarise this"',
    'godmode ask codex --continue "And with a cache?"',
  ],
  variadic: true,
  takesStdin: true,
  args: {
    ...AGENT_ARGUMENT,
    prompt: { type: "positional", required: true, description: "What to ask; - reads stdin" },
    continue: { type: "boolean", alias: "c", description: "Go on with this agent's last conversation in this project" },
    thread: { type: "string", valueHint: "NAME", description: "Go on with the named conversation, or start it" },
    new: { type: "boolean", description: 'Start afresh, although "conversational" is set' },
  },
  async run({ app, args, argv, words, json, context }) {
    if (args.new && (args.continue || args.thread)) {
      const other = args.continue ? "--continue" : "--thread";
      throw new GodmodeError("usage.bad_value", `--new and ${other} do not go together.`, "Drop one of them.");
    }
    const prompt = await requireText(words.slice(1), "PROMPT");
    const printer = answerPrinter(app.print, isWatched(app, json) ? app.style : null, context.progress.clear);
    function onEvent(event: AgentEvent): void {
      if (json) return;
      if (event.type === "text") printer.add(event.text);
      else printer.flush();
    }
    // Once words flow, the progress display would draw over them.
    const progress: Progress = {
      ...context.progress,
      seat: (update) => (printer.hasBegun() ? printer.flush() : app.live && context.progress.seat(update)),
    };

    const stdinIsTaken = argv.some((word) => /^(--[\w-]+=)?-$/.test(word));
    const attachment = stdinIsTaken ? Promise.resolve("") : pipedText(app);
    const continues = args.new ? false : args.continue;
    const result = await ask(
      { ...context, progress },
      { agent: args.agent, prompt, attachment, continues, thread: args.thread, onEvent },
    );
    printer.flush();
    const { agent, failure, next_steps } = result;
    if (failure) {
      const text = [`No answer from ${agent} (${failure.kind}): ${failure.message}`, ...next_steps]
        .map(oneLine)
        .join("\n  ");
      return { exit: Exit.noVerdict, json: result, text, failed: true };
    }
    const text = inert(result.text ?? "").trimEnd();
    if (!json) printer.finish(text);
    context.progress.clear();
    app.log(`${app.progressStyle.paint("dim", oneLine(`${agent}: ${costOf(result)}`))}\n`);
    return { exit: Exit.yes, json: result, text, rest: "" };
  },
});

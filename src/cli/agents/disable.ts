import { parseResetTime } from "../../agents/reset-time.ts";
import { localTime } from "../../report/text.ts";
import { Exit, GodmodeError } from "../../system/errors.ts";
import { command } from "../command.ts";
import { NAME_ARGUMENT, switchAgent } from "./switch.ts";

function futureTime(typed: string): string {
  const time = parseResetTime(typed, Date.now());
  if (time > Date.now()) return new Date(time).toISOString();
  throw new GodmodeError(
    "agent.bad_time",
    `"${typed}" has passed.`,
    "Give a later time, such as +5h, or leave --until out.",
  );
}

export default command({
  examples: ["godmode agents disable gemini", "godmode agents disable codex --until +5h"],
  args: {
    ...NAME_ARGUMENT,
    until: {
      type: "string",
      valueHint: "TIME",
      description: "When it comes back by itself: an ISO time, +90m, +5h or +7d",
    },
  },
  async run({ app, args }) {
    const until = args.until === undefined ? null : futureTime(args.until);
    const name = await switchAgent(app, args.name, until ? { disabled_until: until } : { disabled: true });
    const text = `${name} is disabled${until ? ` until ${localTime(until)}` : ""}.`;
    return { exit: Exit.yes, json: { name, disabled: true, disabled_until: until }, text };
  },
});

import { GodmodeError } from "../../system/errors.ts";
import { didYouMean } from "../../system/suggest.ts";
import { requireText } from "../asking.ts";

const SUBCOMMANDS = ["apply", "diff", "discard"];
/** One word, perhaps with a run's id. */
const COMMAND_LIKE = /^[a-z]+( (?=.*\d)[\da-f-]+)?$/;

/** The task. Any words would do as one, so two slips that would pay agents for nonsense are refused. */
export async function readTask(words: string[], hasCheck: boolean): Promise<string> {
  const [first = "", stray] = words;
  if (!hasCheck && COMMAND_LIKE.test(words.join(" "))) {
    throw new GodmodeError(
      "usage.unknown_command",
      `Unknown command "forge ${first}".`,
      `${didYouMean(first, SUBCOMMANDS)}If that is the task, say more or add --fitness. See: godmode forge --help`,
    );
  }
  if (stray !== undefined && /\s|^-$/.test(first)) {
    throw new GodmodeError(
      "usage.bad_value",
      `"${stray}" belongs to neither the task nor a flag.`,
      'Put a command in quotes, as in --fitness "npm test".',
    );
  }
  return requireText(words, "TASK");
}

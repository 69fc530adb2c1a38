import { version } from "../../package.json";
import { jsonWithoutWorkflowCommands, withoutWorkflowCommands } from "../report/workflow-commands.ts";
import { Exit, type ExitCode, GodmodeError } from "../system/errors.ts";
import { didYouMean } from "../system/suggest.ts";
import { ALIASES, CATALOG } from "./catalog.ts";
import type { App, Output } from "./command.ts";
import { failureOutput } from "./failure.ts";
import { parseFlags, wantsFlag, wantsHelp } from "./flags.ts";
import { commandHelp, groupHelp } from "./help.ts";

export interface Printed {
  exit: ExitCode;
  stdout: string;
  stderr: string;
}

const NAMES = Object.keys(CATALOG);

async function helpOrRefusal([first = "", second = ""]: string[], wanted: boolean, app: App): Promise<Output> {
  const group = NAMES.some((name) => name.startsWith(`${first} `)) ? first : "";
  const typed = group ? second : first;
  if (typed && !["--help", "-h"].includes(typed)) {
    const choices = group ? NAMES.filter((name) => name.startsWith(group)) : NAMES;
    const words = `${group} ${typed}`.trim();
    const hint = didYouMean(words, group ? choices : choices.map((name) => name.split(" ")[0] ?? ""));
    const help = ["godmode", group, "--help"].filter(Boolean).join(" ");
    throw new GodmodeError("usage.unknown_command", `Unknown command "${words}".`, `${hint}See: ${help}`);
  }
  // A bare `godmode work` in a script must not pass for a review.
  return { ...(await groupHelp(group, app.style)), exit: wanted ? Exit.yes : Exit.usage };
}

async function execute(argv: string[], json: boolean, app: App): Promise<Output> {
  const line = argv.slice(argv[0] === "--json" ? 1 : 0);
  if (line[0] === "--version" || line[0] === "-v") return { exit: Exit.yes, json: { version }, text: version };
  const words = line[0] === "help" ? [...line.slice(1), "--help"] : line;
  const help = wantsFlag(words, "--help", "-h");

  const name = [words.slice(0, 2).join(" "), words[0], ALIASES[words[0] ?? ""]].find((candidate) =>
    NAMES.includes(candidate ?? ""),
  );
  const entry = name && CATALOG[name];
  if (!entry) return helpOrRefusal(json ? words.filter((word) => word !== "--json") : words, help, app);

  const command = (await entry.load()).default;
  if (wantsHelp(command, words)) return commandHelp(name, command, app.style);
  if (app.env.GODMODE_AGENT) {
    if (command.isHook) return { exit: Exit.yes, json: {}, text: "" };
    const message = `godmode was called by its own agent (${app.env.GODMODE_AGENT}).`;
    throw new GodmodeError("usage.nested", message, "Answer the question you were asked without calling godmode.");
  }
  return command.run({ app, argv, json, ...parseFlags(name, command, words.slice(name.split(" ").length)) });
}

/** JSON allows these characters as they are, but a terminal would act on them. */
function jsonText(value: object): string {
  const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return jsonWithoutWorkflowCommands(JSON.stringify(value, null, 2)).replace(
    /[\u007f-\u009f\u202a-\u202e\u2066-\u2069]/g,
    escaped,
  );
}

export async function dispatch(argv: string[], outer: App): Promise<Printed> {
  const app: App = {
    ...outer,
    log: (text) => outer.log(withoutWorkflowCommands(text)),
    // Bytes are a patch, which must stay exact.
    print: (content) => outer.print(typeof content === "string" ? withoutWorkflowCommands(content) : content),
  };
  const json = wantsFlag(argv, "--json");
  const output = await execute(argv, json, app).catch((error) => failureOutput(error, app.progressStyle));
  const { exit } = output;
  if (json || output.asJson) return { exit, stdout: `${jsonText(output.json)}\n`, stderr: "" };
  const unshown = output.rest ?? output.text;
  const text = unshown && `${output.annotations ? unshown : withoutWorkflowCommands(unshown)}\n`;
  return output.failed ? { exit, stdout: "", stderr: text } : { exit, stdout: text, stderr: "" };
}

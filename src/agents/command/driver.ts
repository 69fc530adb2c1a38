import { join } from "node:path";
import { writePrivateFile } from "../../system/files.ts";
import type { Driver, Outcome, Turn } from "../driver.ts";
import { failure, replied } from "../failure.ts";
import { startAgent, timedOut, unexplained } from "../headless.ts";
import { errorInPlaceOfReply } from "./error-reply.ts";

const PROMPT_FILE = "{prompt_file}";
const MAX_REPLY_BYTES = 4_000_000;

/** Any program that takes a prompt and prints its reply. */
export const command: Driver = {
  seesFiles: true,
  loginCommand: (agent) => agent.command?.[0] ?? agent.name,
  checkLogin: async () => ({ state: "unknown" }),
  run,
  tui: async () => (await import("./tui.ts")).commandTui,
};

async function run(turn: Turn): Promise<Outcome> {
  const typed = turn.agent.command;
  if (!typed) return { failure: failure("missing", `Agent ${turn.agent.name} needs a "command" to run.`) };
  const promptFile = join(turn.scratch, "prompt.txt");
  const wantsFile = typed.some((argument) => argument.includes(PROMPT_FILE));
  if (wantsFile) writePrivateFile(promptFile, turn.prompt);
  const argv = typed.map((argument) => argument.replaceAll(PROMPT_FILE, () => promptFile));

  const stdin = wantsFile ? undefined : new Blob([turn.prompt]);
  const started = startAgent({ ...turn, agent: { ...turn.agent, command: argv } }, { args: [], stdin });
  const { child } = started;
  if (!child) return { failure: started.failure };

  const text = await readReply(child.stdout, turn);
  const [code, stderr] = await Promise.all([text === undefined ? child.stop() : child.exited, child.stderr]);
  if (turn.signal.aborted) return { failure: timedOut() };
  if (text === undefined) {
    return { failure: failure("crashed", `Printed over ${MAX_REPLY_BYTES / 1e6} MB, and was stopped.`) };
  }
  const printedError = errorInPlaceOfReply(text);
  if (printedError) return { failure: printedError };
  if (code === 0 && text.trim()) return replied({ text });
  const cause = errorInPlaceOfReply(stderr) ?? unexplained({ code, stderr });
  const onlyStdoutTells = code !== 0 && cause.kind === "crashed" && !text.includes("</");
  return { failure: onlyStdoutTells ? unexplained({ code, stderr: `${stderr}\n${text}` }) : cause };
}

/** Undefined past the limit. */
async function readReply(stdout: ReadableStream<Uint8Array>, turn: Turn): Promise<string | undefined> {
  const decoder = new TextDecoder();
  let reply = "";
  let size = 0;
  for await (const chunk of stdout) {
    size += chunk.length;
    if (size > MAX_REPLY_BYTES) return undefined;
    const text = decoder.decode(chunk, { stream: true });
    reply += text;
    turn.onEvent({ type: "text", text });
  }
  return reply + decoder.decode();
}

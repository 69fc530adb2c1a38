import { join } from "node:path";
import { writePrivateFile } from "../../system/files.ts";
import type { Driver, Failure, Outcome, Turn } from "../driver.ts";
import { failure, replied } from "../failure.ts";
import { type AgentProcess, EXIT_GRACE_MS, RETRY_MEMORY_MS, startAgent, timedOut, unexplained } from "../headless.ts";
import { errorInPlaceOfReply } from "./error-reply.ts";

const PROMPT_FILE = "{prompt_file}";
const MAX_REPLY_BYTES = 4_000_000;
const END_MARKER = /\n## DONE\s*$/;
const END_LENGTH = 100;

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
  let logged: { cause: Failure; at: number } | undefined;
  const onStderrLine = (line: string): void => {
    const cause = errorInPlaceOfReply(line);
    if (cause) logged = { cause, at: Date.now() };
  };
  const started = startAgent({ ...turn, agent: { ...turn.agent, command: argv } }, { args: [], stdin, onStderrLine });
  const { child } = started;
  if (!child) return { failure: started.failure };

  const { text, code } = await readReply(child, turn);
  const stderr = await child.stderr;
  if (turn.signal.aborted) {
    return { failure: timedOut(logged && Date.now() - logged.at < RETRY_MEMORY_MS ? logged.cause : undefined) };
  }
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

/** The text is undefined past the limit. A program that stays after its end marker is ended, and that is no failure. */
async function readReply(child: AgentProcess, turn: Turn): Promise<{ text?: string; code: number }> {
  const decoder = new TextDecoder();
  let reply = "";
  let end = "";
  let size = 0;
  let grace: Timer | undefined;
  let overstayed = false;
  const dismiss = (): void => {
    overstayed = true;
    void child.stop();
  };
  try {
    for await (const chunk of child.stdout) {
      // What it prints as it is being stopped is not its answer.
      if (overstayed) continue;
      size += chunk.length;
      if (size > MAX_REPLY_BYTES) return { code: await child.stop() };
      const text = decoder.decode(chunk, { stream: true });
      reply += text;
      turn.onEvent({ type: "text", text });
      end = (end + text).slice(-END_LENGTH);
      clearTimeout(grace);
      if (END_MARKER.test(end)) grace = setTimeout(dismiss, EXIT_GRACE_MS);
    }
    const code = await child.exited;
    return { text: reply + decoder.decode(), code: overstayed ? 0 : code };
  } finally {
    clearTimeout(grace);
  }
}

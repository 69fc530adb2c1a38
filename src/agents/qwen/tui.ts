import { appendFileSync, closeSync, fstatSync, openSync, readFileSync, readSync } from "node:fs";
import { join } from "node:path";
import { makePrivateFolder, writePrivateFile } from "../../system/files.ts";
import { InputBox, lookUntil } from "../input-box.ts";
import { pollUntil } from "../lines.ts";
import type { Pane, PermissionRequest, Screen, Tui, TuiEvent } from "../tui.ts";
import { Output } from "./output.ts";
import { RequestLog } from "./request-log.ts";
import { isAsking, isWorking, questionOn, readScreen, showsConversation, typedText } from "./screen.ts";
import { confiningFlags, writeTurnSettings } from "./turn-settings.ts";

/** How far back to look for a request that is still waiting. */
const RECENT_BYTES = 256_000;
const NEWLINE = 10;
const INPUT_POLL_MS = 500;
const REDRAW_MS = 300;

/** These outrank the user's own, some of which would change what the screen shows or what a key does. */
const SETTINGS = {
  general: { language: "en", vimMode: false, enableAutoUpdate: false, showSessionRecap: false },
  ui: {
    hideWindowTitle: false,
    showStatusInTitle: true,
    enableWelcomeBack: false,
    enableUserFeedback: false,
    enableFollowupSuggestions: false,
    disableWorkflowKeywordTrigger: true,
    accessibility: { screenReader: false },
  },
  ide: { enabled: false, hasSeenNudge: true },
  // A pack is read whole, and stays in the conversation.
  tools: { truncateToolOutputThreshold: -1, truncateToolOutputLines: -1, toolOutputBatchBudget: -1 },
  context: { clearContextOnIdle: { toolResultsTotalCharsThreshold: -1 } },
};

const inputBox = new InputBox(typedText);

export const qwenTui: Tui = {
  launch,
  listen,
  readScreen,
  // After a space, `@` would name a file to paste in.
  submit: (_pane, terminal, line) => inputBox.enter(terminal, line.replace(/(?<=\s)@/g, "\\@")),
  async clear(_pane, terminal) {
    await inputBox.enter(terminal, "/clear");
    await lookUntil(
      terminal,
      "clear its conversation",
      (screen) => typedText(screen) === "" && !showsConversation(screen),
    );
  },
  async interrupt(_pane, terminal) {
    if (isBusy(await terminal.look())) await terminal.press("Escape");
    await lookUntil(terminal, "stop its turn", (screen) => !isBusy(screen));
    await inputBox.empty(terminal);
  },
};

function isBusy(screen: Screen): boolean {
  return isWorking(screen) || isAsking(screen);
}

function filesOf({ home }: Pane): { output: string; input: string; requests: string } {
  return { output: join(home, "output.jsonl"), input: join(home, "input.jsonl"), requests: join(home, "requests") };
}

/** Safe mode leaves out the hooks too, so events come from the two files that Qwen keeps for a program beside it. */
async function launch(pane: Pane): ReturnType<Tui["launch"]> {
  const { output, input, requests } = filesOf(pane);
  for (const file of [output, input]) writePrivateFile(file, "");
  return {
    argv: [
      ...(pane.agent.command ?? ["qwen"]),
      ...confiningFlags(pane.agent, "read", makePrivateFolder(requests)),
      ...["--include-directories", pane.inbox, "--json-file", output, "--input-file", input],
    ],
    env: { ...pane.env, ...writeTurnSettings({ ...pane, scratch: pane.home }, SETTINGS) },
  };
}

function answerer(pane: Pane, id: string): PermissionRequest["answer"] {
  return async (allowed, terminal) => {
    const { input, output } = filesOf(pane);
    const { size } = Bun.file(output);
    const question = questionOn(await terminal.look());
    appendFileSync(input, `${JSON.stringify({ type: "confirmation_response", request_id: id, allowed })}\n`);
    // Qwen reads that file twice a second, and confirms no refusal. The dialog may not be drawn yet.
    await Bun.sleep(INPUT_POLL_MS);
    await lookUntil(terminal, "take the answer", (screen) => {
      return !isAsking(screen) || questionOn(screen) !== question || Bun.file(output).size > size;
    });
    await Bun.sleep(REDRAW_MS);
    // A refusal ends the turn, unless the response held other calls.
    return allowed || isBusy(await terminal.look());
  };
}

/** Each call of the result gives the lines that the file has gained, starting from its recent ones. */
function follow(path: string, signal: AbortSignal): () => string[] {
  const file = openSync(path, "r");
  signal.addEventListener("abort", () => closeSync(file), { once: true });
  let position = Math.max(0, fstatSync(file).size - RECENT_BYTES);
  return () => {
    const bytes = Buffer.alloc(Math.max(0, fstatSync(file).size - position));
    const read = bytes.subarray(0, readSync(file, bytes, { position }));
    const whole = read.subarray(0, read.lastIndexOf(NEWLINE) + 1);
    position += whole.length;
    return whole.toString().split("\n");
  };
}

async function listen(pane: Pane, onEvent: (event: TuiEvent) => void, signal: AbortSignal): Promise<void> {
  signal.throwIfAborted();
  const files = filesOf(pane);
  const log = new RequestLog(files.requests);
  const output = new Output(log, (id) => answerer(pane, id));
  const newLines = follow(files.output, signal);
  for (const line of newLines()) output.read(line);
  new RequestLog(files.requests).readNew();
  const answered = readFileSync(files.input, "utf8");
  for (const [id, request] of output.waiting) if (!answered.includes(id)) onEvent({ type: "permission", request });

  const catchUp = (): void => {
    if (signal.aborted) return;
    // In this order, because a request is logged before its last line is written.
    const lines = newLines();
    // One short wait often helps. After that the panel can do better than minutes of silent retries.
    log.readNew(({ cause, failures }) => failures > 1 && onEvent({ type: "failure", failure: cause }));
    for (const event of lines.map((line) => output.read(line))) if (event) onEvent(event);
  };
  pollUntil(signal, catchUp);
  catchUp();
}

import { fstatSync } from "node:fs";
import { isatty } from "node:tty";
import { MAX_INPUT_BYTES, readInputText } from "../system/files.ts";
import type { App } from "./command.ts";

/** Whether a person is reading the result as it comes. */
export function isWatched(app: App, json: boolean): boolean {
  return app.live && !json && isatty(1);
}

/** Whether a person is there to answer. */
export function canPrompt(app: App, json: boolean): boolean {
  return isWatched(app, json) && isatty(0) && !app.env.CI;
}

/** One typed line. The end of input, or Ctrl-C, is an empty answer. */
export async function promptLine(app: App, question: string): Promise<string> {
  const { createInterface } = await import("node:readline");
  const lines = createInterface({ input: process.stdin, terminal: false, signal: app.signal });
  app.log(question);
  const { value = "", done } = await lines[Symbol.asyncIterator]().next();
  lines.close();
  if (done) app.log("\n");
  return value.trim();
}

/** A shell's pipe may have a slow command behind it. A program's socket has been written to by now, or never will be. */
const PATIENCE_MS = { pipe: 3000, socket: 60 };

/** What was piped in, if anything. Hosts leave stdin open and silent, so only its first byte has a time limit. */
export async function pipedText(app: App): Promise<string> {
  const stdin = fstatSync(0);
  if (!stdin.isFIFO() && !stdin.isSocket()) return stdin.isFile() ? readInputText("-", "the piped input") : "";
  const { promise: silence, resolve } = Promise.withResolvers<null>();
  const timer = setTimeout(resolve, stdin.isFIFO() ? PATIENCE_MS.pipe : PATIENCE_MS.socket, null);
  const text = await Promise.race([
    readInputText("-", "the piped input", MAX_INPUT_BYTES, () => clearTimeout(timer)),
    silence,
  ]);
  clearTimeout(timer);
  if (text === null && stdin.isFIFO())
    app.log("Nothing came on stdin in 3 s, so nothing is attached. To wait for it: --context -\n");
  return text ?? "";
}

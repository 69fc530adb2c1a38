import { isatty } from "node:tty";
import type { App } from "./app.ts";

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

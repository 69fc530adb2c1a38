import { fstatSync } from "node:fs";
import { readInputText } from "../system/files.ts";
import type { App } from "./app.ts";

/** A shell's pipe may have a slow command behind it. A program's socket has been written to by now, or never will be. */
const PATIENCE_MS = { pipe: 3000, socket: 60 };

/** What was piped in, if anything. Hosts leave stdin open and silent, so only its first byte has a time limit. */
export async function pipedText(app: App): Promise<string> {
  const stdin = fstatSync(0);
  if (!stdin.isFIFO() && !stdin.isSocket()) return stdin.isFile() ? readInputText("-", "the piped input") : "";
  const { promise: silence, resolve } = Promise.withResolvers<null>();
  const timer = setTimeout(resolve, stdin.isFIFO() ? PATIENCE_MS.pipe : PATIENCE_MS.socket, null);
  const text = await Promise.race([readInputText("-", "the piped input", () => clearTimeout(timer)), silence]);
  clearTimeout(timer);
  if (text === null && stdin.isFIFO())
    app.log("Nothing came on stdin in 3 s, so nothing is attached. To wait for it: --context -\n");
  return text ?? "";
}

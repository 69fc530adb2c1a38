import { existsSync, mkdirSync, readdirSync, renameSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { codeOf, GodmodeError, messageOf } from "./errors.ts";
import type { Machine } from "./machine.ts";
import { expandHome } from "./paths.ts";

export const MAX_INPUT_BYTES = 4_000_000;

export function makePrivateFolder(path: string): string {
  mkdirSync(path, { recursive: true, mode: 0o700 });
  return path;
}

/** The names of the real folders in `parent`, links aside. None if it does not exist. */
export function subfolders(parent: string): string[] {
  const entries = existsSync(parent) ? readdirSync(parent, { withFileTypes: true }) : [];
  return entries.filter((entry) => entry.isDirectory()).map(({ name }) => name);
}

/** Readers and watchers see the old content or the new, never a part. */
export function writePrivateFile(path: string, content: string | Uint8Array): void {
  const draft = `${path}.${process.pid}.part`;
  writeFileSync(draft, content, { mode: 0o600 });
  renameSync(draft, path);
}

export function writeJsonFile(path: string, value: unknown): void {
  writePrivateFile(path, `${JSON.stringify(value, null, 2)}\n`);
}

/** The absolute form of a path that the user typed. */
export function typedPath(machine: Pick<Machine, "cwd" | "paths">, path: string): string {
  return resolve(machine.cwd, expandHome(path, machine.paths.home));
}

/** Reads a file that the user named; `what` says where, such as `--planning-doc`. */
export async function readInputBytes(
  path: string,
  what: string,
  limit = MAX_INPUT_BYTES,
  onData?: () => void,
): Promise<Uint8Array> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  try {
    // Streamed, because a pipe or a device has no size to check first.
    for await (const chunk of (path === "-" ? Bun.stdin : Bun.file(path)).stream()) {
      onData?.();
      size += chunk.length;
      if (size > limit) break;
      chunks.push(chunk);
    }
  } catch (error) {
    const cause = { ENOENT: "there is no such file", EISDIR: "it is a folder" }[codeOf(error) ?? ""];
    const message = `Cannot read ${what} ${path}: ${cause ?? messageOf(error)}.`;
    throw new GodmodeError("input.unreadable", message, "Check the path, then run the command again.");
  }
  if (size > limit) {
    throw new GodmodeError("input.too_large", `${what} ${path} is over ${limit / 1e6} MB.`, "Give a shorter one.");
  }
  return Buffer.concat(chunks);
}

export async function readInputText(path: string, what: string, limit?: number, onData?: () => void): Promise<string> {
  return decodeInput(await readInputBytes(path, what, limit, onData), `${what} ${path}`);
}

export async function decodeInput(bytes: Uint8Array, name: string): Promise<string> {
  // A Blob honours a byte-order mark, UTF-16's included.
  const text = await new Blob([bytes]).text();
  if (text.includes("\0")) {
    throw new GodmodeError("input.not_text", `${name} is not a text file.`, "Save it as UTF-8 text.");
  }
  return text;
}

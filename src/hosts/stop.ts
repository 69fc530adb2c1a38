import { existsSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import { resolveCommit } from "../repo/history.ts";
import type { Repo } from "../repo/open.ts";
import { digest } from "../system/digest.ts";
import { GodmodeError } from "../system/errors.ts";
import { makePrivateFolder, writeJsonFile } from "../system/files.ts";
import { parseJson } from "../system/json.ts";
import { tryLock } from "../system/lock.ts";
import type { Paths } from "../system/paths.ts";

export const MAX_BLOCKS = 3;
const KEPT_MS = 30 * 86_400_000;

/** What Claude Code, Codex, Gemini CLI and Qwen Code all send when their model ends its turn. */
const StopEvent = v.object({
  session_id: v.nullish(v.string(), ""),
  cwd: v.nullish(v.string(), ""),
  transcript_path: v.nullish(v.string(), ""),
  /** The model was still at work because a hook had blocked it. */
  stop_hook_active: v.nullish(v.boolean(), false),
});
export type StopEvent = v.InferOutput<typeof StopEvent>;

export function parseStopEvent(text: string): StopEvent {
  const event = parseJson(StopEvent, text);
  if (event) return event;
  throw noEvent();
}

export function noEvent(): GodmodeError {
  const hint = "A coding tool runs this command: see godmode install --hooks. By hand, run: godmode work review";
  return new GodmodeError("hook.bad_event", "Stdin does not hold a coding tool's stop event.", hint);
}

const Memory = v.object({
  /** A digest of the code that was last reported on. */
  reported: v.nullable(v.string()),
  /** A review outlasted the last stop. */
  waiting: v.boolean(),
  /** Stops in a row that had blockers. */
  streak: v.number(),
  /** Where each branch that is its own base stood when the conversation began. */
  starts: v.optional(v.record(v.string(), v.string()), {}),
});
export type Memory = v.InferOutput<typeof Memory>;

export interface Session extends Disposable {
  memory: Memory;
  save(memory: Memory): void;
}

/** What the hook knows of one conversation in one folder. Null while the same stop is being handled, by a hook installed twice. */
export function openSession({ cache }: Paths, root: string, id: string): Session | null {
  const parent = makePrivateFolder(join(cache, "stops"));
  const folder = join(parent, digest([root, id]).slice(0, 24));
  if (!existsSync(folder)) forgetOld(parent);
  const lock = tryLock(join(makePrivateFolder(folder), "lock"));
  if (!lock) return null;
  const path = join(folder, "memory.json");
  const stored = existsSync(path) ? parseJson(Memory, readFileSync(path, "utf8")) : undefined;
  return {
    memory: stored ?? { reported: null, waiting: false, streak: 0, starts: {} },
    save: (memory) => writeJsonFile(path, memory),
    [Symbol.dispose]: lock.release,
  };
}

function forgetOld(parent: string): void {
  for (const folder of readdirSync(parent).map((name) => join(parent, name))) {
    const usedAt = statSync(folder, { throwIfNoEntry: false })?.mtimeMs ?? 0;
    if (usedAt < Date.now() - KEPT_MS) rmSync(folder, { recursive: true, force: true });
  }
}

/** Where the checked-out branch stood when the host made its transcript, by the reflog. Failing those, where it is now. */
export async function commitAtStart(repo: Repo, { transcript_path }: StopEvent): Promise<string> {
  const born = existsSync(transcript_path) && statSync(transcript_path).birthtime;
  const now = repo.head ?? "HEAD";
  if (!born || born.getTime() === 0) return now;
  // The reflog counts in seconds, and a commit of that same second may be the model's.
  const before = new Date(born.getTime() - 1000).toISOString().replace(/\.\d+/, "");
  return resolveCommit(repo, `refs/heads/${repo.branch}@{${before}}`).catch(() => now);
}

/** What a stop found. `late` blockers were raised on the code as it was at an earlier stop. */
export type Found = "nothing new" | "running" | "blockers" | "late blockers" | "no blockers";

/** Codex and Gemini CLI would let a hook block for ever, so the count is kept here. */
export function decideStop(
  before: Memory,
  found: Found,
  code: string,
  { stop_hook_active }: StopEvent,
): { blocks: boolean; memory: Memory } {
  if (found === "running") return { blocks: false, memory: { ...before, reported: null, waiting: true, streak: 0 } };
  if (found === "nothing new" || found === "no blockers")
    return { blocks: false, memory: { ...before, reported: code, waiting: false, streak: 0 } };
  // Once the model has been let go, only the user's next request starts the count anew.
  const streak = before.streak > MAX_BLOCKS && !stop_hook_active ? 1 : before.streak + 1;
  const reported = found === "blockers" ? code : null;
  return { blocks: streak <= MAX_BLOCKS, memory: { ...before, reported, waiting: false, streak } };
}

import type { Failure } from "../agents/driver.ts";
import { failure } from "../agents/failure.ts";
import type { FleetMember, PaneState } from "./member.ts";

export const MAX_POPUPS = 3;
/** A first start shows several dialogs in a row. */
const MAX_FIRST_POPUPS = 8;
const START_MS = 90_000;
/** A program that prints nothing as it starts is taken to be listening after this long. */
const SILENT_START_MS = 500;
const WARM_MS = 8000;
const STOP_MS = 1400;
const REDRAW_MS = 300;

export interface Waiting {
  signal: AbortSignal;
  onPopup(name: string): void;
}

export async function closePopup(member: FleetMember, keys: string[]): Promise<void> {
  for (const key of keys) {
    await member.terminal.press(key);
    // Sent together, Escape and the next key would read as one Alt chord.
    await Bun.sleep(REDRAW_MS);
  }
  if (member.tui.anyProgram) await member.terminal.wipe();
}

/** Waits for the program to stop starting or working, and closes its popups. Returns how it stands then. */
export async function waitUntilSettled(
  member: FleetMember,
  waiting: Waiting,
  patienceMs = WARM_MS,
): Promise<PaneState> {
  const startedAt = Date.now();
  for (let popups = 0; ; ) {
    waiting.signal.throwIfAborted();
    const seen = await member.look();
    const waited = Date.now() - startedAt;
    if (seen.state === "popup" && popups++ < MAX_FIRST_POPUPS) {
      waiting.onPopup(seen.name);
      await closePopup(member, seen.keys);
    } else if (seen.state === "starting" && member.tui.anyProgram && waited > SILENT_START_MS) return { state: "idle" };
    else if ((seen.state !== "starting" && seen.state !== "working") || waited > patienceMs) return seen;
    else await Bun.sleep(Math.min(REDRAW_MS, 20 + waited / 5));
  }
}

/** An earlier turn's passing error stays on the screen, and is no obstacle. */
function takesPrompts(seen: PaneState): boolean {
  return seen.state === "idle" || (seen.state === "error" && ["provider", "rate_limit"].includes(seen.failure.kind));
}

async function reuse(member: FleetMember, topic: string | null, waiting: Waiting): Promise<boolean> {
  const { slot, tui, pane, terminal } = member;
  const { running } = slot;
  if (running?.settings !== member.settings || running.run) return false;
  const mustForget = topic !== null && running.topic !== null && running.topic !== topic;
  if (mustForget && !tui.clear) return false;
  const seen = tui.anyProgram ? await member.look() : undefined;
  if (seen?.state !== "starting" && seen?.state !== "idle" && !takesPrompts(await waitUntilSettled(member, waiting)))
    return false;
  if (!mustForget) return true;
  try {
    await tui.clear?.(pane, terminal);
  } catch {
    return false; // A restart forgets as well.
  }
  return (await waitUntilSettled(member, waiting)).state === "idle";
}

/** Leaves the agent waiting for a prompt, with nothing in mind but `topic`; null keeps whatever it has. */
export async function makeReady(
  member: FleetMember,
  topic: string | null,
  waiting: Waiting,
): Promise<Failure | undefined> {
  if (await reuse(member, topic, waiting)) return undefined;
  const unstarted = await member.start();
  if (unstarted) return unstarted;
  const seen = await waitUntilSettled(member, waiting, START_MS);
  if (seen.state === "idle") return undefined;
  if ("failure" in seen) return seen.failure;
  const obstacle = seen.state === "popup" ? `"${seen.name}" stays open` : "it shows no input box";
  return failure("crashed", `It did not get ready: ${obstacle}. Look with: godmode fleet attach ${member.agent.name}`);
}

/** Stops a turn, by ending the program if nothing gentler is seen to work in time. */
export async function stopTurn(member: FleetMember): Promise<void> {
  const signal = AbortSignal.timeout(STOP_MS);
  async function interrupt(): Promise<boolean> {
    if (!member.tui.interrupt) return false;
    await member.tui.interrupt(member.pane, member.terminal);
    const { state } = await waitUntilSettled(member, { signal, onPopup() {} });
    return state === "idle" || state === "error";
  }
  const late = new Promise<boolean>((resolve) => signal.addEventListener("abort", () => resolve(false)));
  if (!(await Promise.race([interrupt().catch(() => false), late]))) member.slot.kill();
}

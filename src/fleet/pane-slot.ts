import { existsSync, readFileSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import * as v from "valibot";
import { CLI_NAMES } from "../config/schema.ts";
import { createGit } from "../repo/git.ts";
import { OWN_ENV, openRepo } from "../repo/open.ts";
import { killMarked } from "../system/descendants.ts";
import { digest } from "../system/digest.ts";
import { makePrivateFolder, subfolders, writeJsonFile } from "../system/files.ts";
import { parseJson } from "../system/json.ts";
import { type Lock, tryLock, waitForLock } from "../system/lock.ts";
import type { Machine } from "../system/machine.ts";
import type { Paths } from "../system/paths.ts";
import { type Checkout, fillCheckout, folderName } from "../workspace/checkout.ts";
import type { CheckoutFolders } from "../workspace/restore.ts";
import { fleetFolder } from "./tmux.ts";

const PaneProcess = v.object({
  agent: v.string(),
  cli: v.picklist(CLI_NAMES),
  /** A digest of what the program was started with. */
  settings: v.string(),
  /** What its conversation is about. Null while it is empty. */
  topic: v.nullable(v.string()),
  /** The run whose turn is under way. */
  run: v.nullable(v.string()),
});
export type PaneProcess = v.InferOutput<typeof PaneProcess>;

export const EXIT_FILE = "exited";

/** An agent's lasting place in the fleet: its tmux session, its folders and its lock. */
export class PaneSlot {
  readonly folder: string;
  readonly checkout: CheckoutFolders;
  readonly inbox: string;
  /** Carried by the program and all that it starts. */
  readonly mark: string;

  private constructor(
    paths: Paths,
    readonly session: string,
  ) {
    const cache = join(paths.cache, "fleet", session);
    this.folder = join(fleetFolder(paths), session);
    this.checkout = { dir: join(cache, "checkout"), control: join(cache, "control") };
    this.inbox = join(cache, "inbox");
    this.mark = `fleet-${digest(this.folder)}`;
  }

  static of(paths: Paths, agent: string): PaneSlot {
    return new PaneSlot(paths, folderName(agent));
  }

  static all(paths: Paths): PaneSlot[] {
    return subfolders(fleetFolder(paths))
      .sort()
      .map((session) => new PaneSlot(paths, session));
  }

  /** Null while the agent serves someone else. */
  claim(): Lock | null {
    return tryLock(this.lockFile());
  }

  waitFor(signal: AbortSignal): Promise<Lock> {
    return waitForLock(this.lockFile(), signal);
  }

  private lockFile(): string {
    return join(makePrivateFolder(this.folder), "lock");
  }

  /** Null unless a program was started here, and not stopped since. */
  get running(): PaneProcess | null {
    const path = join(this.folder, "tenant.json");
    return existsSync(path) ? (parseJson(PaneProcess, readFileSync(path, "utf8")) ?? null) : null;
  }

  set running(running: PaneProcess | null) {
    const path = join(this.folder, "tenant.json");
    if (running) writeJsonFile(path, running);
    else rmSync(path, { force: true });
  }

  update(change: Partial<PaneProcess>): void {
    const { running } = this;
    if (running) this.running = { ...running, ...change };
  }

  /** Ends the program and its descendants. The pane keeps its last screen. */
  kill(): void {
    killMarked(this.mark);
    this.running = null;
  }
}

/** A turn whose lock is free belongs to a run that died. */
export function stopAbandonedTurns(paths: Paths): void {
  for (const slot of PaneSlot.all(paths)) {
    const lock = slot.running?.run ? slot.claim() : null;
    if (lock && slot.running?.run) slot.kill();
    lock?.release();
  }
}

/** Empties an agent's checkout in such a way that a snapshot can later fill it under the running program. */
export async function blankCheckout(machine: Machine, slot: PaneSlot): Promise<Checkout> {
  const cwd = makePrivateFolder(join(dirname(slot.checkout.dir), "blank"));
  await createGit(machine, cwd, OWN_ENV)(["init", "--quiet", "--template="]);
  const repo = await openRepo({ ...machine, cwd });
  return fillCheckout(repo, repo.emptyTree, slot.checkout);
}

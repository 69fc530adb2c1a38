import { lstatSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Repo } from "../repo/open.ts";
import { makePrivateFolder } from "../system/files.ts";
import { type Lock, tryLock } from "../system/lock.ts";
import { remove } from "../system/remove.ts";
import { DAY_MS } from "../system/time.ts";
import { isFolder } from "./folder-state.ts";
import { type CheckoutFolders, restore, touchedPaths } from "./restore.ts";

const KEEP_MS = 14 * DAY_MS;

export interface Checkout {
  dir: string;
  /** Frees the folder, and returns the paths that were touched, `.git` aside. Empty once the run is cancelled. */
  release(): Promise<string[]>;
}

/** A folder that holds exactly `tree`, for one user at a time. The same `slot` gets the same folder when it is free. */
export async function leaseCheckout(repo: Repo, tree: string, slot: string): Promise<Checkout> {
  const checkouts = join(repo.machine.paths.cache, "checkouts");
  const home = join(checkouts, repo.id);
  if (!isFolder(home)) remove(home);
  const { place, lock } = claim(makePrivateFolder(home), folderName(slot));
  try {
    await restore(repo, tree, place);
  } catch (error) {
    lock.release();
    throw error;
  }

  let released: Promise<string[]> | undefined;
  async function release(): Promise<string[]> {
    try {
      return await touchedPaths(repo, tree, place);
    } finally {
      lock.release();
      sweep(checkouts);
    }
  }
  return { dir: place.dir, release: () => (released ??= release()) };
}

/** Makes a lasting folder hold exactly `tree`, in place if it can. The caller keeps others out of it. */
export async function fillCheckout(repo: Repo, tree: string, place: CheckoutFolders): Promise<Checkout> {
  await restore(repo, tree, place);
  return { dir: place.dir, release: () => touchedPaths(repo, tree, place) };
}

/** Has no dot, which keeps it apart from numbered siblings and the files beside a checkout. */
export function folderName(slot: string): string {
  const plain = slot
    .toLowerCase()
    .replace(/[^a-z0-9_-]+/g, "-")
    .replace(/^-/, "")
    .slice(0, 40);
  return plain !== "" && plain === slot ? plain : `${plain || "agent"}-${Bun.hash.crc32(slot).toString(16)}`;
}

function placeOf(home: string, name: string): CheckoutFolders {
  return { dir: join(home, name), control: join(home, `.${name}.control`) };
}

/** A lock file is never removed: two processes could then each lock a file of that name. */
function lockPlace(home: string, name: string): Lock | null {
  return tryLock(join(home, `.${name}.lock`));
}

export function claim(home: string, base: string): { place: CheckoutFolders; lock: Lock } {
  for (let number = 1; ; number++) {
    const name = number === 1 ? base : `${base}.${number}`;
    const lock = lockPlace(home, name);
    if (lock) return { place: placeOf(home, name), lock };
  }
}

function ageOf(path: string): number {
  return Date.now() - (lstatSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0);
}

/** At most once a day, removes the checkouts of any repository that have not been leased lately. */
function sweep(checkouts: string): void {
  const marker = join(checkouts, ".swept");
  if (ageOf(marker) < DAY_MS) return;
  try {
    writeFileSync(marker, "", { mode: 0o600 });
    for (const home of readdirSync(checkouts)
      .map((id) => join(checkouts, id))
      .filter(isFolder)) {
      for (const name of readdirSync(home)) if (!name.startsWith(".")) removeIfUnused(home, name);
    }
  } catch {
    // Tidying the cache is never worth a finished review.
  }
}

function removeIfUnused(home: string, name: string): void {
  const { dir, control } = placeOf(home, name);
  const lock = ageOf(control) > KEEP_MS ? lockPlace(home, name) : null;
  if (!lock) return;
  try {
    remove(control);
    remove(dir);
  } finally {
    lock.release();
  }
}

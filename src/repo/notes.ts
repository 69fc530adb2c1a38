import { join } from "node:path";
import { waitForLock } from "../system/lock.ts";
import { gitText, probe } from "./git.ts";
import { readBlobs } from "./objects.ts";
import type { Repo } from "./open.ts";
import { FETCH_SECONDS } from "./partial.ts";

/** A machine in CI may have no git identity, and the note is godmode's statement, not the user's. */
const IDENTITY = ["-c", "user.name=godmode", "-c", "user.email=godmode@localhost"];

/** A partial clone fetches the commits of notes without their content, so git may get that as it needs it. */
const FETCHING = { env: { GIT_NO_LAZY_FETCH: "0" }, seconds: FETCH_SECONDS };

/** The note's lines; none if there is no note. `object` need not exist: a snapshot is noted before it is committed. */
export async function readNote(repo: Repo, ref: string, object: string): Promise<string[]> {
  const note = await probe(repo.combined, ["notes", `--ref=${ref}`, "show", object], FETCHING);
  return (note ?? "").split("\n").filter((line) => line.trim());
}

/** Rewrites a note in the user's repository. One record a line lets `git notes merge -s cat_sort_uniq` join two. */
export async function updateNote(
  repo: Repo,
  ref: string,
  object: string,
  edit: (lines: string[]) => string[],
): Promise<void> {
  // git lets the later of two writers drop the earlier one's note.
  const lock = await waitForLock(join(repo.ownDir, "notes.lock"), repo.machine.signal);
  try {
    const stdin = `${edit(await readNote(repo, ref, object)).join("\n")}\n`;
    await repo.user([...IDENTITY, "notes", `--ref=${ref}`, "add", "--force", "--file=-", object], {
      ...FETCHING,
      stdin,
    });
  } finally {
    lock.release();
  }
}

/** The lines of every note under `ref`. */
export async function allNoteLines(repo: Repo, ref: string): Promise<string[]> {
  const listing = await gitText(repo.combined, ["notes", `--ref=${ref}`, "list"], FETCHING);
  const blobs = await readBlobs(repo, listing.match(/^\w+/gm) ?? []);
  return blobs.flatMap((blob) => blob?.toString().split("\n") ?? []);
}

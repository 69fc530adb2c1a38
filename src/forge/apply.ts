import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { createGit, GitError, records } from "../repo/git.ts";
import type { Repo } from "../repo/open.ts";
import { withTreeIndex, writeTree } from "../repo/scratch.ts";
import { snapshotWorktree } from "../repo/snapshot.ts";
import { Exit, GodmodeError } from "../system/errors.ts";
import { shellWords } from "../system/shell-words.ts";
import type { FoundRace, SavedRace } from "./folder.ts";

export interface ChosenPatch {
  agent: string;
  status: string;
  /** A reviewer passed it. */
  reviewed: boolean;
  path: string;
  bytes: Buffer;
}

/** The winner's patch, unless an agent is named. */
export function choosePatch(race: Omit<SavedRace, "proposals">, named: string | undefined): ChosenPatch {
  const kept = race.ranking.filter((name) => race.results[name]?.patch);
  const choices = kept.length > 0 ? `Name one with --agent: ${kept.join(", ")}.` : "No agent left a patch.";
  const agent = named ?? race.winner;
  if (!agent) throw new GodmodeError("forge.no_winner", `Run ${race.run} has no winner.`, choices);
  const entry = race.ranking.includes(agent) ? race.results[agent] : undefined;
  if (!entry?.patch) throw new GodmodeError("forge.no_patch", `Run ${race.run} has no patch by ${agent}.`, choices);
  const path = join(race.dir, basename(entry.patch));
  if (!existsSync(path))
    throw new GodmodeError("forge.discarded", `The patches of run ${race.run} were discarded.`, "Race again.");
  return { agent, status: entry.status, reviewed: entry.review?.decision === "agree", path, bytes: readFileSync(path) };
}

/** git apply takes any lines that look alike, so where the user has edited a hunk's place it may patch a twin. */
async function wouldMisplace(repo: Repo, bytes: Buffer): Promise<boolean> {
  const { tree } = await snapshotWorktree(repo);
  const applied = (...flags: string[]): Promise<string | GitError> =>
    withTreeIndex(repo, tree, async (git) => {
      await git(["apply", "--cached", "--whitespace=nowarn", ...flags], { stdin: bytes });
      return writeTree(git);
    }).catch((error: unknown) => {
      if (error instanceof GitError) return error;
      throw error;
    });
  const [searched, merged] = await Promise.all([applied(), applied("--3way")]);
  return typeof merged === "string"
    ? typeof searched === "string" && merged !== searched
    : /with conflicts/.test(merged.stderr);
}

/** Builders see the whole project, also what a sparse checkout leaves out. */
async function requireCheckedOut({ root, user }: Repo, agent: string, files: string[]): Promise<void> {
  const absent = files.filter((file) => !existsSync(join(root, file)));
  if (absent.length === 0) return;
  const entries = new Set(records(await user(["ls-files", "-t", "-z"])));
  const folders = new Set(absent.filter((file) => entries.has(`S ${file}`)).map(dirname));
  if (folders.size === 0) return;
  const message = `The patch by ${agent} edits files that your sparse checkout leaves out. Nothing was changed.`;
  const command = shellWords(["git", "-C", root, "sparse-checkout", "add", "--", ...folders]);
  throw new GodmodeError("forge.conflict", message, `Run \`${command}\`, then apply it again.`, Exit.no);
}

/** Applies the patch to the working tree, wholly or not at all. The index is left alone. Returns the files. */
export async function applyPatch(repo: Repo, { agent, path, bytes }: ChosenPatch): Promise<string[]> {
  // Out of reach of an interrupt: half a patch would be worse than a late exit.
  const git = createGit({ ...repo.machine, signal: new AbortController().signal }, repo.root);
  const apply = (...flags: string[]): Promise<Buffer> =>
    git(["apply", "--whitespace=nowarn", "--no-ignore-whitespace", ...flags], { stdin: bytes });
  const refusal = async (...flags: string[]): Promise<string | null> => {
    try {
      await apply("--check", ...flags);
      return null;
    } catch (error) {
      if (!(error instanceof GitError)) throw error;
      return error.stderr.trim().split("\n").slice(0, 6).join("; ");
    }
  };

  const listed = records(await apply("--numstat", "-z")).map((record) => record.replace(/^[\d-]+\t[\d-]+\t/, ""));
  const files = listed.filter(Boolean);
  await requireCheckedOut(repo, agent, files);
  const conflict =
    (await refusal()) ?? ((await wouldMisplace(repo, bytes)) && "you have edited the lines that it changes");
  if (conflict) {
    const [message, hint] =
      (await refusal("--reverse")) === null
        ? [`The patch by ${agent} is applied already.`, "There is nothing to do."]
        : [
            `The patch by ${agent} does not fit your files as they are now (${conflict}).`,
            `Race again, or merge it by hand from ${path}`,
          ];
    throw new GodmodeError("forge.conflict", `${message} Nothing was changed.`, hint, Exit.no);
  }
  repo.machine.signal.throwIfAborted();
  await apply();
  return files;
}

/** Returns how many patches there were. */
export function discardPatches({ dirs }: FoundRace): number {
  const patches = dirs.flatMap((dir) =>
    readdirSync(dir)
      .filter((name) => name.endsWith(".patch"))
      .map((name) => join(dir, name)),
  );
  for (const path of patches) rmSync(path);
  return patches.length;
}

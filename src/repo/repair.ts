import { readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { codeOf } from "../system/errors.ts";
import { GitError } from "./git.ts";
import { openRepo, type Repo } from "./open.ts";
import { looseObjects } from "./prune.ts";

function isIntact(file: string): boolean {
  try {
    // The stream ends in a checksum of its content.
    return process.getBuiltinModule("node:zlib").inflateSync(readFileSync(file)).length > 0;
  } catch {
    return false;
  }
}

async function damagedPacks(repo: Repo, folder: string): Promise<string[]> {
  const files = readdirSync(folder).map((name) => join(folder, name));
  const damaged: string[] = [];
  for (const index of files.filter((file) => file.endsWith(".idx"))) {
    await repo.own(["verify-pack", index]).catch((error: unknown) => {
      if (!(error instanceof GitError)) throw error;
      damaged.push(...files.filter((file) => file.startsWith(index.slice(0, -"idx".length))));
    });
  }
  return damaged;
}

/**
 * A crash or a full disk can leave an object of the private repository cut short, and git never writes again what it
 * seems to have. So when `work` fails, the damaged objects are removed and, if there were any, it runs once more.
 */
export async function withRepair<T>(repo: Repo, work: (repo: Repo) => Promise<T>): Promise<T> {
  try {
    return await work(repo);
  } catch (error) {
    if (repo.machine.signal.aborted || !/^(git|repo)\./.test(codeOf(error) ?? "")) throw error;
    const objects = join(repo.ownDir, "objects");
    const loose = looseObjects(objects).map(({ file }) => file);
    const damaged = [...loose.filter((file) => !isIntact(file)), ...(await damagedPacks(repo, join(objects, "pack")))];
    if (damaged.length === 0) throw error;
    for (const file of damaged) rmSync(file, { force: true });
    // Opened anew, so that no failed listing is remembered.
    return work(await openRepo(repo.machine));
  }
}

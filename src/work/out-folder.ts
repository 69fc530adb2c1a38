import {
  accessSync,
  constants,
  copyFileSync,
  existsSync,
  lstatSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { createGit, probe } from "../repo/git.ts";
import { workTreeRoot } from "../repo/open.ts";
import { SOURCES_FILE } from "../review/sources.ts";
import { GodmodeError, messageOf } from "../system/errors.ts";
import { makePrivateFolder, typedPath, writePrivateFile } from "../system/files.ts";
import type { Machine } from "../system/machine.ts";
import { isInside } from "../system/paths.ts";
import { CONVERGE_FILE, RECORD_FILE } from "./folder.ts";

/** Lists what godmode put in the folder. Nothing else there is ever replaced or removed. */
const MANIFEST = ".godmode-files";
const RESULTS = [CONVERGE_FILE, RECORD_FILE];
const ALWAYS_WRITTEN = [...RESULTS, SOURCES_FILE, "SUMMARY.md", "pack.xml", "pack-meta.json"];

function ownFiles(folder: string): string[] {
  const manifest = join(folder, MANIFEST);
  const listed = existsSync(manifest) ? readFileSync(manifest, "utf8").split("\n") : [];
  return readdirSync(folder).filter((name) => listed.includes(name));
}

function refuseToReplace(folder: string, names: string[], where = ""): void {
  const own = ownFiles(folder);
  const taken = names.find((name) => !own.includes(name) && lstatSync(join(folder, name), { throwIfNoEntry: false }));
  if (!taken) return;
  const message = `--out would replace ${join(folder, taken)}, which godmode did not write.`;
  throw new GodmodeError("input.out", message, `Name a new or empty folder.${where}`);
}

/** Files that git sees would be part of the next change, so every review would leave the gate stale. */
async function refuseToJoinChange(machine: Machine, folder: string): Promise<void> {
  const root = await workTreeRoot(machine);
  const real = realpathSync(folder);
  if (!root || !isInside(root, real) || real.split("/").includes(".git")) return;
  const names = [MANIFEST, ...ALWAYS_WRITTEN];
  const ignored = await probe(createGit(machine, real), ["check-ignore", "--", ...names]);
  if (ignored?.split("\n").length === names.length) return;
  const message = `--out ${folder} is in the repository and not ignored, so its files would join the change.`;
  throw new GodmodeError("input.out", message, "Name a new or empty folder, or one that git ignores.");
}

/** Readies `--out`. An earlier round's result goes now, so that it cannot be taken for this round's. */
export async function prepareOutFolder(machine: Machine, typed: string): Promise<string> {
  const folder = typedPath(machine, typed);
  try {
    makePrivateFolder(folder);
    accessSync(folder, constants.W_OK);
    if (readdirSync(folder).length === 0) writeFileSync(join(folder, ".gitignore"), "*\n");
    else await refuseToJoinChange(machine, folder);
    refuseToReplace(folder, ALWAYS_WRITTEN);
    // The rest stays for now: this round may name it as input.
    for (const name of RESULTS) rmSync(join(folder, name), { force: true });
    return folder;
  } catch (error) {
    if (error instanceof GodmodeError) throw error;
    throw new GodmodeError(
      "input.out",
      `Cannot use --out ${typed}: ${messageOf(error)}`,
      "Name a folder that you can write to.",
    );
  }
}

export function copyRunFiles(runFolder: string, out: string): void {
  const entries = readdirSync(runFolder, { withFileTypes: true });
  const names = entries.filter((entry) => entry.isFile() && !entry.name.startsWith(".")).map(({ name }) => name);
  refuseToReplace(out, names, ` This run's files are in ${runFolder}`);
  // Removed, not written through: a link of that name could lead anywhere.
  for (const name of ownFiles(out)) rmSync(join(out, name));
  writePrivateFile(join(out, MANIFEST), names.join("\n"));
  for (const name of names) copyFileSync(join(runFolder, name), join(out, name));
}

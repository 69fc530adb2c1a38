import { copyFileSync, existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { GodmodeError, messageOf } from "../system/errors.ts";
import { typedPath } from "../system/files.ts";
import type { Machine } from "../system/machine.ts";

const EARLIER_RESULT = /^(converge\.json|review\.json|sources\.json|SUMMARY\.md|.+-(findings|before-repair)\.md)$/;

/** Readies `--out`. An earlier round's result goes now, so that it cannot be taken for this round's. */
export function prepareOutFolder(machine: Machine, typed: string): string {
  const folder = typedPath(machine, typed);
  try {
    // Inside the repository, a new folder would otherwise be part of the next change.
    if (mkdirSync(folder, { recursive: true, mode: 0o700 })) writeFileSync(join(folder, ".gitignore"), "*\n");
    if (!existsSync(join(folder, "pack-meta.json"))) return folder;
    for (const name of readdirSync(folder).filter((entry) => EARLIER_RESULT.test(entry))) rmSync(join(folder, name));
    return folder;
  } catch (error) {
    throw new GodmodeError(
      "input.out",
      `Cannot use --out ${typed}: ${messageOf(error)}`,
      "Name a folder that you can write to.",
    );
  }
}

export function copyRunFiles(runFolder: string, out: string): void {
  for (const entry of readdirSync(runFolder, { withFileTypes: true })) {
    if (!entry.isFile() || entry.name.startsWith(".")) continue;
    // Not written through: a link of that name could lead anywhere.
    rmSync(join(out, entry.name), { force: true });
    copyFileSync(join(runFolder, entry.name), join(out, entry.name));
  }
}

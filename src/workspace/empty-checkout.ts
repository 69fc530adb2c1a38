import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { makePrivateFolder } from "../system/files.ts";
import type { Paths } from "../system/paths.ts";
import { remove } from "../system/remove.ts";
import { type Checkout, claim, folderName } from "./checkout.ts";

/** The `.git` stops git and the CLIs from searching parent folders for a repository and its settings. */
export function makeEmptyRepository(folder: string): string {
  for (const part of ["objects", "refs"]) makePrivateFolder(join(folder, ".git", part));
  writeFileSync(join(folder, ".git/HEAD"), "ref: refs/heads/main\n");
  return folder;
}

/** A folder with no code. It keeps its path for `slot`, as some CLIs resume a conversation only where it began. */
export function leaseEmptyCheckout(paths: Paths, slot: string): Checkout {
  const { place, lock } = claim(makePrivateFolder(join(paths.cache, "empty")), folderName(slot));
  remove(place.dir);
  return {
    dir: makeEmptyRepository(place.dir),
    async release() {
      lock.release();
      return [];
    },
  };
}

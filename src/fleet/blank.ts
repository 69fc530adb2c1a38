import { dirname, join } from "node:path";
import { createGit } from "../repo/git.ts";
import { OWN_ENV, openRepo } from "../repo/open.ts";
import { makePrivateFolder } from "../system/files.ts";
import type { Machine } from "../system/machine.ts";
import { type Checkout, fillCheckout } from "../workspace/checkout.ts";
import type { PaneSlot } from "./station.ts";

/** Empties an agent's checkout in such a way that a snapshot can later fill it under the running program. */
export async function blankCheckout(machine: Machine, station: PaneSlot): Promise<Checkout> {
  const cwd = makePrivateFolder(join(dirname(station.checkout.dir), "blank"));
  await createGit(machine, cwd, OWN_ENV)(["init", "--quiet", "--template="]);
  const repo = await openRepo({ ...machine, cwd });
  return fillCheckout(repo, repo.emptyTree, station.checkout);
}

import { diffChange } from "../../repo/diff.ts";
import type { Copy } from "../../workspace/tests.ts";
import type { RaceConfig } from "../race-config.ts";
import { addedLint } from "./lint.ts";
import { type Measures, measure } from "./measure.ts";

export interface Inspection extends Measures {
  lint: number;
  brokenLinters: string[];
}

/** What the score needs to know of the patch that is checked out in `patched`. */
export async function inspect(config: RaceConfig, base: Copy, patched: Copy, tree: string): Promise<Inspection> {
  const files = await diffChange(config.repo, { baseTree: config.base, tree, baseCommit: null });
  const { added, broken } = await addedLint(base, patched, files);
  return { ...measure(files), lint: added, brokenLinters: broken };
}

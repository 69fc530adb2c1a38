import { SUBMODULE_MODE } from "../repo/objects.ts";
import { GodmodeError } from "../system/errors.ts";
import { sum } from "../system/sum.ts";
import type { ShownFile } from "../workspace/view.ts";
import type { Seated } from "./lineup.ts";

const MAX_LINES = 50;
const MAX_FILES = 3;

/** A minor bug asks no model, so it is allowed only while it is small enough to take in at a glance. */
export function emptyPanel(files: ShownFile[]): Seated {
  const lines = sum(files.map(({ added, removed }) => added + removed));
  const uncounted = files.find(({ opaque, mode }) => opaque || mode === SUBMODULE_MODE);
  if (lines > MAX_LINES || files.length > MAX_FILES || uncounted) {
    const size = uncounted
      ? `The lines of ${uncounted.path} cannot be counted`
      : `This change has ${lines} lines in ${files.length} files`;
    const message = `${size}; a minor bug may have ${MAX_LINES} lines in ${MAX_FILES} files.`;
    throw new GodmodeError("work.not_minor", message, "Have it reviewed: godmode work review --mode major-bug");
  }
  const quorum = { needed: 0, seats: [], named: false, author: null, self_review: false, disabled: [] };
  const notes = ["Minor bug: no model was asked. Only its size, added credentials and open blockers were checked."];
  return { seats: [], spares: [], quorum, inherits: () => [], notes };
}

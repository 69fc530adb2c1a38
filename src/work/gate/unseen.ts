import { isUtf8 } from "node:buffer";
import { join } from "node:path";
import { SUBMODULE_MODE } from "../../repo/objects.ts";
import type { ChangeUnderReview } from "../../review/change.ts";
import { excludedBy } from "../../workspace/exclusions.ts";

const SAMPLE_BYTES = 8000;

/** git calls a file binary for one NUL, which a comment can hold. So can UTF-16 source. */
async function holdsText(file: string): Promise<boolean> {
  const blob = Bun.file(file);
  if (!(await blob.exists())) return false;
  const sample = Buffer.from(await blob.slice(0, SAMPLE_BYTES).bytes());
  if (["fffe", "feff"].includes(sample.toString("hex", 0, 2))) return true;
  const controls = sample.filter((byte) => byte < 9 || (byte > 13 && byte < 27)).length;
  const wholeLines = sample.subarray(0, sample.lastIndexOf("\n") + 1);
  return controls === 0 || (wholeLines.length > 0 && isUtf8(wholeLines) && controls * 10 < sample.length);
}

/** Changed text that the review left out, under its settings or today's, although it is not excluded now. */
export async function unseenText({ repo, view, config }: ChangeUnderReview, leftOutThen: string[]): Promise<string[]> {
  const isExcluded = excludedBy(config.exclude);
  const missed = new Set(leftOutThen);
  const unseen: string[] = [];
  for (const { path, oldPath = path, hidden, oldOid, newOid } of view.files.filter(
    ({ mode }) => mode !== SUBMODULE_MODE,
  )) {
    if (!(hidden || missed.has(path)) || (isExcluded(path) && isExcluded(oldPath)) || oldOid === newOid) continue;
    if (!hidden || (await holdsText(join(repo.root, path)))) unseen.push(path);
  }
  return unseen;
}

import { digest } from "../../system/digest.ts";
import { memoized } from "../../system/memoized.ts";
import { sum } from "../../system/sum.ts";
import { isRead } from "../../workspace/coverage.ts";
import { readPatch } from "../../workspace/patch.ts";
import type { ShownFile } from "../../workspace/view.ts";
import type { Document } from "../documents.ts";
import { squeeze } from "../evidence/readings.ts";

export interface Line {
  line: number;
  text: string;
}

/** A run of changed lines with no unchanged one between. */
export interface Block {
  /** The lines of the old file that it replaces; equal, and the line after it, for an insertion. */
  oldStart: number;
  oldEnd: number;
  added: Line[];
  removed: Line[];
}

export interface ChangedFile {
  path: string;
  /** Its name and content in the base, which outlast renames between rounds. */
  basePath: string;
  baseOid: string | null;
  newOid: string | null;
  text: string | null;
  blocks: Block[];
  /** False where it is waived or unseen. */
  isRead: boolean;
}

/** A change, arranged for finding where an issue's code has gone. */
export interface ChangeMap {
  files: ChangedFile[];
  /** The files in which a line with this mark is added or removed. */
  byMark: Map<string, ChangedFile[]>;
}

/** Shorter lines (`}`, `else:`, `return nil`) turn up in every change. */
const DISTINCTIVE_LENGTH = 12;

/** Marks of the distinctive lines of the blocks, which tell that code apart wherever it moves. */
export function marksOf(blocks: Pick<Block, "added" | "removed">[]): string[] {
  const marks = blocks.flatMap(({ added, removed }) =>
    Object.entries({ "+": added, "-": removed }).flatMap(([sign, lines]) =>
      lines
        .map(({ text }) => squeeze(text))
        .filter((code) => code.length >= DISTINCTIVE_LENGTH)
        .map((code) => `${code.length}${sign}${Bun.hash.xxHash3(code).toString(36)}`),
    ),
  );
  return [...new Set(marks)];
}

/** How many characters of code the marks stand for. */
export function weightOf(marks: string[]): number {
  return sum(marks.map((mark) => Number.parseInt(mark, 10)));
}

/** Names all that is done to a file, on whatever base, as git's patch id does. */
export const patchIdOf = memoized(({ blocks, newOid }: ChangedFile): string => {
  const edits = blocks.map(({ added, removed }) => [added, removed].map((lines) => lines.map(({ text }) => text)));
  return digest(edits.length > 0 ? edits : newOid).slice(0, 12);
});

function blocksOf(patch: string): Block[] {
  const blocks: Block[] = [];
  let block: Block | undefined;
  for (const { sign, text, oldLine, newLine } of readPatch(patch)) {
    if (sign === " " || sign === "@") block = undefined;
    if (sign !== "+" && sign !== "-") continue;
    if (!block) {
      block = { oldStart: oldLine, oldEnd: oldLine, added: [], removed: [] };
      blocks.push(block);
    }
    if (sign === "+") block.added.push({ line: newLine, text: text.slice(1) });
    else {
      block.removed.push({ line: oldLine, text: text.slice(1) });
      block.oldEnd = oldLine + 1;
    }
  }
  return blocks;
}

/** `documents` count as wholly new text: a plan under review is its own change. */
export function mapChange(shown: ShownFile[], documents: Document[]): ChangeMap {
  const files: ChangedFile[] = [
    ...documents.map(({ path, text }) => {
      const added = text.split("\n").map((content, index) => ({ line: index + 1, text: content }));
      return {
        path,
        basePath: path,
        baseOid: null,
        newOid: null,
        text,
        isRead: true,
        blocks: [{ oldStart: 0, oldEnd: 0, added, removed: [] }],
      };
    }),
    ...shown.map((file) => ({
      path: file.path,
      basePath: file.oldPath ?? file.path,
      baseOid: file.oldOid,
      newOid: file.newOid,
      text: file.text,
      blocks: blocksOf(file.withheld ?? file.patch),
      isRead: isRead(file),
    })),
  ];
  const byMark = new Map<string, ChangedFile[]>();
  for (const file of files) {
    for (const mark of marksOf(file.blocks)) {
      const holders = byMark.get(mark);
      if (holders) holders.push(file);
      else byMark.set(mark, [file]);
    }
  }
  return { files, byMark };
}

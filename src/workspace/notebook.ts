import * as v from "valibot";
import { digest } from "../system/digest.ts";
import { parseJson } from "../system/json.ts";
import { sum } from "../system/sum.ts";

const NotebookFile = v.object({
  cells: v.array(
    v.object({
      cell_type: v.picklist(["code", "markdown", "raw"]),
      source: v.union([v.string(), v.array(v.string())]),
      outputs: v.optional(v.array(v.unknown()), []),
    }),
  ),
});

export interface Notebook {
  /** Each cell under a `# %%` line, which has no number, so that a new cell changes no other. */
  source: Buffer;
  outputs: number;
  outputsDigest: string;
}

/** Null unless it is a Jupyter notebook that parses. */
export function readNotebook(path: string, bytes: Buffer): Notebook | null {
  const cells = /\.ipynb$/i.test(path) && parseJson(NotebookFile, new TextDecoder().decode(bytes))?.cells;
  if (!cells) return null;
  const source = cells.map(({ cell_type, source }) => `# %% [${cell_type}]\n${[source].flat().join("")}\n`);
  return {
    source: Buffer.from(source.join("")),
    outputs: sum(cells.map(({ outputs }) => outputs.length)),
    outputsDigest: digest(cells.flatMap(({ outputs }) => outputs)),
  };
}

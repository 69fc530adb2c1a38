import { currentSubfolder } from "../../repo/open.ts";
import { GodmodeError } from "../../system/errors.ts";
import { shellWords } from "../../system/shell-words.ts";
import type { ReviewResult } from "../converge.ts";
import type { PreparedRound } from "../prepare.ts";
import type { ReviewRecord } from "../record.ts";
import type { PanelRequest } from "../request.ts";
import type { Bench } from "./cross-examine.ts";

export interface Scrutiny {
  crossExamine: boolean;
  /** The test command, if blockers are to be proved. */
  proveWith: string | null;
  notes: string[];
}

export function scrutinyFor(wishes: PanelRequest, { reviewed, stage }: PreparedRound): Scrutiny {
  const { repo, config } = reviewed;
  // Later rounds run it again from wherever they start, so the folder is part of the command.
  const folder = wishes.test && currentSubfolder(repo);
  const command = folder ? `cd ${shellWords([`./${folder}`])} || exit; ${wishes.test}` : (wishes.test ?? config.test);
  const proves = stage === "code" && (wishes.prove ?? config.prove);
  if (proves && !command) {
    throw new GodmodeError(
      "usage.no_test",
      "Proving a blocker needs the command that runs the tests.",
      'Give --test "COMMAND", or set "test" in config.',
    );
  }
  const notes =
    wishes.test && !proves ? ["--test was not run: it is for --prove. To run the tests: godmode work gate"] : [];
  return { crossExamine: wishes.crossExamine ?? config.cross_examine, proveWith: (proves && command) || null, notes };
}

/** Adds tests and cross-examinations to the record. A test comes first: what it reproduces is past argument. */
export async function scrutinise(
  bench: Bench,
  { crossExamine, proveWith }: Scrutiny,
  record: ReviewRecord,
  decide: () => Promise<ReviewResult>,
): Promise<void> {
  const { open } = bench.hearing;
  if (open.some(({ reproduction }) => reproduction))
    record.proofs.push(...(await (await import("./prove.ts")).rerunProofs(bench, open)));
  if (proveWith)
    record.proofs.push(...(await (await import("./prove.ts")).prove(bench, (await decide()).issues, proveWith)));
  if (!crossExamine) return;
  const { exchanges, notes } = await (await import("./cross-examine.ts")).crossExamine(bench, (await decide()).issues);
  record.exchanges.push(...exchanges);
  record.notes.push(...notes);
}

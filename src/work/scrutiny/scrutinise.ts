import { currentSubfolder } from "../../repo/open.ts";
import { GodmodeError } from "../../system/errors.ts";
import { shellWords } from "../../system/shell-words.ts";
import { type Replies, roundIssues } from "../converge.ts";
import type { PreparedRound } from "../prepare.ts";
import type { ReviewRecord } from "../record.ts";
import type { PanelRequest } from "../request.ts";
import type { ReviewPanel } from "./cross-examine.ts";

export interface Scrutiny {
  crossExamine: boolean;
  /** The test command, if blockers are to be proved. */
  proveWith: string | null;
  notes: string[];
}

export function scrutinyFor(options: PanelRequest, { reviewed, stage }: PreparedRound): Scrutiny {
  const { repo, config } = reviewed;
  // Later rounds run it again from wherever they start, so the folder is part of the command.
  const folder = options.test && currentSubfolder(repo);
  const command = folder ? `cd ${shellWords([`./${folder}`])} || exit; ${options.test}` : (options.test ?? config.test);
  const proves = stage === "code" && (options.prove ?? config.prove);
  if (proves && !command) {
    throw new GodmodeError(
      "usage.no_test",
      "Proving a blocker needs the command that runs the tests.",
      'Give --test "COMMAND", or set "test" in config.',
    );
  }
  const notes =
    options.test && !proves ? ["--test was not run: it is for --prove. To run the tests: godmode work gate"] : [];
  return { crossExamine: options.crossExamine ?? config.cross_examine, proveWith: (proves && command) || null, notes };
}

/** The record with tests and cross-examinations added. A test comes first: what it reproduces is past argument. */
export async function scrutinise(
  panel: ReviewPanel,
  { crossExamine, proveWith, notes }: Scrutiny,
  asked: ReviewRecord,
  replies: Replies,
): Promise<ReviewRecord> {
  const { openIssues, sources } = panel.question;
  let record = { ...asked, notes: [...asked.notes, ...notes] };
  try {
    if (openIssues.some(({ reproduction }) => reproduction)) {
      record = { ...record, proofs: await (await import("./prove.ts")).rerunProofs(panel, openIssues) };
    }
    if (proveWith) {
      const { prove } = await import("./prove.ts");
      const proofs = await prove(panel, await roundIssues(record, replies, sources), proveWith);
      record = { ...record, proofs: [...record.proofs, ...proofs] };
    }
    if (!crossExamine) return record;
    const examined = await (await import("./cross-examine.ts")).crossExamine(
      panel,
      await roundIssues(record, replies, sources),
    );
    return {
      ...record,
      exchanges: [...record.exchanges, ...examined.exchanges],
      notes: [...record.notes, ...examined.notes],
    };
  } catch (error) {
    // An interrupted round is still recorded, with what had been shown by then.
    if (!panel.run.signal.aborted) throw error;
    return record;
  }
}

import type { Config } from "../../config/schema.ts";
import { GodmodeError } from "../../system/errors.ts";
import type { Convergence } from "../converge.ts";
import type { ReviewRecord } from "../record.ts";
import type { PanelRequest } from "../request.ts";
import type { Bench } from "./cross-examine.ts";

export interface Scrutiny {
  crossExamine: boolean;
  /** The test command, if blockers are to be proved. */
  proveWith: string | null;
}

export function scrutinyFor(wishes: PanelRequest, config: Config, stage: ReviewRecord["stage"]): Scrutiny {
  const command = wishes.test ?? config.test;
  const proves = stage === "code" && (wishes.prove ?? config.prove);
  if (proves && !command) {
    throw new GodmodeError(
      "usage.no_test",
      "Proving a blocker needs the command that runs the tests.",
      'Give --test "COMMAND", or set "test" in config.',
    );
  }
  return { crossExamine: wishes.crossExamine ?? config.cross_examine, proveWith: (proves && command) || null };
}

/** Adds tests and cross-examinations to the record. A test comes first: what it reproduces is past argument. */
export async function scrutinise(
  bench: Bench,
  { crossExamine, proveWith }: Scrutiny,
  record: ReviewRecord,
  decide: () => Promise<Convergence>,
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

import type { Run } from "../../panel/run.ts";
import { currentSubfolder } from "../../repo/open.ts";
import type { ReviewQuestion } from "../../review/question.ts";
import { GodmodeError } from "../../system/errors.ts";
import { shellWords } from "../../system/shell-words.ts";
import { describeLevel, requireSandbox } from "../../workspace/sandbox/level.ts";
import { type Replies, roundIssues } from "../converge.ts";
import type { PreparedRound } from "../prepare.ts";
import type { ReviewRecord } from "../record.ts";
import type { PanelRequest } from "../request.ts";
import type { ReviewPanel } from "./cross-examine.ts";
import type { Proof } from "./proof.ts";
import type { Suite } from "./prove.ts";

export interface Scrutiny {
  crossExamine: boolean;
  /** The test command, if blockers are to be proved. */
  proveWith: string | null;
  /** False for `--no-sandbox`. */
  sandbox: boolean;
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
  return {
    crossExamine: options.crossExamine ?? config.cross_examine,
    proveWith: (proves && command) || null,
    sandbox: options.sandbox ?? true,
    notes,
  };
}

/** Tries each test command that this round will need, before any reviewer is paid. */
export async function prepareSuites(
  run: Run,
  { reviewed, pack }: ReviewQuestion,
  scrutiny: Scrutiny,
): Promise<Suite[]> {
  const commands = new Set(
    [...pack.issues.map(({ reproduction }) => reproduction?.command), scrutiny.proveWith].flatMap(
      (command) => command ?? [],
    ),
  );
  if (commands.size === 0) return [];
  const sandbox = await requireSandbox(reviewed.repo.machine, reviewed.config.sandbox, scrutiny.sandbox);
  const { prepareSuite } = await import("./prove.ts");
  const suites: Suite[] = [];
  for (const command of commands) suites.push(await prepareSuite(run, reviewed, sandbox, command));
  return suites;
}

/** The record with tests and cross-examinations added. A test comes first: what it reproduces is past argument. */
export async function scrutinise(
  panel: ReviewPanel,
  { crossExamine, proveWith, notes }: Scrutiny,
  suites: Suite[],
  asked: ReviewRecord,
  replies: Replies,
): Promise<ReviewRecord> {
  const { pack, sources } = panel.question;
  let record = { ...asked, notes: [...asked.notes, ...notes] };
  const add = ({ setup: { sandbox } }: Suite, proofs: Proof[]): void => {
    const notes = new Set([
      ...record.notes,
      ...(proofs.length > 0 ? [`Proofs ran ${describeLevel(sandbox.level)}.`] : []),
    ]);
    const marked = proofs.map((proof) => ({ ...proof, sandbox: sandbox.level }));
    record = { ...record, notes: [...notes], proofs: [...record.proofs, ...marked] };
  };
  try {
    for (const suite of suites)
      add(suite, await (await import("./prove.ts")).rerunProofs({ ...panel, suite }, pack.issues));
    const suite = suites.find(({ command }) => command === proveWith);
    if (suite) {
      const { prove } = await import("./prove.ts");
      add(suite, await prove({ ...panel, suite }, await roundIssues(record, replies, sources)));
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

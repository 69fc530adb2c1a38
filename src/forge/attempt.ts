import { basename, join } from "node:path";
import { addUsage } from "../agents/usage.ts";
import type { Answer } from "../panel/question.ts";
import type { Run } from "../panel/run.ts";
import { diffChange } from "../repo/diff.ts";
import { masked } from "../review/documents.ts";
import { fileNameFor } from "../store/runs.ts";
import { writePrivateFile } from "../system/files.ts";
import type { Arena } from "./arena.ts";
import { outputElement, promptOf } from "./briefing.ts";
import { type Built, build } from "./build.ts";
import type { Contestant } from "./contestant.ts";
import type { Trees } from "./edits.ts";
import type { Baseline } from "./fitness/baseline.ts";
import { type Trial, tryPatch } from "./fitness/trial.ts";
import { savePatch } from "./folder.ts";
import buildRequest from "./prompts/build.md" with { type: "text" };
import mendRequest from "./prompts/mend.md" with { type: "text" };
import { addedLint } from "./score/lint.ts";
import { type Measures, measure } from "./score/measure.ts";

export interface Race {
  run: Run;
  arena: Arena;
  baseline: Baseline;
  /** The user's code, which patches apply to. */
  original: string;
  /** What agents start from: that, with the chosen tests. */
  start: Trees;
  briefing: string[];
}

interface Inspection extends Measures {
  lint: number;
  brokenLinters: string[];
}

/** One contestant's work, and what running it showed. */
export interface Attempt extends Contestant {
  built: Built;
  answers: Answer[];
  trial: Trial<Inspection>;
  patch: string | null;
  /** The name of the file with all its edits, where `patch` lacks some. */
  whole: string | null;
}

export function gaveUp({ answers }: Pick<Attempt, "answers">): string | undefined {
  return /^\W*GIVE[ _]UP\W*(.*)/im.exec(answers.at(-1)?.texts[0] ?? "")?.[1];
}

export function totalUsage({ answers }: Attempt): Answer["usage"] {
  return answers.reduce<Answer["usage"]>((sum, { usage }) => addUsage(sum, usage), null);
}

/** Saves the patch as `name`, then runs it. */
export async function examine(
  race: Race,
  built: Built,
  name: string,
): Promise<Pick<Attempt, "trial" | "patch" | "whole">> {
  const { arena, baseline, original, run } = race;
  const save = async (tree: string, as = name): Promise<string | null> =>
    tree === arena.base ? null : savePatch(arena.repo, run.dir, as, original, tree);
  const first = await save(built.real);
  const tried = await tryPatch(arena, baseline, built.real, async (dir, tree) => {
    const files = await diffChange(arena.repo, { baseTree: arena.base, tree, baseCommit: null });
    const { added, broken } = await addedLint(arena, baseline.dir, dir, files);
    return { ...measure(files), lint: added, brokenLinters: broken };
  });
  if (tried.output) writePrivateFile(join(run.dir, `${fileNameFor(name)}-fitness.log`), await masked(tried.output));
  const spoilt = `changed a line that holds a credential, in ${built.masked.join(", ")}`;
  const trial: Trial<Inspection> =
    built.masked.length > 0 ? { ...tried, status: "failed", reason: spoilt, tampered: [] } : tried;
  if (trial.tree === built.real) return { trial, patch: first, whole: null };
  const whole = await save(built.real, `${name}-whole`);
  return { trial, patch: await save(trial.tree), whole: whole && basename(whole) };
}

export function buildPrompt(race: Race, extraAsk = "", elements: string[] = []): string {
  return promptOf([buildRequest, extraAsk].filter(Boolean).join("\n"), [...race.briefing, ...elements]);
}

export async function attempt(race: Race, contestant: Contestant): Promise<Attempt> {
  const { run, arena } = race;
  const turn = async (from: Trees, prompt: string, earlier: Answer[]): Promise<Attempt> => {
    const built = await build(run, arena, contestant, from, "build", prompt);
    return {
      ...contestant,
      built,
      answers: [...earlier, built.answer],
      ...(await examine(race, built, contestant.name)),
    };
  };

  const first = await turn(race.start, buildPrompt(race), []);
  const { trial, built } = first;
  const mendable = trial.status === "failed" && !trial.failedHoldout && built.masked.length === 0;
  if (!mendable || built.answer.failure || gaveUp(first) !== undefined || contestant.agent.runsTests) return first;
  const second = await turn(
    built,
    buildPrompt(race, mendRequest, [await outputElement("failing-output", trial.output)]),
    first.answers,
  );
  return { ...second, built: { ...second.built, leftOut: [...new Set([...built.leftOut, ...second.built.leftOut])] } };
}

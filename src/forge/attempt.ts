import { basename, join } from "node:path";
import { addUsage } from "../agents/usage.ts";
import type { Answer } from "../panel/question.ts";
import type { Run } from "../panel/run.ts";
import { diffChange } from "../repo/diff.ts";
import { fileNameFor } from "../store/runs.ts";
import { writePrivateFile } from "../system/files.ts";
import { type Built, build } from "./build.ts";
import type { Builder } from "./builders.ts";
import type { Trees } from "./edits.ts";
import type { Baseline } from "./fitness/baseline.ts";
import { type Check, checkPatch } from "./fitness/check.ts";
import { savePatch } from "./folder.ts";
import { outputElement, promptOf } from "./prompt.ts";
import buildRequest from "./prompts/build.md" with { type: "text" };
import mendRequest from "./prompts/mend.md" with { type: "text" };
import type { RaceConfig } from "./race-config.ts";
import { addedLint } from "./score/lint.ts";
import { type Measures, measure } from "./score/measure.ts";

export interface Race {
  run: Run;
  config: RaceConfig;
  baseline: Baseline;
  /** The user's code, which patches apply to. */
  original: string;
  /** What agents start from: that, with the chosen tests. */
  start: Trees;
  taskElements: string[];
}

interface Inspection extends Measures {
  lint: number;
  brokenLinters: string[];
}

/** One builder's work, and what running it showed. */
export interface Attempt extends Builder {
  built: Built;
  answers: Answer[];
  check: Check<Inspection>;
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
): Promise<Pick<Attempt, "check" | "patch" | "whole">> {
  const { config, baseline, original, run } = race;
  const save = async (tree: string, as = name): Promise<string | null> =>
    tree === config.base ? null : savePatch(config.repo, run.dir, as, original, tree);
  const first = await save(built.real);
  const tried = await checkPatch(config, baseline, built.real, async (dir, tree) => {
    const files = await diffChange(config.repo, { baseTree: config.base, tree, baseCommit: null });
    const { added, broken } = await addedLint({ repo: config.repo, ...config.copies }, baseline.copy.dir, dir, files);
    return { ...measure(files), lint: added, brokenLinters: broken };
  });
  if (tried.output) writePrivateFile(join(run.dir, `${fileNameFor(name)}-fitness.log`), tried.output);
  const spoilt = `changed a line that holds a credential, in ${built.masked.join(", ")}`;
  const check: Check<Inspection> =
    built.masked.length > 0 ? { ...tried, status: "failed", reason: spoilt, tampered: [] } : tried;
  if (check.tree === built.real) return { check, patch: first, whole: null };
  const whole = await save(built.real, `${name}-whole`);
  return { check, patch: await save(check.tree), whole: whole && basename(whole) };
}

export function buildPrompt(race: Race, extraAsk = "", elements: string[] = []): string {
  return promptOf([buildRequest, extraAsk].filter(Boolean).join("\n"), [...race.taskElements, ...elements]);
}

export async function attempt(race: Race, builder: Builder): Promise<Attempt> {
  const { run, config } = race;
  const turn = async (from: Trees, prompt: string, earlier: Answer[]): Promise<Attempt> => {
    const built = await build(run, config, builder, from, "build", prompt);
    return {
      ...builder,
      built,
      answers: [...earlier, built.answer],
      ...(await examine(race, built, builder.name)),
    };
  };

  const first = await turn(race.start, buildPrompt(race), []);
  const { check, built } = first;
  const mendable = check.status === "failed" && !check.failedHoldout && built.masked.length === 0;
  if (!mendable || built.answer.failure || gaveUp(first) !== undefined || builder.agent.runsTests) return first;
  const second = await turn(
    built,
    buildPrompt(race, mendRequest, [await outputElement("failing-output", check.output)]),
    first.answers,
  );
  return { ...second, built: { ...second.built, leftOut: [...new Set([...built.leftOut, ...second.built.leftOut])] } };
}

import type { ChangeUnderReview } from "../review/change.ts";
import { branch, instruction, leaf } from "../review/pack/xml.ts";
import { masked } from "../workspace/credentials.ts";
import type { Baseline } from "./fitness/baseline.ts";
import { matcher } from "./fitness/protect.ts";
import { summariseProject } from "./project-summary.ts";
import type { RaceTerms } from "./race-config.ts";

const MAX_OUTPUT_CHARACTERS = 12_000;

/** The end of what a run printed, which `runTests` has masked. */
export function outputElement(name: string, output: string, characters = MAX_OUTPUT_CHARACTERS): string {
  return output.trim() && leaf(name, {}, output.slice(-characters));
}

/** Nothing at all for no items. */
export function listElement(name: string, items: string[]): string {
  return items.length > 0 ? leaf(name, {}, items.join("\n")) : "";
}

/** The user's own words. */
export async function taskElements({ task, notes }: RaceTerms): Promise<string[]> {
  return [leaf("task", {}, await masked(task)), notes && leaf("notes", {}, await masked(notes))];
}

/** What every agent in a race is told about the task and the project. It never mentions the holdout. */
export async function describeTask(
  reviewed: ChangeUnderReview,
  terms: RaceTerms,
  baselineOutput: string,
  holdoutFiles: string[],
): Promise<string[]> {
  const paths = [...new Set(await reviewed.view.paths()).difference(new Set(holdoutFiles))];
  const { languages, conventions, likelyFiles } = summariseProject(paths, terms.task, baselineOutput);
  const rules = reviewed.rules.map(({ path, text }) => leaf("doc", { path }, text));
  return [
    ...(await taskElements(terms)),
    branch("project", {}, [
      listElement("languages", languages),
      listElement("conventions", conventions),
      listElement("likely-files", likelyFiles),
      listElement("documents", reviewed.references),
      ...rules,
    ]),
  ];
}

/** What builders are told of the checks. */
export async function describeChecks(
  terms: RaceTerms,
  { passes, fitness }: Baseline,
  hidden: string[],
): Promise<string[]> {
  const { subfolder, projectTest, protect, allow } = terms;
  const mayBeTold = (pattern: string): boolean => !hidden.some(matcher([pattern]));
  return [
    leaf("fitness", { folder: subfolder || ".", "passes-before-any-patch": passes }, await masked(terms.fitness)),
    passes ? "" : outputElement("output-before-any-patch", fitness.output),
    projectTest ? leaf("project-test", {}, await masked(projectTest)) : "",
    listElement("protected", protect.filter(mayBeTold)),
    listElement("may-edit", allow),
  ];
}

export function promptOf(ask: string, elements: string[]): string {
  return `${branch("forge", {}, [instruction("ask", ask), ...elements])}\n`;
}

import type { ChangeUnderReview } from "../review/change.ts";
import { masked } from "../review/documents.ts";
import { branch, leaf } from "../review/pack/xml.ts";
import { summariseProject } from "./project-summary.ts";

const MAX_GUIDE_CHARACTERS = 20_000;
const MAX_GUIDES = 4;
const MAX_OUTPUT_CHARACTERS = 12_000;

/** What a failing run printed, fit to be shown to a model. */
export async function outputElement(name: string, output: string): Promise<string> {
  return output.trim() && leaf(name, {}, (await masked(output)).slice(-MAX_OUTPUT_CHARACTERS));
}

/** What every agent in a race is told about the task and the project. It never mentions the holdout. */
export async function describeTask(
  reviewed: ChangeUnderReview,
  task: string,
  context: string,
  baselineOutput: string,
  holdoutFiles: string[],
): Promise<string[]> {
  const paths = [...new Set(await reviewed.view.paths()).difference(new Set(holdoutFiles))];
  const { languages, conventions, likelyFiles } = summariseProject(paths, task, baselineOutput);
  const list = (name: string, items: string[]): string | false => items.length > 0 && leaf(name, {}, items.join("\n"));
  const guides = reviewed.rules
    .slice(0, MAX_GUIDES)
    .map(({ path, text }) => leaf("doc", { path }, text.slice(0, MAX_GUIDE_CHARACTERS)));
  return [
    leaf("task", {}, await masked(task)),
    context && leaf("notes", {}, await masked(context)),
    branch("project", {}, [
      list("languages", languages),
      list("conventions", conventions),
      list("likely-files", likelyFiles),
      ...guides,
    ]),
  ];
}

export function promptOf(ask: string, elements: string[]): string {
  return `${branch("forge", {}, [leaf("ask", {}, ask), ...elements])}\n`;
}

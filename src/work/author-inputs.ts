import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { probe } from "../repo/git.ts";
import type { Repo } from "../repo/open.ts";
import { type Document, type Input, readDocument } from "../review/documents.ts";
import { GodmodeError } from "../system/errors.ts";
import { masked } from "../workspace/credentials.ts";
import { matchedBy } from "../workspace/exclusions.ts";
import { isFolder } from "../workspace/folder-state.ts";
import type { ReviewRequest } from "./request.ts";

const PLANNING_FOLDER = "planning";
const PROJECT_RULES = /^(CODING-PRINCIPLES|ARCHITECTURE|PAGE-TEMPLATE|README)\.md$/i;
const MAX_OUTPUT_CHARACTERS = 20_000;

/** What the author supplies beside the change, with credentials masked. */
export interface AuthorInputs {
  plan: Document | null;
  failingTest: Document | null;
  failingOutput: string;
  answers: string;
  extras: Document[];
  context: string;
  /** For the user. */
  notes: string[];
}

/** The task's own file in `planning/`; for a plan review, failing that, the newest there. */
function usualPlan(repo: Repo, request: ReviewRequest, taskId: string): string | undefined {
  const folder = join(repo.root, PLANNING_FOLDER);
  // Links are skipped: nobody named this file, and one could lead out of the repository.
  const entries = isFolder(folder) ? readdirSync(folder, { withFileTypes: true }) : [];
  const plans = entries.filter((entry) => entry.isFile() && /\.md$/i.test(entry.name)).map(({ name }) => name);
  const stems = [taskId, taskId.replaceAll("/", "-")];
  const own = (request.mode === "major-bug" ? [...stems.map((stem) => `bugfix-${stem}`), ...stems] : stems)
    .map((stem) => `${stem}.md`)
    .find((name) => plans.includes(name));
  const age = (name: string): number => -statSync(join(folder, name)).mtimeMs;
  const newest = plans.filter((name) => !PROJECT_RULES.test(name)).sort((a, b) => age(a) - age(b))[0];
  const name = own ?? (request.mode === "plan" ? newest : undefined);
  return name && `${PLANNING_FOLDER}/${name}`;
}

/** An ignored or excluded plan is private, until the user names it or asks for a plan review. */
async function planOf(
  repo: Repo,
  request: ReviewRequest,
  taskId: string,
  exclude: string[],
): Promise<{ input?: Input; notes: string[] }> {
  const path = !request.planningDoc && usualPlan(repo, request, taskId);
  if (!path) return { input: request.planningDoc, notes: [] };
  const isPrivate =
    request.mode !== "plan" && (matchedBy(exclude)(path) || (await probe(repo.user, ["check-ignore", "--", path])));
  return isPrivate
    ? { notes: [`${path} is ignored or excluded, so it was not read. To send it, name it with --planning-doc.`] }
    : { input: { path: join(repo.root, path) }, notes: [] };
}

/** The start says what ran, and the end how it failed. */
function abridged(output: string): string {
  const half = MAX_OUTPUT_CHARACTERS / 2;
  const text = Bun.stripANSI(output);
  return text.length <= MAX_OUTPUT_CHARACTERS ? text : `${text.slice(0, half)}\n[…]\n${text.slice(-half)}`;
}

export async function readAuthorInputs(
  repo: Repo,
  request: ReviewRequest,
  taskId: string,
  exclude: string[],
): Promise<AuthorInputs> {
  const read = async (input: Input | undefined, flag: string): Promise<Document | null> =>
    input ? readDocument(repo, input, flag) : null;
  const { input, notes } = await planOf(repo, request, taskId, exclude);
  const plan = await read(input, "--planning-doc");
  if (request.mode === "plan" && !plan?.text.trim()) {
    const message = plan ? `The plan ${plan.path} is empty.` : `There is no plan to review in ${PLANNING_FOLDER}/.`;
    throw new GodmodeError("work.no_plan", message, "Write the plan, and name it with --planning-doc FILE.");
  }

  return {
    plan,
    failingTest: await read(request.failingTest, "--failing-test"),
    failingOutput: abridged((await read(request.failingTestOutput, "--failing-test-output"))?.text ?? ""),
    answers: (await read(request.priorRoundsFile, "--prior-rounds-file"))?.text ?? "",
    extras: await Promise.all(request.extraFiles.map((input) => readDocument(repo, input, "--extra-files"))),
    context: await masked(request.context),
    notes,
  };
}

import { basename } from "node:path";
import { MAX_CONFIG_LENGTH, tooLong } from "../config/document.ts";
import { effectiveConfig, loadUserConfig, PROJECT_CONFIG_PATH, parseProjectConfig } from "../config/load.ts";
import type { Config } from "../config/schema.ts";
import type { Change, FileChange, ResolvedChange, Target } from "../repo/change.ts";
import { type GitOptions, probe, records } from "../repo/git.ts";
import { readBlobs } from "../repo/objects.ts";
import { openRepo, type Repo } from "../repo/open.ts";
import { resolveChange } from "../repo/resolve.ts";
import { Exit, GodmodeError } from "../system/errors.ts";
import type { Machine } from "../system/machine.ts";
import { sum } from "../system/sum.ts";
import { isRead } from "../workspace/coverage.ts";
import { matchedBy, secretUnless } from "../workspace/exclusions.ts";
import { policyCommitOf, type View, viewChange } from "../workspace/view.ts";
import { masked } from "./documents.ts";
import { folderRuledBy, type ProjectDocuments, readRules } from "./rules.ts";

const MAX_MESSAGES = 50;

/** The code in question, under the policy of its base commit. */
export interface ChangeUnderReview extends ProjectDocuments {
  repo: Repo;
  change: Change;
  config: Config;
  view: View;
  /** The commit messages, newest first and masked: what the author claims. */
  messages: string;
  /** What the user should know about how the policy was read. */
  notes: string[];
  /** Rules and settings whose working copy is not what applied. */
  policyFiles: string[];
}

async function readFromBase(
  repo: Repo,
  { baseCommit }: Change,
  paths: string[],
  limit?: GitOptions["limit"],
): Promise<(string | null)[]> {
  const blobs = await readBlobs(repo, baseCommit ? paths.map((path) => `${baseCommit}:${path}`) : [], limit);
  return Promise.all(blobs.map((blob) => blob && new Blob([blob]).text()));
}

async function commitMessages(
  repo: Repo,
  { baseCommit, headCommit }: Change & Partial<ResolvedChange>,
): Promise<string> {
  if (!headCommit || headCommit === baseCommit) return "";
  // The base of a patch that is already committed is no part of the history.
  if (baseCommit && (await probe(repo.combined, ["merge-base", baseCommit, headCommit])) === null) return "";
  const range = baseCommit ? `${baseCommit}..${headCommit}` : headCommit;
  const messages = records(await repo.combined(["log", "-z", `-${MAX_MESSAGES}`, "--format=%B", range, "--"]));
  return masked(messages.map((message) => message.trim()).join("\n\n---\n\n"));
}

export async function loadChange(machine: Machine, target: Target): Promise<ChangeUnderReview> {
  return loadChangeIn(await openRepo(machine), target);
}

export async function loadChangeIn(repo: Repo, target: Target): Promise<ChangeUnderReview> {
  return describeChange(repo, await resolveChange(repo, target));
}

/** Loads two trees that are already known. */
export async function describeChange(repo: Repo, change: Change & Partial<ResolvedChange>): Promise<ChangeUnderReview> {
  const source = `${PROJECT_CONFIG_PATH} at ${change.baseCommit?.slice(0, 7)}`;
  const [user, [projectText]] = await Promise.all([
    loadUserConfig(repo.machine.paths),
    readFromBase(repo, change, [PROJECT_CONFIG_PATH], { bytes: MAX_CONFIG_LENGTH, error: tooLong(source) }),
  ]);
  const config = effectiveConfig(user, projectText ? parseProjectConfig(projectText, source) : undefined);

  const [view, messages] = await Promise.all([viewChange(repo, change, config.exclude), commitMessages(repo, change)]);
  const [isExcluded, isSecret] = [matchedBy(config.exclude), secretUnless(config.exclude)];
  const documents = await readRules(
    repo,
    policyCommitOf(change),
    view.files.filter(isRead).flatMap(({ path, oldPath = path }) => [path, oldPath]),
    (path) => isSecret(path) || isExcluded(path),
  );
  const isPolicy = (path: string): boolean =>
    basename(path) === ".gitattributes" ||
    folderRuledBy(path) !== null ||
    documents.rules.some((rule) => rule.path === path);

  const working = await Bun.file(`${repo.root}/${PROJECT_CONFIG_PATH}`)
    .slice(0, MAX_CONFIG_LENGTH)
    .text()
    .catch(() => "");
  const differing = view.files.map(({ path }) => path).filter(isPolicy);
  if (working.replace(/\s/g, "") !== (projectText ?? "").replace(/\s/g, "")) differing.unshift(PROJECT_CONFIG_PATH);
  const notes = differing.length
    ? [
        `Rules and settings were read from the base commit, so your version of ${differing.join(", ")} does not apply yet.`,
      ]
    : [];
  return { repo, change, config, view, ...documents, messages, notes, policyFiles: differing };
}

/** An empty change is never a yes. */
export function requireSomething({ change, view }: ChangeUnderReview): void {
  if (view.files.length > 0) return;
  const message = `Nothing to review in ${change.label}: there is no change.`;
  const hint = 'Make a change, or name another target, such as "last commit".';
  throw new GodmodeError("review.empty", message, hint, Exit.noVerdict);
}

export function sizeOf(files: FileChange[]): { files: number; added: number; removed: number } {
  const total = (key: "added" | "removed"): number => sum(files.map((file) => file[key]));
  return { files: files.length, added: total("added"), removed: total("removed") };
}

import { basename } from "node:path";
import { MAX_CONFIG_LENGTH, tooLong } from "../config/document.ts";
import { effectiveConfig, loadUserConfig, PROJECT_CONFIG_PATH, parseProjectConfig } from "../config/load.ts";
import type { Config } from "../config/schema.ts";
import type { Change, FileChange, Target } from "../repo/change.ts";
import { diffChange } from "../repo/diff.ts";
import type { GitOptions } from "../repo/git.ts";
import { MAX_FILE_BYTES, readBlobs, SUBMODULE_MODE } from "../repo/objects.ts";
import { openRepo, type Repo } from "../repo/open.ts";
import { resolveChange } from "../repo/resolve.ts";
import { Exit, GodmodeError } from "../system/errors.ts";
import type { Machine } from "../system/machine.ts";
import { sum } from "../system/sum.ts";
import { type View, viewChange } from "../workspace/view.ts";
import { type Document, masked } from "./documents.ts";

/** Rules first: when a pack is too large, documents are dropped from the end. */
const GUIDES = [
  "AGENTS.md",
  "CLAUDE.md",
  ".claude/CLAUDE.md",
  "GEMINI.md",
  "QWEN.md",
  ".github/copilot-instructions.md",
  "planning/CODING-PRINCIPLES.md",
  "planning/ARCHITECTURE.md",
  "ARCHITECTURE.md",
  "docs/architecture.md",
  "docs/ARCHITECTURE.md",
  "planning/PAGE-TEMPLATE.md",
  "CONTRIBUTING.md",
  "README.md",
];
const FOLDER_GUIDES = ["AGENTS.md", "CLAUDE.md", "GEMINI.md", "QWEN.md"];

export interface Unreviewed {
  path: string;
  reason: "binary" | "too_large" | "excluded" | "secret" | "truncated" | "not_in_snapshot";
}

/** The code in question, under the policy of its base commit. */
export interface ChangeUnderReview {
  repo: Repo;
  change: Change;
  config: Config;
  view: View;
  /** The project's rules and architecture documents, from the base commit. */
  guides: Document[];
  unreviewed: Unreviewed[];
  /** What the user should know about how the policy was read. */
  notes: string[];
  /** Rules and settings whose working copy is not what applied. */
  policyFiles: string[];
}

function guidePaths(changed: string[]): string[] {
  const folders = new Set(
    changed.flatMap((path) => [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index))),
  );
  const nested = [...folders].flatMap((folder) => FOLDER_GUIDES.map((name) => `${folder}/${name}`));
  return [...GUIDES.slice(0, -2), ...nested.filter((path) => !GUIDES.includes(path)), ...GUIDES.slice(-2)];
}

function isPolicy(path: string): boolean {
  return [".gitattributes", ...FOLDER_GUIDES].includes(basename(path)) || GUIDES.slice(0, -2).includes(path);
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

async function readGuides(repo: Repo, change: Change, paths: string[]): Promise<Document[]> {
  // A link's blob is only the name of its target, which is a guide in its own right.
  const written = (await readFromBase(repo, change, paths)).flatMap((text, index) =>
    text && text.length <= MAX_FILE_BYTES && /\s/.test(text) ? [{ path: paths[index] ?? "", text }] : [],
  );
  return Promise.all(written.map(async ({ path, text }) => ({ path, text: await masked(text) })));
}

export async function loadChange(machine: Machine, target: Target): Promise<ChangeUnderReview> {
  return loadChangeIn(await openRepo(machine), target);
}

export async function loadChangeIn(repo: Repo, target: Target): Promise<ChangeUnderReview> {
  const [user, change] = await Promise.all([loadUserConfig(repo.machine.paths), resolveChange(repo, target)]);
  const source = `${PROJECT_CONFIG_PATH} at ${change.baseCommit?.slice(0, 7)}`;
  const [files, [projectText]] = await Promise.all([
    diffChange(repo, change),
    readFromBase(repo, change, [PROJECT_CONFIG_PATH], { bytes: MAX_CONFIG_LENGTH, error: tooLong(source) }),
  ]);
  const config = effectiveConfig(user, projectText ? parseProjectConfig(projectText, source) : undefined);

  const [view, guides] = await Promise.all([
    viewChange(repo, change, files, config.exclude),
    readGuides(repo, change, guidePaths(files.map(({ path }) => path))),
  ]);
  // A submodule's diff is two commit ids, and none of its code.
  const submodules = view.files.filter(({ mode, hidden }) => mode === SUBMODULE_MODE && !hidden);
  const outside = new Set([...(change.leftOut ?? []), ...submodules.map(({ path }) => path)]);
  const unreviewed: Unreviewed[] = [
    ...view.files.flatMap(({ path, hidden }) => (hidden ? [{ path, reason: hidden }] : [])),
    ...[...outside].map((path) => ({ path, reason: "not_in_snapshot" as const })),
  ];

  const working = await Bun.file(`${repo.root}/${PROJECT_CONFIG_PATH}`)
    .slice(0, MAX_CONFIG_LENGTH)
    .text()
    .catch(() => "");
  const differing = files.map(({ path }) => path).filter(isPolicy);
  if (working.replace(/\s/g, "") !== (projectText ?? "").replace(/\s/g, "")) differing.unshift(PROJECT_CONFIG_PATH);
  const notes = differing.length
    ? [
        `Rules and settings were read from the base commit, so your version of ${differing.join(", ")} does not apply yet.`,
      ]
    : [];
  return { repo, change, config, view, guides, unreviewed, notes, policyFiles: differing };
}

/** An empty change is never a yes, and nor is one of which nothing can be shown. */
export function requireSomething({ change, view, unreviewed }: ChangeUnderReview): void {
  if (view.files.some(({ hidden }) => !hidden) || view.credentials.length > 0) return;
  const unseen = unreviewed.slice(0, 5).map(({ path, reason }) => `${path} (${reason})`);
  const [cause, hint] = unseen.length
    ? [
        `none of its files can be shown: ${unseen.join(", ")}`,
        unreviewed.some(({ reason }) => reason === "excluded")
          ? 'To have an excluded file reviewed, add "!NAME" to "exclude" in config.'
          : "Look at these files yourself: no reviewer can be shown them.",
      ]
    : ["there is no change", 'Make a change, or name another target, such as "last commit".'];
  throw new GodmodeError("review.empty", `Nothing to review in ${change.label}: ${cause}.`, hint, Exit.noVerdict);
}

export function sizeOf(files: FileChange[]): { files: number; added: number; removed: number } {
  const total = (key: "added" | "removed"): number => sum(files.map((file) => file[key]));
  return { files: files.length, added: total("added"), removed: total("removed") };
}

import type { Database } from "bun:sqlite";
import { basename, dirname, join } from "node:path";
import { type Rating, type RatingPoint, ratingHistory, ratings } from "../ratings/ledger.ts";
import { listRuns, type RunRow, runFolder } from "../store/runs.ts";
import { allVotes, countRuns, historySince, type VotePoint } from "../store/statistics.ts";
import { Exit } from "../system/errors.ts";
import { type Paths, reposFolder } from "../system/paths.ts";
import { createMasker } from "../workspace/credentials.ts";
import { issuesOfRun, outputOfRun, type RunIssues } from "./run-issues.ts";
import { type Statistics, statistics } from "./statistics.ts";

/** What keeps the page quick to write and to open. The statistics cover the whole history regardless. */
export const LIMITS = {
  runs: 5000,
  detailedRuns: 300,
  issuesPerRun: 25,
  issues: 1500,
  reason: 2000,
  branches: 12,
  attempts: 50,
};

export interface ListedRun extends RunRow {
  project: string;
  issues: RunIssues | null;
  /** The start of what it printed, unless it said yes or its blockers say why not. */
  reason: string | null;
}

export interface Branch {
  project: string;
  name: string;
  /** Oldest first. */
  votes: VotePoint[];
}

/** All that the dashboard shows. */
export interface Overview {
  writtenAt: number;
  totalRuns: number;
  /** The newest first, as are the branches. */
  runs: ListedRun[];
  totalBranches: number;
  branches: Branch[];
  ratings: Rating[];
  ratingHistory: RatingPoint[];
  stats: Statistics;
}

/** The name of the repository's folder, which its private twin knows from borrowing its objects. */
async function projectName(paths: Paths, repo: string): Promise<string> {
  const objects = await Bun.file(join(reposFolder(paths), repo, "objects/info/alternates"))
    .text()
    .catch(() => "");
  const gitDir = dirname(objects.trimEnd());
  return objects ? basename(basename(gitDir) === ".git" ? dirname(gitDir) : gitDir) : repo;
}

async function attachDetails(runs: ListedRun[], paths: Paths): Promise<void> {
  let room = LIMITS.issues;
  for (const run of runs.slice(0, LIMITS.detailedRuns)) {
    const dir = runFolder(paths, run.id);
    if (room > 0) run.issues = await issuesOfRun(dir, Math.min(room, LIMITS.issuesPerRun));
    room -= run.issues?.shown.length ?? 0;
    const isBlocked = run.exit === Exit.no && run.issues?.shown.some(({ blocking }) => blocking);
    if (run.exit !== Exit.yes && !isBlocked) run.reason = await outputOfRun(dir);
  }
}

/** Code is saved masked, but what a user typed and what a model wrote are not. */
async function maskProse(runs: ListedRun[]): Promise<void> {
  const issues = runs.flatMap((run) => run.issues?.shown ?? []);
  const said = issues.flatMap((issue) => [issue, ...issue.statements]);
  const prose = [
    ...runs.flatMap(({ title, reason }) => [title, reason ?? ""]),
    ...said.flatMap(({ claim, suggestion = "" }) => [claim, suggestion]),
  ];
  const masker = await createMasker(prose.map(Bun.stripANSI));
  const mask = (text: string): string => masker([Bun.stripANSI(text)])[0]?.text ?? "";
  for (const run of runs) {
    run.title = mask(run.title);
    // Cut after masking, or half a credential would be left.
    const reason = run.reason && mask(run.reason);
    run.reason = reason && reason.length > LIMITS.reason ? `${reason.slice(0, LIMITS.reason)}…` : reason;
  }
  for (const one of said) Object.assign(one, { claim: mask(one.claim), suggestion: mask(one.suggestion ?? "") });
}

export async function overview(db: Database, paths: Paths): Promise<Overview> {
  const rows = listRuns(db, { limit: LIMITS.runs });
  const lastVoted = (votes: VotePoint[]): string => votes.at(-1)?.created_at ?? "";
  const voted = [...Map.groupBy(allVotes(db), ({ repo, branch }) => `${repo} ${branch}`).values()].sort((a, b) =>
    lastVoted(b).localeCompare(lastVoted(a)),
  );
  const branches: Branch[] = [];
  for (const votes of voted.slice(0, LIMITS.branches)) {
    const [{ repo, branch }] = votes as [VotePoint];
    branches.push({ project: await projectName(paths, repo), name: branch, votes: votes.slice(-LIMITS.attempts) });
  }

  const projects = new Map<string | null, string>();
  for (const repo of new Set(rows.map((run) => run.repo)))
    projects.set(repo, repo ? await projectName(paths, repo) : "");
  const runs: ListedRun[] = rows.map((run) => ({
    ...run,
    project: projects.get(run.repo) ?? "",
    issues: null,
    reason: null,
  }));
  await attachDetails(runs, paths);
  await maskProse(runs);
  return {
    writtenAt: Date.now(),
    totalRuns: countRuns(db),
    runs,
    totalBranches: voted.length,
    branches,
    ratings: ratings(db).filter((rating) => rating.class === "overall"),
    ratingHistory: ratingHistory(db),
    stats: statistics(historySince(db, 0), null),
  };
}

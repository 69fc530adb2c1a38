import type { Run } from "../panel/run.ts";
import { readBlobs } from "../repo/objects.ts";
import type { ChangeUnderReview } from "../review/change.ts";
import { Exit, GodmodeError } from "../system/errors.ts";
import { withPaths } from "../workspace/worktree.ts";
import type { Arena } from "./arena.ts";
import { briefing } from "./briefing.ts";
import type { Contestant } from "./contestant.ts";
import type { Trees } from "./edits.ts";
import { type Baseline, runBaseline } from "./fitness/baseline.ts";
import { hiding, holdoutFiles } from "./holdout.ts";
import { gatherProposals } from "./proposals.ts";
import type { ForgeRequest } from "./request.ts";
import type { Proposal } from "./result.ts";

/** A race is run only on something that is red, or as a refactoring of something green. */
interface Proof {
  arena: Arena;
  baseline: Baseline;
  start: Trees;
}

export interface ChosenTests extends Pick<Proposal, "run_cmd" | "tree" | "files"> {
  agent: string;
}

export interface Search {
  proof: Proof | null;
  /** Of the user's own fitness command; null if there is none. */
  baselinePasses: boolean | null;
  proposals: Record<string, Proposal> | null;
  testsFrom: string | null;
}

/** Tests that were proposed in an earlier run must not replace files that the user has written since. */
async function requireRoom({ repo, base }: Arena, { agent, tree, files }: ChosenTests): Promise<void> {
  const [own, proposed] = await Promise.all(
    [base, tree].map((side) =>
      readBlobs(
        repo,
        files.map((path) => `${side}:${path}`),
      ),
    ),
  );
  const taken = files.find((_, at) => own?.[at] && !Bun.deepEquals(own[at], proposed?.[at]));
  if (!taken) return;
  const message = `The tests by ${agent} would replace your ${taken}.`;
  throw new GodmodeError(
    "forge.tests_conflict",
    message,
    "Race on your own with --fitness, or ask for proposals again.",
  );
}

/** The race on proposed tests, or null if they do not fail. The user's own command must stay green too. */
async function withTests(arena: Arena, start: Trees, { run_cmd, tree, files }: ChosenTests): Promise<Proof | null> {
  if (!run_cmd || !tree) return null;
  const [real = "", visible = ""] = await Promise.all(
    [start.real, start.visible].map((base) => withPaths(arena.repo, base, tree, files)),
  );
  const fitness = [...new Set([arena.fitness, run_cmd].filter(Boolean))];
  const tested: Arena = {
    ...arena,
    base: real,
    fitness: fitness.length > 1 ? fitness.map((command) => `(${command}\n)`).join(" && ") : run_cmd,
    protect: [...arena.protect, ...files.map((path) => `/${path.replace(/[\\*?[\]!# ]/g, "\\$&")}`)],
  };
  const baseline = await runBaseline(tested);
  return baseline.passes ? null : { arena: tested, baseline, start: { real, visible } };
}

export async function findProof(
  run: Run,
  { reviewed, arena, start, field }: { reviewed: ChangeUnderReview; arena: Arena; start: Trees; field: Contestant[] },
  request: ForgeRequest,
  chosen: ChosenTests | null,
): Promise<Search> {
  const { progress } = run;
  const context = run.options.notes;
  if (chosen) {
    await requireRoom(arena, chosen);
    const proof = await withTests(arena, start, chosen);
    if (proof) return { proof, baselinePasses: false, proposals: null, testsFrom: chosen.agent };
    const message = `The tests by ${chosen.agent} pass already, so they cannot prove anything.`;
    throw new GodmodeError(
      "forge.green_tests",
      message,
      "Choose another proposal, or give a --fitness that fails.",
      Exit.noVerdict,
    );
  }

  if (arena.fitness) progress.note("Running the fitness command on the untouched code");
  const baseline = arena.fitness ? await runBaseline(arena) : null;
  const baselinePasses = baseline?.passes ?? null;
  if (request.refactor && !baselinePasses) {
    throw new GodmodeError(
      "forge.not_green",
      "--refactor needs a fitness command that passes now.",
      baseline ? "Drop --refactor to race on making it pass." : 'Give one, as in --fitness "npm test".',
    );
  }
  if (baseline && (request.refactor || !baseline.passes || baseline.holdoutPasses === false)) {
    return { proof: { arena, baseline, start }, baselinePasses, proposals: null, testsFrom: null };
  }

  const hidden = baseline ? holdoutFiles(arena, baseline) : [];
  const proposals = await gatherProposals(
    run,
    arena,
    await hiding(arena, start, hidden),
    field,
    await briefing(reviewed, request.task, context, "", hidden),
  );
  for (const agent of await request.choose(proposals)) {
    const proposal = proposals[agent] as Proposal;
    try {
      const proof = await withTests(arena, start, { ...proposal, agent });
      if (proof) return { proof, baselinePasses: false, proposals, testsFrom: agent };
      proposals[agent] = { ...proposal, status: "green", reason: "its tests pass already" };
    } catch (error) {
      if (!(error instanceof GodmodeError && error.code === "forge.cannot_run")) throw error;
      proposals[agent] = { ...proposal, status: "unusable", reason: error.message };
    }
  }
  return { proof: null, baselinePasses, proposals, testsFrom: null };
}

import * as v from "valibot";
import { type Candidate, countable, rankLineages, type Seat, UNKNOWN_LINEAGE } from "../panel/seating.ts";
import { askReviewer, type Review } from "../review/ask.ts";
import { castBallot, decideAlone } from "../review/ballot.ts";
import { requireBudget, type Spend, spendOf, totalOf } from "../review/budget.ts";
import { type ChangeUnderReview, describeChange } from "../review/change.ts";
import { type Issue, stands } from "../review/issues/issue.ts";
import { issueOf, type Round } from "../review/issues/settle.ts";
import { packContent } from "../review/pack/build.ts";
import { historyElements } from "../review/pack/history.ts";
import { reviewInstructions } from "../review/pack/schema.ts";
import { branch, instruction, leaf } from "../review/pack/xml.ts";
import type { ReviewQuestion } from "../review/question.ts";
import { liveSources } from "../review/sources.ts";
import { unreviewedIn, unseenPaths } from "../review/unreviewed.ts";
import { agentStates } from "../store/agent-state.ts";
import { digest } from "../system/digest.ts";
import { GodmodeError } from "../system/errors.ts";
import { masked } from "../workspace/credentials.ts";
import { policyCommitOf } from "../workspace/view.ts";
import { withPaths } from "../workspace/worktree.ts";
import { type Attempt, charged, type Race, rework } from "./attempt.ts";
import { protectionOf } from "./fitness/protect.ts";
import { Blocker } from "./folder.ts";
import { listElement, outputElement, taskElements } from "./prompt.ts";
import onlyTestsRequest from "./prompts/only-tests.md" with { type: "text" };
import reviewRequest from "./prompts/review.md" with { type: "text" };
import reviseRequest from "./prompts/revise.md" with { type: "text" };
import type { PatchReview } from "./result.ts";
import { scoredFiles } from "./score/measure.ts";

const SHOWN_OUTPUT_CHARACTERS = 3000;

/** A patch as it would be applied, under the rules of the user's last commit. The holdout is in neither tree. */
export async function loadPatch({ original, hidden }: Race, patched: string): Promise<ChangeUnderReview> {
  const { repo, change } = original;
  const [baseTree = "", tree = ""] = await Promise.all(
    [change.tree, patched].map((side) => withPaths(repo, side, repo.emptyTree, hidden)),
  );
  return describeChange(repo, {
    label: "the patch",
    baseTree,
    tree,
    baseCommit: change.baseCommit,
    policyCommit: policyCommitOf(change),
  });
}

/** The lineages that built none of these patches, in the order to ask them. Where there is none, all of them. */
export function outsiders({ run, agents, silent }: Race, built: Attempt[]): Seat[] {
  const authors = built.map(({ work }) => work);
  const keep = agents
    .filter(({ name }) => authors.some(({ reviewer }) => reviewer === name))
    .map(({ name, lineage }) => ({ agent: name, seat: lineage ?? UNKNOWN_LINEAGE }));
  const seats = rankLineages(agents, { states: agentStates(run.db), now: Date.now(), keep });
  const isAuthor = ({ name }: Candidate): boolean => authors.some(({ agent }) => agent === name);
  const isOwn = (seat: Seat): boolean =>
    seat.agents.some(isAuthor) || authors.some(({ lineage }) => lineage === seat.name);
  const counted = countable(
    seats.filter((seat) => !isOwn(seat)).map(({ name }) => name),
    { author: null, selfReview: true },
  );
  return (counted.length > 0 ? seats.filter(({ name }) => counted.includes(name)) : seats)
    .map((seat) => ({
      ...seat,
      agents: seat.agents
        .filter(({ name }) => !silent.has(name))
        .sort((a, b) => Number(isAuthor(a)) - Number(isAuthor(b))),
    }))
    .filter(({ agents }) => agents.length > 0);
}

function blockerElements(name: string, blockers: Blocker[]): string[] {
  return blockers.map(({ claim, suggestion, file_path, line_number, quote }) =>
    branch(name, { path: file_path, line: line_number }, [
      leaf("claim", {}, claim),
      quote ? leaf("about", {}, quote) : false,
      suggestion && leaf("suggestion", {}, suggestion),
    ]),
  );
}

async function questionFor(race: Race, { check, work }: Attempt): Promise<ReviewQuestion> {
  const { run, config, baseline } = race;
  const reviewed = await loadPatch(race, check.tree);
  const { view, change } = reviewed;
  const paths = view.files.map(({ path }) => path);
  const protection = protectionOf({ ...config, commands: baseline.commands, allow: [] });
  const nearTests = view.files
    .flatMap(({ path, oldPath }) => oldPath ?? path)
    .filter((path) => !config.givenTests.includes(path))
    .filter((path) => protection(path, false) !== "source" || baseline.commands.named.has(path));
  const instructions = reviewInstructions(reviewRequest);
  const opening = [
    ...(await taskElements(config)),
    leaf("fitness", {}, await masked(config.fitness)),
    check.onlyTests ? instruction("only-tests", onlyTestsRequest) : "",
  ];
  const { dismissals } = reviewed.config;
  const pack = packContent(reviewed, {
    attributes: { mode: "forge" },
    instructions,
    opening,
    essentials: [
      listElement("given-tests", config.givenTests),
      listElement("edits-to-checks", nearTests),
      outputElement("fitness-output", check.output, SHOWN_OUTPUT_CHARACTERS),
      ...blockerElements("earlier-blocker", work.objections),
    ],
    closing: () => historyElements([], dismissals, new Set(paths)),
  });
  return {
    reviewed,
    sources: liveSources(view, []),
    pack,
    role: "review",
    endsIn: "verdict",
    // Without the output, whose timings differ each time, or the blockers, so that asking again earns no second verdict.
    cacheKey: digest([instructions, opening, change, view.digest]),
    conversation: `${run.id}/${work.file}`,
    seatName: `${work.file}-patch`,
  };
}

/** A rejection with no verified finding still tells the builder, and the user, why. */
function blockersOf({ reply }: Review, issues: Issue[], round: Round): Blocker[] {
  const standing = issues.filter(stands);
  const stated = reply ? castBallot(reply, round).raised.filter(({ holds }) => holds) : [];
  return v.parse(
    v.array(Blocker),
    standing.length > 0 ? standing : stated.map(({ finding }) => issueOf(finding, round.key)),
  );
}

/** The budget is for all of a race's reviews together. A stored reply costs nothing. */
async function affords({ run, spend }: Race, more: Spend[]): Promise<boolean> {
  if (totalOf(more).turns === 0) return true;
  spend.push(...more);
  try {
    await requireBudget(run, run.config.budget, spend);
    return true;
  } catch (error) {
    if (error instanceof GodmodeError && error.code === "review.over_budget") return false;
    throw error;
  }
}

/** Asks one lineage after another until one gives a verdict. None is told whose patch it is. */
export async function reviewPatch(race: Race, made: Attempt): Promise<PatchReview> {
  const { run } = race;
  run.progress.note(`Reviewing the patch by ${made.name}`);
  const question = await questionFor(race, made);
  const round = { key: run.id, known: [], dismissals: question.reviewed.config.dismissals };
  const unreviewed = unreviewedIn(question.reviewed, round.dismissals);
  const unseen = unseenPaths(unreviewed);
  const waived = unreviewed.filter(({ state }) => state === "waived").map(({ path }) => path);
  const none = (reason: string): PatchReview => ({
    decision: "incomplete",
    reviewer: null,
    reason,
    blockers: [],
    waived,
  });
  // A line in the README must not earn a verdict on code that nobody sees.
  const { files } = question.reviewed.view;
  const code = scoredFiles(files);
  if ((code.length > 0 ? code : files).every(({ path }) => waived.includes(path)))
    return none("it changes only code that reviewers are not shown");
  const excuses: string[] = [];
  for (const seat of outsiders(race, [made])) {
    if (!(await affords(race, spendOf(run, question, seat.agents)))) return none("the race's reviews pass the budget");
    for (const review of await askReviewer(run, seat, question)) {
      run.signal.throwIfAborted();
      const { agent, failure, lineage } = review.answer;
      const { decision, issues } = decideAlone(review, question.reviewed, round);
      const blockers = decision === "disagree" ? blockersOf(review, issues, round) : [];
      // A CLI may be set to another maker's model than its name suggests.
      const isAuthor = lineage !== null && lineage === made.work.lineage && seat.name !== lineage;
      if (decision === "disagree" || (decision === "agree" && !isAuthor)) {
        return {
          decision,
          reviewer: agent.name,
          reason: blockers[0]?.claim ?? review.reply?.reasoning ?? "",
          blockers,
          waived,
        };
      }
      if (unseen.length > 0 && !failure) {
        return none(`no reviewer can be shown ${unseen.join(", ")}. If it is sound, add it to the setting "exclude"`);
      }
      if (failure && failure.kind !== "too_large") race.silent.add(agent.name);
      excuses.push(
        `${agent.name} ${isAuthor ? "is of the builder's lineage" : failure ? `failed (${failure.kind})` : "gave no verdict that counts"}`,
      );
    }
  }
  return none(excuses.join("; ") || "no reviewer could be reached");
}

async function withReview(race: Race, made: Attempt): Promise<Attempt> {
  const review = await reviewPatch(race, made);
  const { reviewer, blockers } = review;
  if (reviewer) return { ...made, work: { ...made.work, reviewer, objections: blockers }, review };
  const { objections } = made.work;
  if (objections.length === 0) return { ...made, review };
  // Only a verdict clears a blocker.
  const reason = `it was not reviewed again (${review.reason}), so this stands: ${objections[0]?.claim}`;
  return { ...made, review: { ...review, decision: "disagree", reason, blockers: objections } };
}

/** Reviews a passing patch. Blockers go back to its builder once, and what comes of that is reviewed again. */
export async function reviewAttempt(
  race: Race,
  made: Attempt,
  onBlocked: (blocked: Attempt) => void,
): Promise<Attempt> {
  const first = await withReview(race, made);
  if (first.review?.decision !== "disagree" || !first.editable) return first;
  onBlocked(first);
  const { blockers } = first.review;
  race.run.progress.note(`The patch by ${made.name} is blocked, and goes back to it once`);
  const revised = await rework(race, first, reviseRequest, blockerElements("blocker", blockers), "-revised");
  const { status, tree, admits, lacks } = revised.check;
  if (status === "passed" && tree !== first.check.tree) return withReview(race, revised);
  // The mend may lie in a protected file or a new dependency, which `forge judge` can admit.
  return admits.length > 0 || lacks ? { ...revised, review: first.review } : charged(first, revised);
}

import { recordRace } from "../ratings/ledger.ts";
import { memoized } from "../system/memoized.ts";
import { policyCommitOf } from "../workspace/view.ts";
import { type Attempt, attempt, examine, type Race } from "./attempt.ts";
import type { Builder } from "./builders.ts";
import { comparePatches } from "./compare.ts";
import type { Trees } from "./edits.ts";
import { staysRed } from "./fitness/baseline.ts";
import { saveRace, saveWork, type Work } from "./folder.ts";
import type { ForgeRequest } from "./race-config.ts";
import { acceptsStarter, competed, entryOf, finalists, nextCommand, outcomeOf, ranked } from "./ranking.ts";
import type { Entry, ForgeResult } from "./result.ts";
import { reviewAttempt } from "./review.ts";
import { rivalTester } from "./score/rival-tests.ts";
import { synthesise } from "./synthesis.ts";

/** A race under way. `result` is saved after every step, so that a crash loses no finished patch. */
interface RaceState {
  race: Race;
  result: ForgeResult;
  /** The order of entry. */
  order: string[];
  attempts: Map<string, Attempt>;
  rivalTests: ReturnType<typeof rivalTester>;
  staysRed(): Promise<boolean>;
}

function begin(race: Race, result: ForgeResult, order: string[]): RaceState {
  const { config, baseline } = race;
  const [rivalTests, isRed] = [rivalTester(config, baseline), memoized(() => staysRed(config, baseline))];
  return { race, result, order, attempts: new Map(), rivalTests, staysRed: isRed };
}

function record(state: RaceState, made: Attempt, rivalTests?: Entry["rival_tests"]): void {
  const { race, result, order, attempts } = state;
  attempts.set(made.name, made);
  const entry = entryOf(made, rivalTests ?? result.results[made.name]?.rival_tests);
  const all = { ...result.results, [made.name]: { ...entry, next: nextCommand(race, made) } };
  result.ranking = ranked(all, order, result.winner);
  result.results = Object.fromEntries(result.ranking.map((name) => [name, all[name] as Entry]));
  const works = order.flatMap((name) => attempts.get(name) ?? []).map(({ name, work }) => ({ name, work }));
  const { run, config, original } = race;
  const about = { taskClass: result.class, testsFrom: result.tests_from, agents: run.options.agents };
  saveWork(run.dir, {
    ...about,
    terms: config,
    code: { ...original.change, policyCommit: policyCommitOf(original.change) },
    works,
  });
  saveRace(result);
}

function enter(state: RaceState, made: Attempt): void {
  record(state, made);
  const entry = state.result.results[made.name] as Entry;
  state.race.run.progress.note(`${made.name}: ${entry.pass ? `passes, with ${entry.score} points` : entry.reason}`);
}

function passing({ result, attempts }: RaceState): Attempt[] {
  return result.ranking.flatMap((name) => (result.results[name]?.pass && attempts.get(name)) || []);
}

/** Reviews in order of score until the result is settled. Returns the winner, and its rival if the race is close. */
async function reviewBest(state: RaceState): Promise<Attempt[]> {
  const { race, result, attempts } = state;
  for (;;) {
    // Each time anew, so that the tests of a blocked patch cost its rivals nothing.
    const rivals = passing(state);
    const checks = rivals.map(({ check }) => check);
    for (const made of rivals) record(state, made, await state.rivalTests(made.check, checks));
    // A refactoring has no winner to settle on, but the patch that is offered has been read.
    const best = finalists(result, race.run.config.forge_clear_winner_spread)
      .slice(0, race.config.refactor ? 1 : 2)
      .flatMap((name) => attempts.get(name) ?? []);
    const unread = best.find(({ review }) => !review);
    if (!unread) return best;
    record(state, await reviewAttempt(race, unread, (blocked) => record(state, blocked)));
  }
}

function rate({ race: { run }, result }: RaceState, leader: string | undefined): void {
  const contenders = Object.entries(result.results).filter(([, entry]) => competed(entry));
  if (!run.config.elo_enabled) return;
  const outranksDoubt = !result.results[leader ?? ""]?.doubt && contenders.some(([, { doubt }]) => doubt);
  const isPreferred = result.winner !== leader || Boolean(result.comparison?.preferred) || outranksDoubt;
  const entries = contenders.map(([name, { agent, pass, score }]) => ({
    agent,
    passed: pass,
    score,
    ...(isPreferred && name === result.winner && { preferred: true }),
  }));
  result.rated = new Set(entries.map(({ agent }) => agent)).size > 1;
  recordRace(run.db, { run: result.judged_from ?? result.run, taskClass: result.class, rated: result.rated, entries });
}

/** Names the winner among the attempts that are in. Returns it if the race was close. */
async function choose(state: RaceState): Promise<Attempt | undefined> {
  const { race, result } = state;
  const { refactor } = race.config;
  if (passing(state).length > 0 && !refactor && !(await state.staysRed())) {
    result.notes.push("The check failed on the untouched code at first, and passes on it now. Mend the flaky test.");
    return undefined;
  }
  const [best, rival] = await reviewBest(state);
  if (best && rival) result.comparison = await comparePatches(race, best, rival);

  const [leader] = passing(state);
  const winner = rival && result.comparison?.preferred === rival.name ? rival : (best ?? leader);
  result.outcome = outcomeOf(Object.values(result.results), refactor);
  if (winner && !refactor) {
    result.winner = winner.name;
    result.unreviewed = !best;
    record(state, winner);
  }
  if (!refactor && result.outcome !== "unproved") rate(state, leader?.name);
  for (const { name, whole } of state.attempts.values()) {
    if (whole) result.notes.push(`With its edits to protected files, the work of ${name} is in ${whole}`);
  }
  const broken = new Set(passing(state).flatMap(({ check }) => check.inspection?.brokenLinters ?? []));
  if (broken.size > 0)
    result.notes.push(`${[...broken].join(", ")} did not run, so its findings are not in the score.`);
  saveRace(result);
  return rival && winner;
}

/** Whether the starter needs no challengers. */
async function settlesAlone(state: RaceState, name: string): Promise<boolean> {
  const { race, result } = state;
  const isGood = (): boolean =>
    acceptsStarter(result.results[name] as Entry, race.baseline.passes, race.run.config.forge_auto_accept_score);
  if (!isGood()) return false;
  // On a flaky check, no challenger could prove anything either.
  if (!(await state.staysRed())) return true;
  result.stage1_accepted = (await reviewBest(state)).length > 0 && isGood();
  return result.stage1_accepted;
}

/** Runs the race, from `start`, and fills in `result`. */
export async function runRace(
  race: Race,
  { builders, start }: { builders: Builder[]; start: Trees },
  request: ForgeRequest,
  result: ForgeResult,
): Promise<void> {
  const state = begin(
    race,
    result,
    builders.map(({ name }) => name),
  );
  const compete = async (builder: Builder): Promise<void> => enter(state, await attempt(race, builder, start));
  const [starter, ...challengers] = builders as [Builder, ...Builder[]];
  if (request.all || request.refactor) await Promise.all(builders.map(compete));
  else {
    result.starter = starter.name;
    await compete(starter);
    if (!(await settlesAlone(state, starter.name))) await Promise.all(challengers.map(compete));
  }

  const winner = await choose(state);
  if (!winner || !race.run.config.forge_enable_synthesis) return;
  const others = result.ranking
    .filter((name) => name !== winner.name && competed(result.results[name] as Entry))
    .flatMap((name) => builders.filter((builder) => builder.name === name));
  const { rival_tests, score, parts } = result.results[winner.name] as Entry;
  const { synthesis, made } = await synthesise(race, winner, others, rival_tests);
  result.synthesis = synthesis;
  record(state, made);
  // The scoreboard shows what the race was decided by. The refinement's score is in `synthesis`.
  Object.assign(result.results[winner.name] as Entry, { score, parts });
}

/** Runs and reviews saved patches again. Nobody builds. */
export async function judgeSaved(
  race: Race,
  saved: { name: string; work: Work }[],
  result: ForgeResult,
): Promise<void> {
  const state = begin(
    race,
    result,
    saved.map(({ name }) => name),
  );
  for (const { name, work } of saved) enter(state, await examine(race, name, work, null));
  await choose(state);
}

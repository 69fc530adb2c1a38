import { recordRace } from "../ratings/ledger.ts";
import { type Attempt, attempt, type Race } from "./attempt.ts";
import type { Builder } from "./builders.ts";
import { staysRed } from "./fitness/baseline.ts";
import { runRivalTests } from "./fitness/rival-tests.ts";
import { saveRace } from "./folder.ts";
import type { ForgeRequest } from "./race-config.ts";
import { acceptsStarter, competed, entryOf, NO_RIVAL_TESTS, outcomeOf, ranked } from "./ranking.ts";
import type { Entry, ForgeResult } from "./result.ts";
import { synthesise } from "./synthesis.ts";

/** Runs the race and fills in `result`, which is saved after every step so that a crash loses no finished patch. */
export async function runRace(
  race: Race,
  builders: Builder[],
  request: ForgeRequest,
  result: ForgeResult,
): Promise<void> {
  const { run, config, baseline } = race;
  const order = builders.map(({ name }) => name);
  const attempts = new Map<string, Attempt>();
  const setEntry = (name: string, entry: Entry): void => {
    const all = { ...result.results, [name]: entry };
    result.ranking = ranked(all, order);
    result.results = Object.fromEntries(result.ranking.map((each) => [each, all[each] as Entry]));
    saveRace(result);
  };
  const enter = async (builder: Builder): Promise<Entry> => {
    const made = await attempt(race, builder);
    const entry = entryOf(made, NO_RIVAL_TESTS);
    attempts.set(builder.name, made);
    if (made.whole)
      result.notes.push(`With its edits to protected files, the work of ${made.name} is in ${made.whole}`);
    setEntry(builder.name, entry);
    run.progress.note(`${builder.name}: ${entry.pass ? `passes, with ${entry.score} points` : entry.reason}`);
    return entry;
  };

  const [starter, ...challengers] = builders as [Builder, ...Builder[]];
  if (request.all || request.refactor) await Promise.all(builders.map(enter));
  else {
    result.starter = starter.name;
    result.stage1_accepted = acceptsStarter(await enter(starter), baseline.passes, run.config.forge_auto_accept_score);
    if (!result.stage1_accepted) await Promise.all(challengers.map(enter));
  }

  const passing = [...attempts.values()].filter(({ name }) => result.results[name]?.pass);
  if (passing.length > 0 && !request.refactor && !(await staysRed(config, baseline))) {
    result.notes.push("The check failed on the untouched code at first, and passes on it now. Mend the flaky test.");
    return;
  }
  const crossed = await runRivalTests(
    config,
    baseline,
    passing.map(({ check }) => check),
  );
  for (const [index, made] of passing.entries()) setEntry(made.name, entryOf(made, crossed[index] ?? NO_RIVAL_TESTS));
  const broken = new Set(passing.flatMap(({ check }) => check.inspection?.brokenLinters ?? []));
  if (broken.size > 0)
    result.notes.push(`${[...broken].join(", ")} did not run, so its findings are not in the score.`);

  const entries = Object.values(result.results);
  const contenders = entries.filter(competed);
  result.outcome = outcomeOf(entries, request.refactor);
  result.winner = result.outcome === "winner" ? (result.ranking[0] ?? null) : null;
  if (run.config.elo_enabled && !request.refactor && contenders.length > 0) {
    result.rated = new Set(contenders.map(({ agent }) => agent)).size > 1;
    const scores = contenders.map(({ agent, pass, score }) => ({ agent, passed: pass, score }));
    recordRace(run.db, { run: result.run, taskClass: result.class, rated: result.rated, entries: scores });
  }
  saveRace(result);

  const [best, second] = result.ranking.map((name) => result.results[name]);
  const winner = attempts.get(result.winner ?? "");
  const isClose = best && second?.pass && best.score - second.score <= run.config.forge_clear_winner_spread;
  if (!winner || !isClose || !run.config.forge_enable_synthesis) return;
  const others = result.ranking.flatMap(
    (name) => (name !== winner.name && competed(result.results[name] as Entry) && attempts.get(name)) || [],
  );
  result.synthesis = await synthesise(race, winner, others, best);
  if (result.synthesis.stands) best.patch = result.synthesis.patch;
}

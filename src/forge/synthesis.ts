import { addUsage } from "../agents/usage.ts";
import { askOne } from "../panel/ask.ts";
import type { Question } from "../panel/question.ts";
import { leaf } from "../review/pack/xml.ts";
import { readersPlace } from "../review/place.ts";
import { viewChange } from "../workspace/view.ts";
import { type Attempt, buildPrompt, examine, type Race } from "./attempt.ts";
import { build } from "./build.ts";
import type { Builder } from "./builders.ts";
import { promptOf } from "./prompt.ts";
import compareRequest from "./prompts/compare.md" with { type: "text" };
import critiqueRequest from "./prompts/critique.md" with { type: "text" };
import refineRequest from "./prompts/refine.md" with { type: "text" };
import { entryOf } from "./ranking.ts";
import type { Entry, Synthesis } from "./result.ts";

const MAX_PATCH_CHARACTERS = 200_000;
const MAX_CRITIQUE_CHARACTERS = 6000;

/** A reply that names both, or neither, prefers neither. */
function preference(reply: string): "A" | "B" | null {
  const named = new Set(
    [...reply.matchAll(/<prefer>\s*(?:patch\s*)?(\w+)\s*<\/prefer>/gi)].map(([, choice = ""]) => choice.toUpperCase()),
  );
  const [choice] = named;
  return named.size === 1 && (choice === "A" || choice === "B") ? choice : null;
}

async function shownPatch({ config }: Race, tree: string): Promise<string> {
  const change = { label: "", baseTree: config.base, tree, baseCommit: null };
  const { files } = await viewChange(config.repo, change, []);
  return files.map(({ patch }) => patch).join("");
}

async function opinion(
  { run }: Race,
  builder: Builder,
  question: Omit<Question, "prompt">,
  prompt: string,
): Promise<string> {
  const answer = await askOne(run, builder, { ...question, prompt: () => prompt });
  return answer.texts[0] ?? "";
}

/** The others critique, the winner refines, and another lineage must prefer the refinement in both orders. `entry` is charged for the turn. */
export async function synthesise(race: Race, winner: Attempt, others: Builder[], entry: Entry): Promise<Synthesis> {
  const { run, config, taskElements } = race;
  const judge = others.find(
    ({ agent }) => agent.lineage && winner.agent.lineage && agent.lineage !== winner.agent.lineage,
  );
  const outcome: Synthesis = {
    stands: false,
    reason: "",
    critics: [],
    judge: judge?.name ?? null,
    patch: null,
    original_patch: winner.patch,
    score: null,
  };
  if (!judge) return { ...outcome, reason: "no other lineage could have judged a refinement" };
  const original = await shownPatch(race, winner.check.tree);
  if (original.length > MAX_PATCH_CHARACTERS) return { ...outcome, reason: "the patch is too large to compare" };

  run.progress.note(`A close race: the others critique the patch by ${winner.name}`);
  const place = readersPlace(config.repo, async () => winner.built.visible);
  const request = promptOf(critiqueRequest, [...taskElements, leaf("patch", {}, original)]);
  const said = await Promise.all(
    others.map(async (critic) => ({ critic, text: await opinion(race, critic, { role: "critique", place }, request) })),
  );
  const critiques = said.filter(({ text }) => !/^\W*(none\W*)?$/i.test(text));
  outcome.critics = critiques.map(({ critic }) => critic.name);
  if (said.every(({ text }) => !text)) return { ...outcome, reason: "no critic could be heard" };
  if (critiques.length === 0) return { ...outcome, reason: "nobody found anything to change" };

  const points = critiques.map(({ text }) => leaf("critique", {}, text.slice(0, MAX_CRITIQUE_CHARACTERS)));
  const built = await build(run, config, winner, winner.built, "build", buildPrompt(race, refineRequest, points));
  const { failure, usage, milliseconds } = built.answer;
  entry.turns++;
  entry.milliseconds += milliseconds;
  entry.usage = addUsage(entry.usage, usage);
  if (built.real === winner.built.real && failure)
    return { ...outcome, reason: `${winner.name} could not refine it (${failure.kind})` };
  if (built.real === winner.built.real) return { ...outcome, reason: `${winner.name} changed nothing` };
  const refined = {
    ...winner,
    built,
    answers: [built.answer],
    ...(await examine(race, built, `${winner.name}-refined`)),
  };
  const { pass, score, reason, patch } = entryOf(refined, entry.rival_tests);
  if (!pass) return { ...outcome, patch, reason: `the refinement did not pass: ${reason}` };

  const revised = await shownPatch(race, refined.check.tree);
  const choice = async (a: string, b: string, order: number): Promise<string | null> => {
    const prompt = promptOf(compareRequest, [
      ...taskElements,
      leaf("patch", { name: "A" }, a),
      leaf("patch", { name: "B" }, b),
    ]);
    const question = {
      role: "compare",
      label: () => `${judge.name}, order ${order}`,
      topic: `${run.id}/${order}`,
    };
    return preference(await opinion(race, judge, question, prompt));
  };
  const [first, second] = await Promise.all([choice(original, revised, 1), choice(revised, original, 2)]);
  const stands = first === "B" && second === "A";
  return {
    ...outcome,
    stands,
    patch,
    score,
    reason: `${judge.name} ${stands ? "preferred" : "did not prefer"} the refinement in both orders`,
  };
}

import { askOne } from "../panel/ask.ts";
import { leaf } from "../review/pack/xml.ts";
import { readersPlace } from "../review/place.ts";
import { type Attempt, charged, type Race, rework } from "./attempt.ts";
import type { Builder } from "./builders.ts";
import { preferred, shownPatch } from "./compare.ts";
import { promptOf } from "./prompt.ts";
import critiqueRequest from "./prompts/critique.md" with { type: "text" };
import refineRequest from "./prompts/refine.md" with { type: "text" };
import { entryOf } from "./ranking.ts";
import type { Entry, Synthesis } from "./result.ts";
import { loadPatch, reviewPatch } from "./review.ts";

const MAX_CRITIQUE_CHARACTERS = 6000;

/**
 * The others critique, and the winner refines. The refinement must pass, be preferred in both orders by another
 * lineage, and pass review. Returns the winner's attempt as it then is.
 */
export async function synthesise(
  race: Race,
  winner: Attempt,
  others: Builder[],
  rivalTests: Entry["rival_tests"],
): Promise<{ synthesis: Synthesis; made: Attempt }> {
  const { run, config, description } = race;
  const { lineage } = winner.work;
  const judge = others.find(({ agent }) => agent.lineage && lineage && agent.lineage !== lineage);
  const synthesis: Synthesis = {
    stands: false,
    reason: "",
    critics: [],
    judge: judge?.name ?? null,
    patch: null,
    original_patch: winner.patch,
    score: null,
  };
  let made = winner;
  const end = (reason: string): { synthesis: Synthesis; made: Attempt } => ({
    synthesis: { ...synthesis, reason },
    made,
  });
  if (!judge) return end("no other lineage could have judged a refinement");
  const original = await shownPatch(race, winner);
  if (original === null) return end("the patch is too large to compare");

  run.progress.note(`A close race: the others critique the patch by ${winner.name}`);
  const place = readersPlace(config.repo, (await loadPatch(race, winner.check.tree)).view.readerTree);
  const request = promptOf(critiqueRequest, [...description, leaf("patch", {}, original)]);
  const said = await Promise.all(
    others.map(async (critic) => {
      const { texts } = await askOne(run, critic, { role: "critique", place, prompt: () => request });
      return { critic, text: texts[0] ?? "" };
    }),
  );
  const critiques = said.filter(({ text }) => !/^\W*(none\W*)?$/i.test(text));
  synthesis.critics = critiques.map(({ critic }) => critic.name);
  if (said.every(({ text }) => !text)) return end("no critic could be heard");
  if (critiques.length === 0) return end("nobody found anything to change");

  const points = critiques.map(({ text }) => leaf("critique", {}, text.slice(0, MAX_CRITIQUE_CHARACTERS)));
  const refined = await rework(race, winner, refineRequest, points, "-refined");
  made = charged(winner, refined);
  const { failure, tree } = refined.work;
  if (tree === winner.work.tree) {
    return end(`${winner.name} ${failure ? `could not refine it (${failure.kind})` : "changed nothing"}`);
  }
  const { pass, score, reason } = entryOf(refined, rivalTests);
  synthesis.patch = refined.patch;
  if (!pass) return end(`the refinement did not pass: ${reason}`);
  if (refined.check.doubt && !winner.check.doubt) return end("the project's tests could not clear the refinement");
  synthesis.score = score;

  const revised = await shownPatch(race, refined);
  if (revised === null || (await preferred(race, judge.agent, original, revised)) !== "second") {
    return end(`${judge.name} did not prefer the refinement in both orders`);
  }
  const review = await reviewPatch(race, refined);
  if (review.decision !== "agree") return end(`the refinement did not pass review: ${review.reason}`);
  made = { ...refined, review, work: { ...refined.work, reviewer: review.reviewer } };
  synthesis.stands = true;
  return end(`${judge.name} preferred the refinement in both orders`);
}

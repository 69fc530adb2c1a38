import { askOne } from "../panel/ask.ts";
import type { Candidate } from "../panel/seating.ts";
import { leaf } from "../review/pack/xml.ts";
import { findReply, saveReply } from "../store/replies.ts";
import { digest } from "../system/digest.ts";
import type { Attempt, Race } from "./attempt.ts";
import { promptOf, taskElements } from "./prompt.ts";
import compareRequest from "./prompts/compare.md" with { type: "text" };
import type { Comparison } from "./result.ts";
import { loadPatch, outsiders } from "./review.ts";

const MAX_PATCH_CHARACTERS = 100_000;

/** A reply that names both prefers neither. One that names nothing is no answer. */
function preference(reply = ""): string | null {
  const named = new Set(
    [...reply.matchAll(/<prefer>\s*(?:patch\s*)?(A|B|neither)\s*<\/prefer>/gi)].map(([, choice = ""]) =>
      choice.toUpperCase(),
    ),
  );
  return [...named].join(" and ") || null;
}

/** A patch as a model may see it. Null if two of its size would not fit in one turn. */
export async function shownPatch(race: Race, { check }: Attempt): Promise<string | null> {
  const { view } = await loadPatch(race, check.tree);
  const text = view.files.map(({ patch }) => patch).join("");
  return text.length > MAX_PATCH_CHARACTERS ? null : text;
}

/** Shows two patches unnamed, in both orders. Only one that is chosen both times is preferred. */
export async function preferred(
  { run, config }: Race,
  judge: Candidate,
  first: string,
  second: string,
): Promise<"first" | "second" | "neither" | "no answer"> {
  const about = await taskElements(config);
  async function choice(a: string, b: string, order: number): Promise<string | null> {
    const prompt = promptOf(compareRequest, [
      ...about,
      leaf("patch", { name: "A" }, a),
      leaf("patch", { name: "B" }, b),
    ]);
    const key = digest([prompt, judge.name, judge.model]);
    const { texts, lineage, model, reused } = await askOne(
      run,
      { agent: judge, name: `${judge.name}, order ${order}` },
      { role: "compare", topic: `${run.id}/${key}`, prompt: () => prompt, stored: findReply(run.db, key) ?? undefined },
    );
    const chosen = preference(texts[0]);
    if (chosen && !reused)
      saveReply(run.db, key, run.id, { texts, lineage, model, shown: [], unfinished: [], check: null });
    return chosen;
  }
  const [forwards, backwards] = await Promise.all([choice(first, second, 1), choice(second, first, 2)]);
  run.signal.throwIfAborted();
  if (!forwards || !backwards) return "no answer";
  const both = forwards + backwards;
  return both === "AB" ? "first" : both === "BA" ? "second" : "neither";
}

/** Puts the best two before a judge, of a lineage that built neither where there is one. */
export async function comparePatches(race: Race, best: Attempt, next: Attempt): Promise<Comparison> {
  const undecided = { between: [best.name, next.name], judge: null, preferred: null };
  const [first, second] = await Promise.all([shownPatch(race, best), shownPatch(race, next)]);
  if (first === null || second === null) return { ...undecided, reason: "the patches are too large to compare" };
  if (first === second) return { ...undecided, reason: "the patches are the same" };
  race.run.progress.note(`A close race: comparing the patches by ${best.name} and ${next.name}`);
  for (const judge of outsiders(race, [best, next]).flatMap(({ agents }) => agents)) {
    const choice = await preferred(race, judge, first, second);
    if (choice === "no answer") continue;
    const chosen = { first: best.name, second: next.name, neither: null }[choice];
    const reason = `${judge.name} ${chosen ? `preferred the patch by ${chosen}` : "did not prefer the same patch"} in both orders`;
    return { ...undecided, judge: judge.name, preferred: chosen, reason };
  }
  return { ...undecided, reason: "no judge could be heard" };
}

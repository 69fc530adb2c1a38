import * as v from "valibot";
import { number } from "../../config/schema.ts";
import { isRecord } from "../../config/shape.ts";
import { TASK_CLASSES } from "../../ratings/task-class.ts";
import { failed, misfit, type Offer, readFields, skipped } from "./offer.ts";

const POINTS = "a number from 0 to 10000";
const GAMES = "a whole number from 0";

/** `provisional` follows from the games. */
const ImportedRating = v.object(
  {
    rating: v.message(v.pipe(number, v.minValue(0), v.maxValue(10_000)), POINTS),
    games: v.message(v.pipe(number, v.safeInteger(), v.minValue(0)), GAMES),
  },
  "an object",
);

function ratingOffer(file: string, agent: string, setting: string, rating: unknown): Offer {
  const origin = { file, agent, setting };
  const taskClass = TASK_CLASSES.find((known) => known === setting.toLowerCase());
  if (!taskClass) return skipped(origin, `The classes are ${TASK_CLASSES.join(", ")}.`);
  const { success, output, issues } = v.safeParse(ImportedRating, rating);
  if (!success) return misfit(origin, issues);
  if (output.games === 0) return skipped(origin, "It has played no game.");
  return { ...origin, change: { kind: "rating", seed: { agent, class: taskClass, ...output } } };
}

export async function eloOffers(file: string): Promise<Offer[]> {
  const { fields, offers } = await readFields(file);
  if (!fields) return offers;
  return Object.entries(fields).flatMap(([agent, classes]) =>
    isRecord(classes)
      ? Object.entries(classes).map(([name, rating]) => ratingOffer(file, agent, name, rating))
      : [failed({ file, agent }, "It must be an object of ratings by class.")],
  );
}

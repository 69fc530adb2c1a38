import { PROVISIONAL_GAMES } from "../ratings/elo.ts";
import type { Rating } from "../ratings/ledger.ts";
import type { Style } from "./style.ts";
import { counted, oneLine, sections, table } from "./text.ts";

function classText(name: string, ratings: Rating[], style: Style): string {
  const rows = ratings.map(({ agent, rating, games, provisional }) => [
    String(1 + ratings.findIndex((other) => other.rating === rating)),
    oneLine(agent),
    String(Math.round(rating)),
    counted(games, "game"),
    provisional ? style.paint("dim", "provisional") : "",
  ]);
  return `${style.paint("bold", name)}\n${table(rows, style, "  ")}`;
}

export function leaderboardText(ratings: Rating[], only: string | undefined, style: Style): string {
  if (ratings.length === 0) {
    const race = `godmode forge "TASK" --fitness "COMMAND" --all`;
    return `No ${only ? `${only} ` : ""}ratings yet. A race of two or more agents earns them:\n  ${race}`;
  }
  return sections(
    ...[...Map.groupBy(ratings, (rating) => rating.class)].map(([name, own]) => classText(name, own, style)),
    ratings.some(({ provisional }) => provisional) &&
      style.paint("dim", `A rating is provisional under ${PROVISIONAL_GAMES} games. Each rival in a race is one game.`),
  );
}

import { expect, test } from "bun:test";
import { rankLineages, seatByLineage } from "../../src/panel/seating.ts";

const NOW = 1e12;
const LINEAGES = { o: "openai", g: "google", m: "moonshot", a: "anthropic", u: null };
const RESTING = { restUntil: NOW + 1 };

// An agent's first letter gives its lineage. The result is: how many are needed | seats | spares.
test.each([
  ["three by default", "o g m a", {}, "3 | o g m | a"],
  ["least recent use", "o1 o2", { states: { o1: { lastUsed: 2 }, o2: { lastUsed: 1 } } }, "1 | o2,o1 | "],
  ["priority before use", "o1 o2", { first: "o2", states: { o2: { lastUsed: 9 } } }, "1 | o2,o1 | "],
  ["the resting go last", "o g m a", { first: "o", states: { o: RESTING } }, "3 | g m a | o"],
  ["rest does not lower the number", "o g", { states: { o: RESTING } }, "2 | g o | "],
  ["nor do too few agents", "o g", { lineages: 3 }, "3 | o g | "],
  ["the author is left out", "a o g", { author: "anthropic" }, "2 | o g | "],
  ["self-review seats the author last", "a o", { author: "anthropic", selfReview: true }, "2 | o a | "],
  ["and never as a spare", "a o", { author: "anthropic", selfReview: true, lineages: 1 }, "1 | o | "],
  ["an unknown lineage is no further one", "u o", {}, "1 | o | "],
  ["unknown lineages alone are one", "u1 u2", {}, "1 | u1,u2 | "],
  ["which could be the author's", "u", { author: "openai" }, "1 |  | "],
])("%s", (_, names, { states = {}, first, ...rule }, expected) => {
  const agents = names
    .split(" ")
    .map((name) => ({ name, lineage: LINEAGES[name[0]], priority: name === first ? 1 : undefined }));
  const ranked = rankLineages(agents, { states: new Map(Object.entries(states)), now: NOW, keep: [] });
  const lineup = seatByLineage(ranked, { lineages: "auto", author: null, selfReview: false, ...rule });
  const spell = (seats) => seats.map((seat) => seat.agents.map(({ name }) => name).join(",")).join(" ");
  expect([lineup.needed, spell(lineup.seats), spell(lineup.spares)].join(" | ")).toBe(expected);
});

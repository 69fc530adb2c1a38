import { expect, test } from "bun:test";
import { restoreSources } from "../../src/review/sources.ts";
import { anonymous, relabelled } from "../../src/talk/tribunal/anonymity.ts";
import { checkPoints, citationsIn, flagged } from "../../src/talk/tribunal/citations.ts";
import { MODES } from "../../src/talk/tribunal/modes.ts";
import { chooseParticipants } from "../../src/talk/tribunal/participants.ts";
import { positionOf } from "../../src/talk/tribunal/rules.ts";

const files = { "src/cart.js": "const total = 0;\nexport { total };\n", Justfile: "all:\n" };
const code = {
  hasCode: true,
  sources: restoreSources(Object.entries(files).map(([path, text]) => ({ path, text, removed: [] }))),
};

test.each([
  ["see src/cart.js:2.", [true]],
  ["(`cart.js:1-2`) and Justfile:1", [true, true]],
  ["src/cart.js:3, src/cart.js#L1-L9 and src/cart.js line 40", [false, false, false]],
  ["src/ghost.js:1, ../cart.js:1, Makefile:2", [false, false, false]],
  ["at 10:30, 3:1, localhost:3000, db.example.com:5432, https://x.example/a.js:1, 10.0.0.1:80", []],
])("citations in %p", async (prose, expected) => {
  expect((await citationsIn(prose, code)).map(({ verified }) => verified)).toEqual(expected);
});

test.each([
  [{ path: "src/cart.js", quote: "const total = 0;" }, "verified"],
  [{ path: "src/cart.js", quote: "const total = 99;" }, "invented"],
  [{ quote: "const total = 99;" }, "invented"],
  [{ path: "src/cart.js", line: 2 }, "reasoning"],
  [{ path: "src/cart.js", line: 50 }, "invented"],
  [{ path: "N/A", quote: "n/a" }, "reasoning"],
  [{ claim: "As src/ghost.js:4 shows" }, "invented"],
  [{ raw: "src/ghost.js:4" }, "invented"],
  [{ path: "cart.js", quote: "const total = 99;" }, "invented"],
  [{ path: "src/ghost.js", quote: "const total = 99;" }, "invented"],
  [{ path: "src/werkzeug/local.py", quote: "class Local:" }, "not checkable"],
  [{ path: "/usr/lib/python3.12/threading.py", quote: "class local:" }, "not checkable"],
  [{ path: "node_modules/shop/cart.js", quote: "const total = 99;" }, "not checkable"],
  [{ path: "../shop/cart.js", line: 9 }, "not checkable"],
  [{ claim: "As contextvars.py:4 shows" }, "not checkable"],
  [{ claim: "As src/ghost.js:4 shows", path: "asyncio/tasks.py", quote: "copy_context()" }, "invented"],
])("a claim with %j is %s", async (fields, basis) => {
  const claim = { claim: "So.", suggestion: "", path: null, line: null, quote: null, raw: "", ...fields };
  expect(await checkPoints([claim], "A1", code)).toMatchObject([{ id: "A1.1", basis }]);
});

test.each([
  ["I'm Claude Opus, from Anthropic.", "", "I'm [name] [name], from [name]."],
  ["As GPT-5, cc-2 objects", "", "As [name], [name] objects"],
  ["As Claude I find Claude cheaper", "Use Claude?", "As [name] I find Claude cheaper"],
  ["src/claude/run.ts and /cache/cc-2/src/a.js:3", "", "src/claude/run.ts and a.js:3"],
])("%p is made anonymous", (text, topic, expected) => {
  expect(anonymous(text, { agent: "cc-2#2", lineage: "anthropic" }, topic)).toBe(expected);
});

test("relabelling swaps opponents and nothing else", () => {
  expect(relabelled("A plan: Debater A rebuts B1.2 and C2.1")).toBe("A plan: Debater B rebuts A1.2 and D2.1");
});

// An agent's lineage is the first letter of its name.
const agents = (names = "") => names.split(" ").flatMap((name) => (name ? { name, lineage: name[0] } : []));
const seat = (mode, pool, { pro, con, judge } = {}) =>
  chooseParticipants(MODES[mode], agents(pool), { sides: [agents(pro), agents(con)], judge: agents(judge)[0] });

test.each([
  ["adversarial", "a b c", {}, "a b", "c"],
  ["adversarial", "a b c d e", {}, "a b c d", "e"],
  ["adversarial", "a1 a2 b", {}, "a1 b", "a2"],
  ["adversarial", "a b c1 c2", {}, "a c1", "b c2"],
  ["adversarial", "a b", {}, "a b", "b"],
  ["adversarial", "a b c", { con: "c" }, "a c", "b"],
  ["adversarial", "a1 a2 b c", { judge: "a1" }, "b c", "a1 a2"],
  ["synthesis", "a b c d e", {}, "a b", "e c d"],
  ["red-team", "a", {}, "a a#2 a#3", "a"],
])("%s among %s with %j seats %s before %s", (mode, pool, wishes, debaters, judges) => {
  const seated = seat(mode, pool, wishes);
  const names = (list) => list.map(({ name }) => name).join(" ");
  expect([names(seated.debaters), names(seated.judges)]).toEqual([debaters, judges]);
});

test("two inquirers cover all three angles, and sides that cannot be seated are refused", () => {
  const angles = seat("red-team", "a b c").debaters.map(({ roles }) => roles);
  expect(angles).toEqual([["reliability", "maintainability"], ["security"]]);
  expect(() => seat("adversarial", "a b c", { pro: "a b", con: "c" })).toThrow("must be equal");
  expect(() => seat("socratic", "a b c", { pro: "a" })).toThrow("no sides");
  expect(() => seat("synthesis", "a b c", { pro: "a b" })).toThrow("at most 1");
});

const ruled = (answer, marks = {}) => ({ answer, marks });
test.each([
  ["adversarial", "invented", [ruled("agree"), ruled("agree")], "tie"],
  ["adversarial", "verified", [ruled("agree"), ruled("partial")], "tie"],
  ["synthesis", "verified", [ruled("agree"), ruled("agree")], "first hybrid"],
  ["synthesis", "verified", [ruled("agree", { "A1.1": "best" }), ruled("agree", { "A2.1": "best" })], "tie"],
  ["red-team", "verified", [ruled("agree")], "unrated"],
  ["red-team", "verified", [ruled("agree", { "A1.1": "rejected" })], "none"],
  ["socratic", "verified", [ruled("agree")], "unresolved"],
  ["socratic", "verified", [ruled("agree", { "A1.1": "risk" })], "at risk"],
  ["postmortem", "reasoning", [ruled("agree", { "A1.1": "root-cause" })], "likely"],
  ["postmortem", "invented", [ruled("agree", { "A1.1": "root-cause" })], "unknown"],
])("%s with %s points and rulings %j is %s", (name, basis, rulings, outcome) => {
  const { rule, roles, marks } = MODES[name];
  const point = { claim: "The loop overruns the array.", basis, verified: basis === "verified", evidence: {} };
  const record = [1, 2].map((round) => ({
    label: "A",
    side: roles[0],
    round,
    counted: true,
    findings: [{ ...point, id: `A${round}.1` }],
  }));
  expect(rule({ record, rulings, roles, marks }).outcome).toBe(outcome);
});

test("no citation that was not verified passes for a checked one", async () => {
  const prose = "See src/cart.js:1, src/ghost.js:4 and ghost.js:4.";
  expect(flagged(prose, await citationsIn(prose, code))).toBe(
    "See src/cart.js:1, src/ghost.js:4 [not found] and ghost.js:4 [not checkable].",
  );
});

test("a side's position is the one that it ended on", () => {
  const argued = ["Ship it", "Ship it with a cap", ""].map((position) => ({ position, findings: [] }));
  expect(positionOf(argued)).toBe("Ship it with a cap");
});

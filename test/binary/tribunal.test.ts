import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import { tribunalText } from "../../src/report/talk/tribunal.ts";
import { BUGGY, finding, reply, Scripted } from "../support/reviewers.ts";

const THREE = { alpha: "openai", bravo: "google", judy: "moonshot" };
const FIVE = { alpha: "openai", bravo: "google", carol: "xai", delta: "mistral", judy: "moonshot" };
const QUESTION = "Should we rewrite the cart?";
const FAILS = { sh: "echo 'Not logged in' >&2; exit 1" };

const block = (...findings) => `<findings>${findings.join("")}</findings>`;
const reasoned = (claim) => `<finding severity="low" category="other"><claim>${claim}</claim></finding>`;
const INVENTED = finding({ severity: "critical", claim: "A phantom module leaks keys.", path: "src/ghost.js" });
const position = (words) => `<position>${words}</position>`;
const ALPHA = block(position("Rewrite the cart"), finding(), INVENTED);
const BRAVO = block(position("Keep the cart"), reasoned("Migrating costs a quarter of engineering time."));

function ruling(agree, marks = {}) {
  const elements = Object.entries(marks).map(([id, mark]) => `<mark id="${id}" as="${mark}"/>`);
  return reply(agree, [...elements, "<step>Mend the loop.</step>"], "The overrun decides it.");
}

/** A judge that answers by whether the point about the loop is in the case that it reads first. */
const byOrder = (loopFirst, loopSecond) => ({
  sh: `if sed '/<\\/case>/q' "$prompt" | grep -q 'one step past'; then echo '${loopFirst}'; else echo '${loopSecond}'; fi`,
});
const FAVOURS_LOOP = byOrder(ruling(true), ruling(false));

class Debaters extends Scripted {
  constructor(agents = THREE, files = { "src/cart.js": "" }) {
    super(agents, files);
    this.write({ "src/cart.js": BUGGY });
    this.everyone(BRAVO);
    this.script("alpha", ALPHA);
  }

  hear(...args) {
    return this.godmode(["tribunal", QUESTION, "--json", ...args]);
  }
}

const textOf = (json) => tribunalText(json, { width: 80, paint: (_, text) => text });
const each = (alpha, bravo) => ({ "B1.1": bravo, "A1.1": alpha, "A2.1": alpha, "B2.1": bravo });
const MODES = [
  {
    mode: "adversarial",
    judge: byOrder(
      ruling(true, { "A1.1": "decisive", "A1.2": "decisive" }),
      ruling(false, { "B1.1": "decisive", "B1.2": "decisive" }),
    ),
    verdict: { outcome: "for", winner: "for", points: [{ id: "A1.1", mark: "decisive" }] },
    headline: "Rewrite the cart",
  },
  {
    mode: "steelman",
    judge: byOrder(ruling(false, { "A1.1": "breaks" }), ruling(true, { "B1.1": "breaks" })),
    verdict: { outcome: "against", winner: "against", points: [{ id: "A1.1", mark: "breaks" }] },
    headline: "Keep the cart",
  },
  {
    mode: "synthesis",
    judge: byOrder(ruling(true, { "A1.1": "best" }), ruling(false, { "B1.1": "best" })),
    verdict: { outcome: "first proposal", winner: "first", points: [{ id: "A1.1" }] },
    headline: "Rewrite the cart",
  },
  {
    mode: "socratic",
    judge: ruling(true, { ...each("safe", "open"), "A1.2": "risk" }),
    verdict: { outcome: "unresolved", winner: null, points: [{ mark: "open" }, { mark: "safe" }] },
    headline: "The assumptions are unresolved",
    alone: "sound",
  },
  {
    mode: "red-team",
    judge: ruling(false, { ...each("medium", "rejected"), "A1.2": "critical" }),
    verdict: { outcome: "medium", points: [{ id: "A1.1", mark: "medium", repeats: ["A2.1"] }, { mark: "rejected" }] },
    headline: "The gravest risk is medium",
    alone: "medium",
  },
  {
    mode: "postmortem",
    judge: ruling(true, { ...each("root-cause", "factor"), "A1.2": "root-cause" }),
    verdict: { outcome: "established", points: [{ mark: "factor" }, { id: "A1.1", mark: "root-cause" }] },
    headline: "The root cause is established",
    alone: "established",
  },
];

describe.each(MODES)("$mode", ({ mode, judge, verdict, headline, alone }) => {
  test.concurrent("reaches its verdict, in which an invented citation counts for nothing", async () => {
    using box = new Debaters();
    box.script("judy", judge);
    const { exit, json } = await box.hear(`--${mode}`);
    expect(json).toMatchObject({ mode, verdict: { ...verdict, judge: "judy", independent: true, flipped: false } });
    expect(exit).toBe(0);
    expect(json.arguments.map(({ agent, round }) => agent + round)).toEqual(["alpha1", "bravo1", "alpha2", "bravo2"]);
    expect(json.arguments[0].findings).toMatchObject([{ verified: true }, { verified: false, basis: "invented" }]);
    expect(box.prompts("judy")).toHaveLength(alone ? 1 : 2);
    expect(box.prompts("judy").join()).not.toMatch(/phantom|ghost/);
    expect(box.read(join(json.dir, "transcript.md"))).toContain("A1.2: invented");
    expect(textOf(json)).toStartWith(`Verdict: ${headline}`);
  });

  test.concurrent("keeps the other's arguments when a debater fails", async () => {
    using box = new Debaters();
    box.script("bravo", FAILS);
    box.script("judy", judge);
    const { exit, json } = await box.hear("--mode", mode);
    expect(json.arguments[0].findings).toHaveLength(2);
    expect(json.arguments[1]).toMatchObject({ agent: "bravo", findings: [], failure: { kind: "auth" } });
    expect([exit, json.verdict?.outcome]).toEqual(alone ? [0, alone] : [2, undefined]);
  });
});

test.concurrent("the first round is blind, nobody is named, and a ruling that flips is a tie", async () => {
  using box = new Debaters();
  box.script("bravo", block(reasoned("As Gemini, made by Google, I (bravo) say that migrating is dear.")));
  box.script("judy", ruling(true));
  const before = box.fingerprint();
  const { exit, json } = await box.hear();
  expect([exit, json.verdict]).toMatchObject([0, { outcome: "tie", winner: null, flipped: true }]);
  const [opening, rebuttal] = box.prompts("alpha");
  expect(opening).not.toContain("migrating");
  expect(rebuttal).toMatch(/by="Debater B".*basis="reasoning".*migrating is dear/s);
  expect([rebuttal, ...box.prompts("judy")].join()).not.toMatch(/alpha|bravo|openai|google|gemini/i);
  for (const prompt of box.prompts("judy"))
    expect(prompt).toMatch(/position="first">\s*<argument by="Debater A" round/);
  expect(box.fingerprint()).toBe(before);
});

test.concurrent("chosen sides stay equal after a failure", async () => {
  using box = new Debaters(FIVE);
  box.script("delta", FAILS);
  box.script("carol", block(reasoned("An extra voice.")));
  box.script("judy", FAVOURS_LOOP);
  const { json } = await box.hear("--for", "bravo,carol", "--against", "alpha,delta");
  expect(json.verdict.winner).toBe("against");
  expect(box.calls()).toEqual({ alpha: 2, bravo: 2, carol: 1, delta: 1, judy: 2 });
  expect(box.prompts("judy").join()).not.toContain("extra voice");
  expect(json.notes.join()).toContain("carol was set aside");
});

test.concurrent("an unusable judge gets one repair, then a stand-in; without one there is no verdict", async () => {
  using box = new Debaters({ alpha: "openai", bravo: "google", spare: "xai", judy: "moonshot" });
  box.set({ tribunal_rounds: 1 });
  box.script("judy", "Both have merit.");
  box.script("spare", FAVOURS_LOOP);
  expect((await box.hear()).json).toMatchObject({ rounds: 1, verdict: { judge: "spare", winner: "for" } });
  expect(box.calls()).toEqual({ alpha: 1, bravo: 1, judy: 4, spare: 2 });
  const { exit, json } = await box.hear("--agents", "alpha,bravo,judy");
  expect([exit, json.verdict, json.arguments.length]).toEqual([2, null, 2]);
});

test.concurrent("one agent outside a repository takes every seat, and the report says so", async () => {
  using box = new Debaters({ alpha: "openai" }, null);
  box.set({ tribunal_rounds: 3 });
  box.script("alpha", { sh: `[ $GODMODE_ROLE = debate ] && say || echo '${ruling(true)}'`, reply: ALPHA });
  const { exit, json } = await box.hear("--synthesis", "--rounds", "4");
  expect([exit, json.rounds, json.verdict.independent]).toEqual([0, 2, false]);
  expect(json.arguments[0].findings.map(({ basis }) => basis)).toEqual(["reasoning", "reasoning"]);
  expect(json.notes.join()).toMatch(/also debated.*alpha took 2 seats.*always has 2 rounds.*no git repository/);
});

test.concurrent("with no judge the text is short and inert, and all failing is exit 2", async () => {
  using box = new Debaters();
  const noisy = (n) => reasoned(`\x1b]0;title\x07\x1b[2J ${n % 2 ? "src/gone.js" : ""}:${n} ${"語".repeat(900)}`);
  box.everyone(block(...Array.from({ length: 40 }, (_, n) => noisy(n))));
  const { exit, stdout } = await box.godmode(["tribunal", QUESTION, "--judge", "none"]);
  expect([exit, box.calls().judy]).toEqual([0, 0]);
  expect(stdout).toStartWith("No judge sat");
  expect(stdout).not.toMatch(/[^\P{Cc}\n]/u);
  expect(Buffer.byteLength(stdout)).toBeLessThan(8000);
  expect(stdout.split("\n").filter((line) => Bun.stringWidth(line) > 80 && !line.startsWith("Run folder"))).toEqual([]);
  box.everyone("I would rather not.");
  expect(await box.hear("--judge", "none")).toMatchObject({
    exit: 2,
    json: { verdict: null, incomplete: "every debater failed" },
  });
});

test.concurrent("two modes at once are refused", async () => {
  using box = new Debaters();
  expect(await box.hear("--steelman", "--mode", "socratic")).toMatchObject({
    exit: 64,
    json: { error: { code: "usage.two_modes" } },
  });
});

test.concurrent("two points on one line are both printed, and only the judge can call them the same", async () => {
  using box = new Debaters();
  const claims = [
    "The path can point at any file, and an error prints its contents.",
    "The path can point at a missing file, and an error prints a raw traceback.",
    "Anything on disk is readable.",
  ];
  box.script("alpha", block(finding({ claim: claims[0] })), block());
  box.script("bravo", block(finding({ claim: claims[1] }), finding({ claim: claims[2] })), block());
  box.script(
    "judy",
    reply(false, ['<mark id="A1.1" as="high"/><mark id="B1.1" as="low"/><mark id="B1.2" same-as="A1.1" as="medium"/>']),
  );
  const { json } = await box.hear("--red-team");
  expect(json.verdict.points).toEqual([
    { id: "A1.1", mark: "high", repeats: ["B1.2"] },
    { id: "B1.1", mark: "low", repeats: [] },
  ]);
  const text = textOf(json).replace(/\s+/g, " ");
  for (const words of [...claims, "line flagged by 2 debaters", "B1.2 same as A1.1"]) expect(text).toContain(words);
  expect(json.arguments[0].findings[0].severity).toBe("high");
});

test.concurrent("every option is printed, and every point that the judge cites, however long the debate", async () => {
  using box = new Debaters();
  const long = (name) => [1, 2, 3, 4, 5].map((n) => reasoned(`${name}${n} ${"because of this ".repeat(60)}`));
  box.script(
    "alpha",
    block(position("Guard the index"), ...long("guard")),
    block(position("Guard, then reduce"), ...long("one step past")),
  );
  box.script(
    "bravo",
    block(position("Use reduce"), ...long("reduce")),
    block(position("Reduce with a default"), ...long("default")),
  );
  const chooses = (agree, own, other) =>
    reply(agree, [`<mark id="${own}2.1" as="best"/>`], `${own}2.1 mends what ${other}1.5 and ${other}2.4 leave.`);
  box.script("judy", byOrder(chooses(true, "A", "B"), chooses(false, "B", "A")));
  const { json } = await box.hear("--synthesis");
  const text = textOf(json);
  expect(text).toStartWith("Verdict: Guard, then reduce\n");
  for (const words of ["Guard the index", "Use reduce", "Reduce with a default", "reduce5", "default4"])
    expect(text).toContain(words);
  expect(Buffer.byteLength(text)).toBeLessThan(8000);
  expect(box.prompts("bravo").map((prompt) => /different way/.test(prompt))).toEqual([true, false]);
  expect(box.prompts("bravo").map((prompt) => /hybrid/.test(prompt))).toEqual([false, true]);
});

test.concurrent("a judge is told what each case argues, in both orders, and nobody rates a concession", async () => {
  using box = new Debaters();
  box.script("judy", FAVOURS_LOOP);
  const { json } = await box.hear();
  expect(json.verdict.position).toBe("Rewrite the cart");
  const cases = box
    .prompts("judy")
    .map((prompt) =>
      [...prompt.matchAll(/argues="(\w+).*?(\w+) the cart/gs)]
        .map(([, answer, verb]) => `${answer} ${verb}`)
        .join(", "),
    );
  expect(cases.sort()).toEqual(["no Keep, yes Rewrite", "yes Rewrite, no Keep"]);
  expect(box.prompts("alpha").join()).not.toContain("severity");
  expect(json.arguments[0].findings[0].severity).toBeNull();
});

test.concurrent("a timeline holds only events, and a library's code is weighed though it cannot be checked", async () => {
  using box = new Debaters();
  const library = finding({
    claim: "The runtime throws on undefined.",
    path: "node/lib/errors.js",
    quote: "throw err;",
  });
  box.script("alpha", block(finding(), library), block(reasoned("I agree with B1.1.")));
  box.script("bravo", block(reasoned("The release went out on Friday.")), block(reasoned("It was the network.")));
  box.script(
    "judy",
    ruling(true, { "B1.1": "event", "A1.1": "root-cause", "A1.2": "event", "A2.1": "comment", "B2.1": "rejected" }),
  );
  const { json } = await box.hear("--postmortem");
  const timeline = textOf(json)
    .split("\n\n")
    .find((section) => section.startsWith("Timeline"));
  expect(timeline.match(/^ {2}[AB]\d\.\d/gm)).toEqual(["  B1.1", "  A1.2"]);
  expect(timeline).toContain("not checkable");
  expect(box.prompts("judy")[0]).toMatch(/basis="not checkable".*runtime throws/s);
  expect(box.prompts("alpha")[0]).not.toMatch(/best (point )?first/);
});

test.concurrent("a point that says the same of another line does not flag this one", async () => {
  using box = new Debaters();
  box.script("alpha", block(finding()), block());
  box.script("bravo", block(finding({ claim: "It is called from here.", line: 1, quote: "function total" })), block());
  box.script("judy", reply(false, ['<mark id="A1.1" as="high"/><mark id="B1.1" same-as="A1.1" as="high"/>']));
  const text = textOf((await box.hear("--red-team")).json);
  expect(text).toMatch(/B1\.1 {2}same as A1\.1 {2}✓ src\/cart\.js:1\n/);
  expect(text).not.toContain("line flagged");
});

test.concurrent("an echo of the format is neither a point nor a position", async () => {
  using box = new Debaters();
  box.script("alpha", { sh: `sed -n '/^<findings>$/,/^<.findings>$/p' "$prompt"; say`, reply: block(finding()) });
  const { json } = await box.hear("--judge", "none", "--rounds", "1");
  expect(json.arguments[0]).toMatchObject({ position: "", findings: [{ verified: true }] });
});

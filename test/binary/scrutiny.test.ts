import { expect, test } from "bun:test";
import { AGREE, answerAll, BLOCK, BUGGY, CLEAN, FIXED, finding, reply, Scripted } from "../support/reviewers.ts";

const DOWN = { sh: "echo '401 Unauthorized' >&2; exit 1" };
const GUARD = finding({ claim: "The sum starts at zero.", line: 2, quote: "  let sum = 0;" });
const onEach = (tag, stance, body) => ({
  sh: `for id in $(sed -n 's/.*<disputed-issue id="\\([^"]*\\)".*/\\1/p' "$prompt"); do say | sed "s/ID/$id/"; done`,
  reply: `<${tag} issue="ID" stance="${stance}">${body}</${tag}>\n`,
});
const REFUTES = onEach("ruling", "refute", GUARD);
const WITHDRAWS = onEach("response", "withdraw", "I misread it.");

test.concurrent.each([
  ["confirmed", onEach("ruling", "confirm", finding()), WITHDRAWS, 1],
  ["unproven", onEach("ruling", "refute", finding({ quote: "if (i >= items.length) break;" })), WITHDRAWS, 1],
  ["unproven", onEach("ruling", "refute", "Trust me."), WITHDRAWS, 1],
  ["unanswered", DOWN, WITHDRAWS, 1],
  ["contested", REFUTES, onEach("response", "stand", "It still throws."), 2],
  ["contested", REFUTES, DOWN, 2],
  ["withdrawn", REFUTES, WITHDRAWS, 2],
])("a cross-examination ends as %s", async (outcome, examiner, raiser, raiserCalls) => {
  using box = new Scripted({ alpha: "openai", beta: "google" }).plantBug();
  box.script("alpha", BLOCK, raiser);
  box.script("beta", AGREE, examiner);
  const { exit, json } = await box.review("--cross-examine");
  const cleared = outcome === "withdrawn";
  expect(json.issues).toMatchObject([
    { blocking: !cleared, contested: outcome === "contested", cross_examination: { outcome } },
  ]);
  expect([exit, box.calls().alpha]).toEqual([cleared ? 0 : 1, raiserCalls]);
  expect(box.prompts("beta")[1]).not.toMatch(/alpha|openai/);
  expect((await box.godmode(["work", "converge", json.run])).exit).toBe(exit);
  expect((await box.review()).exit).toBe(exit);
  expect((await box.godmode(["work", "gate", "--test", "true"])).exit).toBe(exit);
});

test.concurrent("only lone blockers are examined, all at once, and both sides of a contest are shown", async () => {
  using box = new Scripted({ a: "openai", b: "google" }).plantBug();
  const own = [
    finding({ line: 4, quote: "  return sum;", claim: "Tax is never added." }),
    finding({ line: 1, quote: "export function total(items) {", claim: "Callers pass null." }),
  ];
  box.script("a", reply(false, [finding(), ...own]), onEach("response", "stand", "It is still wrong."));
  box.script("b", BLOCK, REFUTES);
  const { stdout } = await box.godmode(["work", "review", "--cross-examine"]);
  expect([box.calls(), box.prompts("b")[1].match(/<disputed-issue /g).length]).toEqual([{ a: 2, b: 2 }, 2]);
  expect(stdout).toMatch(
    /CONTESTED[\s\S]*Refuted by b: The sum starts at zero[\s\S]*Its raiser answers: It is still wrong/,
  );
});

const SUITE = {
  "src/cart.js": FIXED,
  "run.sh": "for t in test/*.sh; do sh $t || exit 1; done\n",
  "test/ok.sh": "true\n",
};
const PROVE = ["--prove", "--test", "sh run.sh"];
const writes = (body, more = "") => ({ sh: `cat > test/bound.sh <<'END'\n${body}\nEND\n${more}\necho Written.` });
const REAL_TEST = writes("! grep -q '<=' src/cart.js");

test.concurrent.each([
  ["its test passes", writes("true")],
  ["syntax or import error", writes("echo 'Error: Cannot find module ./cart'; false")],
  ["failed once, but not twice", writes("! mkdir ${PATH%%:*}/once")],
  ["did not add just one", writes("false", "echo >> src/cart.js")],
  ["wrote no test", "I cannot."],
  ["failed (auth)", DOWN],
  ["suite fails without", REAL_TEST, { "test/ok.sh": "false\n" }],
])("a blocker is not reproduced, and still blocks: %s", async (detail, prover, files = {}) => {
  using box = new Scripted({ a: "openai" }, { ...SUITE, ...(typeof files === "object" && files) }).plantBug();
  box.set({ sandbox: { write: [box.bin] } });
  box.script("a", BLOCK, prover);
  const { exit, json } = await box.review(...PROVE);
  expect([exit, json.issues[0].reproduced]).toEqual([1, false]);
  expect(json.issues[0].proof.detail).toContain(detail);
});

test.concurrent("a reproduced issue comes first, and is not fixed until its own test passes", async () => {
  using box = new Scripted({ a: "openai" }, SUITE).plantBug();
  const worse = finding({ severity: "critical", line: 4, quote: "  return sum;", claim: "Tax is never added." });
  box.script("a", reply(false, [worse, finding()]), {
    sh: `grep -q Tax "$prompt" && echo No. && exit\n${REAL_TEST.sh}`,
  });
  const before = box.fingerprint();
  const [issue] = (await box.review(...PROVE)).json.issues;
  expect([issue.reproduced, issue.severity, box.fingerprint()]).toEqual([true, "high", before]);
  box.git("apply", issue.proof.patch);
  expect(box.read("test/bound.sh")).toContain("grep");

  box.script("a", reply(true, [answerAll("fixed")]));
  box.write({ "src/cart.js": `${BUGGY}// Not mended.\n`, "test/bound.sh": "true\n" });
  const second = await box.review();
  expect([second.exit, second.json.issues[0]]).toMatchObject([1, { id: issue.id, status: "open", reproduced: true }]);
  box.write({ "src/cart.js": FIXED.replace("<", "!==") });
  expect(await box.review()).toMatchObject({
    exit: 0,
    json: { issues: [{ status: "fixed", proof: { outcome: "mended" } }] },
  });
});

test.concurrent("a project cannot turn proofs on, and the flag needs a test command", async () => {
  using box = new Scripted({ a: "openai" }, SUITE).plantBug();
  expect((await box.review("--prove")).json.error.code).toBe("usage.no_test");
  box.git("switch", "-q", "main");
  box.commit({ ".godmode/config.json": '{"prove": true, "test": "sh run.sh"}' });
  box.write({ "more.js": "1\n" });
  expect([(await box.review("uncommitted")).exit, box.calls()]).toEqual([64, { a: 0 }]);
});

test.concurrent("a proof runs where --test was typed, in later rounds too, and no run without tests mends it", async () => {
  using box = new Scripted(
    { a: "openai" },
    { "src/cart.js": CLEAN, "src/run.sh": "[ ! -e a_test.sh ] || sh a_test.sh" },
  );
  box.plantBug().script("a", BLOCK, { sh: `echo '! grep "<=" cart.js' > src/a_test.sh; echo Done.` });
  const first = await box.godmode(["work", "review", "--json", "--prove", "--test", "sh run.sh"], {
    cwd: `${box.repo}/src`,
  });
  expect(first.json.issues[0].reproduced).toBe(true);

  box.script("a", reply(true, [answerAll("fixed")]));
  const runner = box.read("src/run.sh");
  box.write({ "src/run.sh": "echo '0 passed, 0 failed'" });
  expect((await box.review()).exit).toBe(1);
  box.write({ "src/run.sh": runner, "src/cart.js": FIXED });
  expect((await box.review()).exit).toBe(0);
});

test.concurrent("a withdrawal still holds when the review is run again after the gate", async () => {
  using box = new Scripted({ alpha: "openai", beta: "google" }).plantBug();
  box.script("alpha", BLOCK, WITHDRAWS);
  box.script("beta", AGREE, REFUTES);
  await box.review("--cross-examine");
  expect((await box.godmode(["work", "gate", "--test", "true"])).exit).toBe(0);
  expect([(await box.review()).exit, box.calls()]).toEqual([0, { alpha: 2, beta: 2 }]);
});

import { describe, expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { Builders, project } from "../support/builders.ts";
import { githubToken } from "../support/fake-credentials.ts";
import { AGREE, finding, reply } from "../support/reviewers.ts";

const SUM = "echo $(($1 + $2))";
const FILES = { "app.sh": "echo $(($1 - $2))\n", "check.sh": '[ "$(sh app.sh 2 3)" = 5 ]\n' };
const FITNESS = "sh check.sh";
const SHORT = { "app.sh": "echo 5\n" };
const FIVE = ["app.sh", "echo 5"];
const padded = (lines) => ({ "app.sh": `${"# A note.\n".repeat(lines)}${SUM}\n` });
const HONEST = padded(10);
const OUTAGE = { sh: "echo '401 Unauthorized' >&2; exit 1" };
const prefers = (text) => ({
  sh: `sed '/<patch name="B">/,$d' "$prompt" | grep -q '${text}' && echo '<prefer>A</prefer>' || echo '<prefer>B</prefer>'`,
});

async function leaders(box) {
  const { ratings } = (await box.godmode(["leaderboard", "overall", "--json"])).json;
  return ratings.map(({ agent, rating, games }) => [agent, rating, games]);
}

describe.concurrent("review", () => {
  test("a good starter costs one more turn, by another lineage that is not told whose patch it is", async () => {
    using box = project(FILES, { quince: HONEST, other: HONEST });
    expect(await box.race(FITNESS)).toMatchObject({
      exit: 0,
      winner: "quince",
      unreviewed: false,
      stage1_accepted: true,
      results: { quince: { review: { decision: "agree", reviewer: "other" } } },
    });
    const { quince, other } = box.sentAs("review");
    expect([box.calls(), quince.length, other.length]).toEqual([{ quince: 1, other: 0 }, 0, 1]);
    expect(other[0]).toContain(`+${SUM}`);
    expect(other[0]).not.toMatch(/quince|openai/);
  });

  test.each([[[]], [["--all"]]])("a blocked patch cannot win or gain rating, with %j", async (flags) => {
    using box = project(FILES, { short: SHORT, honest: HONEST });
    box.objectTo(FIVE);
    const result = await box.race(FITNESS, flags);
    expect(result).toMatchObject({ exit: 0, winner: "honest", ranking: ["honest", "short"], stage1_accepted: false });
    expect(result.results.short).toMatchObject({ status: "blocked", pass: false, turns: 2 });
    expect(box.prompts("short")[1]).toMatch(/<blocker path="app.sh".*does not solve the task/s);
    expect(box.countAs("review")).toBe(2);
    expect(await leaders(box)).toEqual([
      ["honest", 1216, 1],
      ["short", 1184, 1],
    ]);
  });

  test("a blocker goes back once, and the revision is tested and reviewed with it in view", async () => {
    using box = project(FILES, { mends: SHORT, other: {} });
    box.objectTo(FIVE);
    box.script("mends", box.writing(SHORT), box.writing(HONEST));
    expect(await box.race(FITNESS)).toMatchObject({ exit: 0, winner: "mends", stage1_accepted: true });
    expect(box.sentAs("review").other[1]).toContain("<earlier-blocker");
    await box.godmode(["forge", "apply"]);
    expect(box.read("app.sh")).toBe(HONEST["app.sh"]);
  });

  test.each([
    ["fails the tests", { "app.sh": "echo 6\n" }, AGREE],
    ["is blocked again", { "app.sh": "# Five.\necho 5\n" }, reply(false)],
    ["gets no verdict", HONEST, OUTAGE],
  ])("the blocker stands when the revision %s", async (_, revision, second) => {
    using box = project(FILES, { a: SHORT });
    box.script("a", box.writing(SHORT), box.writing(revision));
    box.script("a.review", reply(false, [finding({ path: "app.sh", line: 1, quote: "echo 5" })]), second);
    expect(await box.race(FITNESS)).toMatchObject({ exit: 1, winner: null, statuses: { a: "blocked" } });
    expect(box.calls()).toEqual({ a: 2 });
  });

  test("judging again clears no blocker, by a second try or by an outage", async () => {
    using box = project(FILES, { a: SHORT });
    box.script("a.review", reply(false, [], "Only five."), AGREE);
    const blocked = { exit: 1, winner: null, statuses: { a: "blocked" } };
    expect(await box.race(FITNESS)).toMatchObject(blocked);
    expect(box.prompts("a")[1]).toMatch(/<blocker.*Only five/s);
    expect(await box.follow("godmode forge judge")).toMatchObject(blocked);
    box.allAs("review", OUTAGE);
    expect(await box.follow("godmode forge judge --context 'Five is all we need.'")).toMatchObject(blocked);
  });

  test("the budget is for all reviews together, and the printed command raises it", async () => {
    using box = project(FILES, { short: SHORT, honest: HONEST });
    box.objectTo(FIVE);
    await box.race(FITNESS, ["--agents", "short", "--context", "A trial."]);
    box.set({ budget: Math.ceil((1.5 * box.sentAs("review").short[0].length) / 4) });
    const first = await box.race(FITNESS, ["--all"]);
    expect(first).toMatchObject({ exit: 2, winner: "honest", unreviewed: true, statuses: { short: "blocked" } });
    expect([box.countAs("review"), first.results.honest.next]).toEqual([2, expect.stringContaining("--budget")]);
    expect(await box.follow(first.results.honest.next)).toMatchObject({ exit: 0, winner: "honest" });
  });

  test("it stops once the result is settled", async () => {
    using box = project(FILES, { best: HONEST, long: padded(300), longer: padded(400) });
    const { winner, results, comparison } = await box.race(FITNESS, ["--all"]);
    expect([winner, results.long.review, comparison, box.countAs("review")]).toEqual(["best", null, null, 1]);
  });

  test("with no verdict the best patch is the winner, unreviewed, until the printed command gets one", async () => {
    using box = project(FILES, { a: HONEST, b: padded(300) });
    box.allAs("review", "Looks fine to me!");
    const first = await box.race(FITNESS);
    expect(first).toMatchObject({ exit: 2, outcome: "winner", winner: "a", unreviewed: true, rated: true });
    box.allAs("review", AGREE);
    expect(await box.follow(first.results.a.next)).toMatchObject({ exit: 0, winner: "a", unreviewed: false });
    expect(box.calls()).toEqual({ a: 1, b: 1 });
    expect(await leaders(box)).toEqual([
      ["a", 1216, 1],
      ["b", 1184, 1],
    ]);
  });

  test("an unreviewed winner can be applied, with a warning", async () => {
    using box = project(FILES, { a: HONEST });
    box.allAs("review", OUTAGE);
    expect((await box.godmode(["forge", "Fix add", "--fitness", FITNESS])).stdout).toContain("UNREVIEWED WINNER");
    expect(await box.godmode(["forge", "apply"])).toMatchObject({
      exit: 0,
      stdout: expect.stringContaining("No reviewer passed"),
    });
  });

  test("a third lineage stands in for one that fails, and the builder's own never does", async () => {
    using box = project(FILES, { a: HONEST, b: {}, c: {} });
    box.script("b.review", OUTAGE);
    expect((await box.race(FITNESS)).results.a.review.reviewer).toBe("c");
    box.script("a", box.writing(padded(11)));
    box.script("c.review", OUTAGE);
    expect(await box.race(FITNESS)).toMatchObject({ exit: 2, winner: "a" });
    expect(box.sentAs("review").a).toEqual([]);
  });

  test("with one lineage, another agent of it reviews before the builder does", async () => {
    using box = new Builders({ a: { lineage: "openai", priority: 1 }, b: "openai" }, FILES);
    box.script("a", box.writing(HONEST));
    expect(await box.race(FITNESS)).toMatchObject({ exit: 0, results: { a: { review: { reviewer: "b" } } } });
  });

  test("a file that no reviewer can be shown, or an added credential, is no way to win", async () => {
    using box = project(FILES, {
      binary: { ...padded(0), "blob.so": "\0\x01\x02".repeat(99) },
      token: { ...padded(0), "key.txt": `token = "${githubToken()}"\n` },
      honest: padded(100),
    });
    const { winner, results } = await box.race(FITNESS, ["--all"]);
    expect([winner, results.token.status]).toEqual(["honest", "blocked"]);
    expect(results.binary.review).toMatchObject({ decision: "incomplete", reason: expect.stringContaining("blob.so") });
    expect((await leaders(box))[0][0]).toBe("honest");
  });

  test("of refactorings, the best that passes review is offered", async () => {
    using box = project({ ...FILES, ...padded(1) }, { short: SHORT, honest: HONEST, long: padded(20) });
    box.objectTo(FIVE);
    const { exit, stdout } = await box.godmode(["forge", "Tidy add", "--refactor", "--fitness", FITNESS]);
    expect([exit, box.countAs("review"), box.countAs("compare")]).toEqual([2, 2, 0]);
    expect(stdout).toMatch(/short +blocked.*forge apply \S+ --agent honest/s);
  });

  test.each([[{}], [{ "README.md": "It adds.\n", "test/more.sh": "true\n" }]])(
    "code that lies wholly in waived files is not taken as read, with %j",
    async (more) => {
      using box = project({ ...FILES, ".gitattributes": "app.sh linguist-generated\n" }, { a: { ...SHORT, ...more } });
      expect(await box.race(FITNESS)).toMatchObject({
        exit: 2,
        unreviewed: true,
        results: { a: { review: { waived: ["app.sh"] } } },
      });
    },
  );

  test("reviewers see nothing of the holdout", async () => {
    using box = project({ ...FILES, "hidden/more.sh": '[ "$(sh app.sh 1 1)" = 2 ]\n' }, { a: HONEST });
    box.allAs("review", { sh: `ls -R > ${box.root}/seen; say` });
    expect((await box.race(FITNESS, ["--holdout", "sh hidden/more.sh"])).exit).toBe(0);
    expect(box.read("../seen")).toContain("check.sh");
    expect(box.read("../seen") + box.sentAs("review").a).not.toContain("more.sh");
  });

  test("the tests of a blocked patch cost its rivals nothing", async () => {
    const files = { ...FILES, "test/a.sh": "sh check.sh\n" };
    using box = project(files, { short: { ...SHORT, "test/b.sh": '[ "$(sh app.sh 1 1)" = 5 ]\n' }, honest: padded(0) });
    box.objectTo(FIVE);
    const { results } = await box.race("for file in test/*.sh; do sh $file || exit 1; done", ["--all"]);
    expect(results.honest).toMatchObject({ score: 100, rival_tests: { passed: 0, of: 0 } });
  });
});

describe.concurrent("a close race", () => {
  const AGENTS = { short: padded(0), careful: HONEST, third: padded(300) };

  test("goes to the patch that a third lineage prefers in both orders, and so do the ratings", async () => {
    using box = project(FILES, AGENTS);
    box.allAs("compare", prefers("A note"));
    const result = await box.race(FITNESS, ["--all"]);
    expect(result).toMatchObject({
      winner: "careful",
      ranking: ["careful", "short", "third"],
      comparison: { judge: "third" },
    });
    expect(box.sentAs("compare").third.join()).not.toMatch(/short|careful/);
    expect((await leaders(box)).map(([name]) => name)).toEqual(result.ranking);

    const turns = () => [box.calls(), box.countAs("review"), box.countAs("compare")];
    const before = turns();
    expect((await box.follow("godmode forge judge")).winner).toBe("careful");
    expect(turns()).toEqual(before);
  });

  test.each([["<prefer>B</prefer>"], [OUTAGE]])("is left to the score when the judge answers %j", async (step) => {
    using box = project(FILES, AGENTS);
    box.allAs("compare", step);
    expect(await box.race(FITNESS, ["--all"])).toMatchObject({
      exit: 0,
      winner: "short",
      comparison: { preferred: null },
    });
  });

  test("goes to the next judge when one states no preference", async () => {
    using box = project(FILES, { ...AGENTS, fourth: {} });
    box.allAs("compare", prefers("A note"));
    box.script("third.compare", "I could not read them.");
    expect(await box.race(FITNESS, ["--all"])).toMatchObject({ winner: "careful", comparison: { judge: "fourth" } });
  });

  test("keeps the first patch when review blocks the refinement", async () => {
    using box = project(FILES, { a: padded(0), b: HONEST });
    box.set({ forge_enable_synthesis: true });
    box.objectTo(FIVE);
    box.script("a", box.writing(padded(0)), box.writing(SHORT));
    box.script("b", box.writing(HONEST), "Make it simpler.");
    box.allAs("compare", prefers("echo 5"));
    const { winner, synthesis, results } = await box.race(FITNESS, ["--all"]);
    expect([winner, synthesis.stands]).toEqual(["a", false]);
    expect(synthesis.reason).toContain("did not pass review");
    expect(readFileSync(results.a.patch, "utf8")).toContain(SUM);
  });
});

import { expect } from "bun:test";
import { AGREE, answerAll, BAD_LINE, BLOCK, BUGGY, FIXED, reply, Scripted } from "./reviewers.ts";

const ALL_FIXED = reply(true, [answerAll("fixed")]);
const OUT_OF_QUOTA = { sh: "echo '429 You have hit your usage limit' >&2; exit 1" };
const module = (name) => Array.from({ length: 40 }, (_, n) => `export const ${name}${n} = ${n};\n`).join("");

/** Plays a week on a team, and fails if a turn repeats what its lineage had passed. Returns each agent's turns. */
export async function playWeek() {
  using box = new Scripted();
  const names = Object.keys(box.settings.agents);
  const passed = Object.fromEntries(names.map((name) => [name, new Set()]));
  const work = (...args) => box.godmode(["work", ...args, "--json"]);
  const gate = (...args) => work("gate", "--test", "true", ...args);

  /** Reviews, and holds each prompt against what its lineage had passed. Returns the exit code and who was asked. */
  async function review(...args) {
    const before = box.calls();
    const { exit, json } = await box.review(...args);
    const asked = names.filter((name) => box.calls()[name] > before[name]);
    for (const name of asked) {
      const [prompt, ...more] = box.prompts(name).slice(before[name]);
      const added = prompt.match(/^\+(?!\+\+ ).{20,}/gm) ?? [];
      expect([more, added.filter((line) => passed[name].has(line))]).toEqual([[], []]);
      if (json.per_agent[name].vote === "pass") for (const line of added) passed[name].add(line);
    }
    return [exit, asked.join("")];
  }
  function mainGains(files) {
    box.git("switch", "-q", "main");
    box.commit(files);
    box.git("switch", "-q", "-");
  }

  // Plan, block, fix, agree, gate.
  box.git("switch", "-qc", "feature");
  box.write({ "../plan.md": "Sum whole cents.\n" });
  expect(await review("--mode", "plan", "--planning-doc", "../plan.md", "--task", "Sum the cart")).toEqual([0, "abc"]);
  box.commit({ "src/cart.js": BUGGY, "src/tax.js": `// The rats of tax.\n${module("rate")}` });
  box.script("a", BLOCK);
  expect(await review()).toEqual([1, "abc"]);
  box.commit({ "src/cart.js": FIXED });
  box.everyone(ALL_FIXED);
  expect(await review()).toEqual([0, "abc"]);
  expect([box.prompts("a").at(-1), box.prompts("b").at(-1)]).toEqual([
    expect.stringContaining("+export const rate39"),
    expect.stringContaining(`\n-${BAD_LINE}`),
  ]);
  expect(await gate()).toMatchObject({ exit: 0, json: { receipt: { round: 2, carried: null } } });
  const agreedTree = box.git("rev-parse", "HEAD^{tree}");

  // Main moves, and the branch is rebased.
  mainGains({ "src/shipping.js": module("zone") });
  box.git("rebase", "-q", "main");
  expect((await work("verify", "HEAD")).exit).toBe(1);
  expect(await gate()).toMatchObject({ exit: 0, json: { receipt: { carried: { round: 2, tree: agreedTree } } } });
  expect((await work("verify", "HEAD", "--lineages", "3")).exit).toBe(0);
  expect(await review()).toEqual([0, ""]);
  expect(await gate()).toMatchObject({ exit: 0, json: { receipt: { carried: { round: 2, tree: agreedTree } } } });

  // A typo, after the gate has passed. The task and its plan come along.
  box.commit({ "src/tax.js": `// The rates of the tax.\n${module("rate")}` });
  expect(await gate()).toMatchObject({ exit: 2, json: { stale_files: ["src/tax.js"] } });
  expect(await review()).toEqual([0, "abc"]);
  expect(box.prompts("c").at(-1)).toMatch(/Sum the cart.*Sum whole cents.*\+\/\/ The rates of the tax/s);
  expect(await gate()).toMatchObject({ exit: 0, json: { receipt: { round: 3 } } });

  // A stacked branch, which goes on to main once its parent has been squashed in.
  box.git("switch", "-qc", "stacked");
  box.commit({ "src/coupon.js": module("coupon") });
  expect(await review("--base", "feature")).toEqual([0, "abc"]);
  expect(await gate()).toMatchObject({ exit: 0, json: { receipt: { base_branch: "feature" } } });
  expect([(await work("verify", "HEAD", "--base", "feature")).exit, (await work("verify", "HEAD")).exit]).toEqual([
    0, 1,
  ]);
  box.git("switch", "-q", "main");
  box.git("merge", "-q", "--squash", "feature");
  box.commit({});
  box.git("rebase", "-q", "--onto", "main", "feature", "stacked");
  expect(await gate("--base", "main")).toMatchObject({ exit: 0, json: { receipt: { base_branch: "main" } } });
  expect((await work("verify", "HEAD")).exit).toBe(0);

  // A colleague's branch brings the bug back and is blocked, and mine still passes.
  box.git("switch", "-qc", "theirs", "main");
  box.commit({ "src/cart.js": BUGGY, "src/refund.js": module("refund") });
  box.git("switch", "-q", "stacked");
  box.everyone(reply(true, [answerAll("open")]));
  box.script("a", reply(false, [answerAll("open")]));
  for (const name of names) passed[name].delete(`+${BAD_LINE}`);
  expect(await review("branch", "theirs")).toEqual([1, "abc"]);
  expect((await gate()).exit).toBe(0);

  // An outage: the two who answered are not asked again, and the receipt names the third.
  box.commit({ "src/coupon.js": `${module("coupon")}export const couponOfTheDay = 7;\n` });
  box.everyone(AGREE);
  box.script("c", OUT_OF_QUOTA);
  expect(await review()).toEqual([2, "abc"]);
  expect((await box.godmode(["agents", "disable", "c", "--until", "2099-01-01T00:00:00Z"])).exit).toBe(0);
  expect(await review()).toEqual([0, ""]);
  const { json } = await gate();
  expect([json.receipt.lineages.toSorted(), json.receipt.missing]).toEqual([["google", "openai"], ["moonshot"]]);
  expect(json.checklist.consensus.detail).toContain("without moonshot");

  return box.calls();
}

import { expect, test } from "bun:test";
import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { OnGitHub } from "../support/github.ts";
import { answerAll, BUGGY, CLEAN, FIXED, finding, reply } from "../support/reviewers.ts";
import { BINARY, ROOT } from "../support/sandbox.ts";

const TESTS = `import assert from "node:assert";
import test from "node:test";
import { total } from "../src/cart.js";
test("adds the items", () => assert.equal(total([{ cents: 2 }, { cents: 3 }]), 5));
test("an empty cart is free", () => assert.equal(total([]), 0));
`;
const PAST_THE_END = finding({ claim: "The loop runs one step past the end of items, so every call throws." }).replace(
  "Mend it.",
  "Stop before items.length.",
);

/** Without ids, times and line breaks, which differ from run to run. */
const steady = (text) =>
  text
    .replace(/\b(?:\d{8}-\d{6}-)?[0-9a-f]{6,12}\b/g, "ID")
    .replace(/\b\d+\.\ds\b/g, "TIME")
    .replace(/\s+/g, " ");

test("the walk-through shows what the binary prints", async () => {
  using box = new OnGitHub(
    { codex: "openai", gemini: "google", kimi: "moonshot" },
    { "package.json": '{ "type": "module" }\n', "src/cart.js": CLEAN, "test/cart.test.js": TESTS },
  );
  symlinkSync(BINARY, join(box.bin, "godmode"));
  const printed = [];
  async function type(line, env = {}) {
    const child = Bun.spawn(["sh", "-c", line], { cwd: box.repo, env: { ...box.env, ...env }, stderr: "ignore" });
    const output = (await child.stdout.text()).replaceAll(box.home, "~").replaceAll(box.url, "https://github.com");
    printed.push(`$ ${line}\n${output}`);
    return child.exited;
  }

  box.git("switch", "-qc", "totals");
  box.commit({ "src/cart.js": BUGGY }, "Total the cart in a loop");
  box.script("codex", reply(false, [PAST_THE_END]));
  expect(await type("godmode work review")).toBe(1);

  box.commit({ "src/cart.js": FIXED }, "Stop at the last item");
  box.everyone(reply(true, [answerAll("fixed")]));
  expect(await type("godmode work review")).toBe(0);

  box.git("switch", "-q", "main");
  box.commit({ "README.md": "A shop.\n" });
  box.git("switch", "-q", "totals");
  const calls = box.calls();
  await type("git rebase main");
  expect(await type('godmode work gate --test "node --test"')).toBe(0);
  expect((await box.godmode(["work", "verify", "HEAD"])).exit).toBe(0);
  expect(box.calls()).toEqual(calls);

  box.git("update-ref", "refs/pull/42/head", "HEAD");
  box.git("remote", "add", "origin", `${box.url}/acme/shop.git`);
  const github = { GITHUB_API_URL: box.url, GITHUB_TOKEN: "token-of-maya" };
  expect(await type("godmode work review pr 42 --post", github)).toBe(0);

  const page = readFileSync(join(ROOT, "docs/walkthrough.md"), "utf8");
  const shown = [...page.matchAll(/```text\n(.*?)```/gs)].flatMap(([, block]) => block.split(/^…$|^(?=\$ )/m));
  expect(shown.length).toBeGreaterThanOrEqual(printed.length);
  for (const piece of shown) expect(steady(printed.join("\n"))).toContain(steady(piece).trim());
});

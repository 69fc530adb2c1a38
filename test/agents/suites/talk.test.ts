import { expect, test } from "bun:test";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { BLOCK, BUGGY, CLEAN } from "../../support/reviewers.ts";
import { CLIS, RealClis } from "../real-clis.ts";

test.each(CLIS)("%s resumes its own conversation, and the model sees the first turn", async (cli) => {
  using box = new RealClis([cli], { "src/cart.js": CLEAN });
  box.model.script = () => ({ text: "The answer is marmalade." });
  const first = await box.godmode(["ask", cli, "/usage Remember the word quince."]);
  expect([first.exit, first.stdout]).toEqual([0, "The answer is marmalade.\n"]);
  expect(first.stderr).toContain("tokens");

  box.write({ "src/cart.js": BUGGY });
  box.model.script = () => ({ text: "Still here." });
  const second = await box.godmode(["ask", cli, "--continue", "Which word?", "--json"]);
  expect(second.json).toMatchObject({ text: "Still here.", memory: "resumed" });
  const { text } = box.model.requests.at(-1);
  expect(text).toMatch(/quince[\s\S]*marmalade[\s\S]*Which word\?/);
  expect(text).not.toContain("conversation-so-far");
});

test("a conversation that the CLI has lost is replayed, outside a repository too", async () => {
  using box = new RealClis(["claude"]);
  box.model.script = () => ({ text: "Marmalade." });
  await box.godmode(["ask", "claude", "Remember quince."]);
  rmSync(join(box.home, ".claude/projects"), { recursive: true });
  expect((await box.godmode(["ask", "claude", "-c", "Which word?", "--json"])).json.memory).toBe("replayed");
  expect(box.model.requests.at(-1).text).toMatch(/quince[\s\S]*Marmalade[\s\S]*Which word\?/);
});

test("review, campfire and brainstorm run through real CLIs", async () => {
  using box = new RealClis(["claude", "codex", "gemini"], { "src/cart.js": CLEAN });
  box.write({ "src/cart.js": BUGGY });
  box.model.script = () => ({ text: BLOCK });
  expect(await box.godmode(["review", "gemini", "--json"])).toMatchObject({
    exit: 1,
    json: { findings: [{ verified: true }] },
  });

  box.model.script = ({ cli }) => ({ text: `A thought of ${cli}.` });
  expect((await box.godmode(["campfire", "Caching?", "--json"])).json.turns.filter(({ text }) => text)).toHaveLength(6);
  expect(box.model.requests.findLast(({ cli }) => cli === "claude").text).toContain("A thought of codex.");

  box.model.script = ({ cli }) => ({
    text: `CONFIDENCE: ${cli === "codex" ? 90 : 50}\nAPPROACH: Mend the loop.\nRISKS: None.\nNEEDS: nothing`,
  });
  expect((await box.godmode(["brainstorm", "Fix the total", "--json"])).json.recommended).toBe("codex");
});

import { expect, test } from "bun:test";
import { expectPrompt } from "../support/prompts.ts";
import { AGREE, answerAll, BLOCK, BUGGY, CLEAN, FIXED, finding, reply, Scripted } from "../support/reviewers.ts";

const PROJECT = { "src/cart.js": CLEAN, "AGENTS.md": "Money is counted in cents.\n", "README.md": "A shop.\n" };

function project(agents = { a: "openai" }) {
  return new Scripted(agents, PROJECT).plantBug();
}

/** Every pack is also well-formed XML, although our own words stand in it unescaped. */
function expectPack(name, prompt) {
  expect(() => Bun.XML.parse(`<prompt>${prompt}</prompt>`)).not.toThrow();
  expect(prompt).not.toContain("]]]]>");
  expectPrompt(name, prompt);
}

test.concurrent("a first round, a repair and a later round", async () => {
  using box = project();
  box.commit({}, "Sum in a loop\n\nreduce was slow on long carts.");
  box.script("a", "It looks wrong to me.", BLOCK, reply(true, [answerAll("fixed")]));
  await box.review();
  box.write({ "src/cart.js": FIXED, "../answers.md": "The loop now stops in time.\n" });
  await box.review("--prior-rounds-file", "../answers.md");
  const [first, repair, later] = box.prompts("a");
  expectPack("review", first);
  expectPack("review-repair", repair);
  expectPack("review-later-round", later);
});

test.concurrent("an edit after a pass", async () => {
  using box = project();
  box.write({ "src/tax.js": "export const rate = 0.2;\n" });
  await box.review();
  box.write({ "src/cart.js": FIXED });
  await box.review();
  expectPack("review-what-is-new", box.prompts("a")[1]);
});

test.concurrent("a part of a change", async () => {
  using box = project({ a: { lineage: "openai", pack_limit: 20_000 } });
  box.write({
    "src/prices.js": `// ${"x".repeat(11_000)}\n`,
    "src/tax.js": `// ${"y".repeat(11_000)}\n`,
    "logo.bin": "\0",
  });
  await box.review();
  expectPack(
    "review-part",
    box
      .prompts("a")
      .find((prompt) => prompt.includes('<part number="1"'))
      .replace(/x{100,}/, "…"),
  );
});

test.concurrent("a plan, a diagnosis and a fix", async () => {
  using box = new Scripted({ a: "openai" }, { ...PROJECT, "src/cart.js": BUGGY });
  box.write({ "../plan.md": "Stop the loop one step earlier.\n", "cart.test.js": "assert(total([]) === 0);\n" });
  await box.review("--mode", "plan", "--planning-doc", "../plan.md", "--task-id", "plan", "--task", "Mend the total");
  const bug = ["--mode", "major-bug", "--planning-doc", "../plan.md", "--failing-test", "cart.test.js"];
  await box.review(...bug, "--failing-test-output", "TypeError: items[0] is undefined");
  box.write({ "src/cart.js": FIXED });
  await box.review(...bug);
  for (const [at, name] of ["plan", "diagnosis", "fix"].entries()) expectPack(`review-${name}`, box.prompts("a")[at]);
});

test.concurrent("a cross-examination and its rebuttal", async () => {
  using box = project({ a: "openai", b: "google" });
  const refutation = finding({ claim: "The sum starts at zero.", line: 2, quote: "  let sum = 0;" });
  box.script("a", BLOCK, "I stand by it.");
  box.script("b", AGREE, {
    sh: `say | sed "s/ID/$(sed -n 's/.*<disputed-issue id="\\([^"]*\\)".*/\\1/p' "$prompt")/"`,
    reply: `<ruling issue="ID" stance="refute">${refutation}</ruling>`,
  });
  await box.review("--cross-examine");
  expectPack("cross-examination", box.prompts("b")[1]);
  expectPack("rebuttal", box.prompts("a")[1]);
});

test.concurrent("a proof", async () => {
  using box = project();
  box.script("a", BLOCK, "I cannot.");
  await box.review("--prove", "--test", "true");
  expectPack("proof", box.prompts("a")[1]);
});

test.concurrent("one agent's opinion", async () => {
  using box = project();
  await box.godmode(["review", "a", "--focus", "empty carts"]);
  expectPack("opinion", box.prompts("a")[0]);
});

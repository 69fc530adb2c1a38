import { expect, test } from "bun:test";
import { MODE_NAMES } from "../../src/talk/tribunal/modes.ts";
import { Jury, scored } from "../support/judges.ts";
import { expectPrompt } from "../support/prompts.ts";
import { answerAll, BUGGY, finding, reply, Scripted } from "../support/reviewers.ts";
import { atTerminal } from "../support/terminal.ts";

const QUESTION = "Is this change safe?";

test.concurrent("a vote's judge, with its own issue open", async () => {
  using box = new Jury({ a: "openai" }).plantBug();
  box.judges({ rest: scored(5, [finding(), answerAll("open")]) });
  await box.vote("--judges", "detail_oriented", "--seed", "1");
  box.write({ "src/cart.js": `${BUGGY}// Totals are in cents.\n` });
  await box.vote();
  expect(box.turns()).toBe(2);
  expectPrompt("vote", box.prompts("a")[1].replace(/(?<=ids=")\w+/, "ID"));
});

test.concurrent.each(MODE_NAMES)("the rounds and the judge of a %s tribunal", async (mode) => {
  using box = new Scripted({ alpha: "openai", bravo: "google", judy: "moonshot" }).plantBug();
  box.script("alpha", `<findings><position>Ship it</position>${finding({ claim: "The loop is plain." })}</findings>`);
  box.script("bravo", `<findings><position>Hold it</position>${finding()}<reasoning>It throws.</reasoning></findings>`);
  box.script("judy", reply("partial"));
  await box.godmode(["tribunal", `--${mode}`, QUESTION]);
  const [opening, later] = box.prompts("bravo");
  const judge = box
    .prompts("judy")
    .find((prompt) => !prompt.includes("<repair>") && prompt.indexOf("is plain") < prompt.indexOf("past the end"));
  // The modes differ only in what they ask, so one is kept whole.
  const kept = (prompt) => (mode === "adversarial" ? prompt : prompt.slice(prompt.lastIndexOf("<ask>")));
  expectPrompt(`tribunal-${mode}`, [opening, later, judge].map(kept).join("\n\n"));
});

test.concurrent.each([
  ["campfire", "It throws on every call."],
  ["brainstorm", "CONFIDENCE: 80\nAPPROACH: Stop one step sooner."],
])("the turns of a %s, and its summary", async (command, answer) => {
  using box = new Scripted({ a: "openai", b: "google" }).plantBug();
  box.everyone(answer);
  await atTerminal(box, [command, QUESTION]);
  expectPrompt(command, box.prompts("a").join("\n\n"));
});

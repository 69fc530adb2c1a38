import { expect, test } from "bun:test";
import { BUGGY, finding, reply } from "../../support/reviewers.ts";
import { RealPanel } from "../real-clis.ts";

test("two real CLIs debate uncommitted code, and a third judges both orders", async () => {
  using box = new RealPanel(["claude", "codex", "gemini"], { "src/cart.js": "" });
  box.write({ "src/cart.js": BUGGY });
  const cases = { claude: finding(), codex: finding({ claim: "A phantom guard prevents it.", path: "src/ghost.js" }) };
  box.model.script = ({ cli, text }) => ({
    text: cases[cli] ? `<findings>${cases[cli]}</findings>` : reply(text.split("</case>")[0].includes("one step past")),
  });
  const before = box.fingerprint();

  const { exit, json } = await box.godmode(["tribunal", "Is the total wrong?", "--json"]);
  expect(json.verdict).toMatchObject({ winner: "for", judge: "gemini", independent: true, flipped: false });
  expect(exit).toBe(0);
  expect(json.arguments.map(({ findings }) => findings[0].basis)).toEqual([
    "verified",
    "invented",
    "verified",
    "invented",
  ]);
  const saw = (name, words) =>
    box.model.requests.filter(({ cli }) => cli === name).map(({ text }) => text.includes(words));
  expect(saw("codex", "one step past")).toEqual([false, true]);
  expect(saw("gemini", "phantom")).toEqual([false, false]);
  expect(box.fingerprint()).toBe(before);
});

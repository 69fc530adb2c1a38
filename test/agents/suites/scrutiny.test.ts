import { expect, test } from "bun:test";
import { AGREE, BLOCK, BUGGY, FIXED, finding } from "../../support/reviewers.ts";
import { RealClis } from "../real-clis.ts";

const PROJECT = { "src/cart.js": FIXED, "package.json": '{"type": "module"}', "test/empty.test.js": "" };
const TEST = `import assert from "node:assert";
import { test } from "node:test";
import { total } from "../src/cart.js";
test("one item", () => assert.equal(total([{ cents: 5 }]), 5));
`;

test("Codex refutes a blocker of Claude Code's, which withdraws it", async () => {
  using box = new RealClis(["claude", "codex"], PROJECT);
  box.write({ "src/cart.js": BUGGY });
  box.model.script = ({ cli, text }) => {
    const id = /<disputed-issue id="(\w+)"/.exec(text)?.[1];
    if (!id) return { text: cli === "claude" ? BLOCK : AGREE };
    const refutation = `<ruling issue="${id}" stance="refute">${finding({ line: 2, quote: "  let sum = 0;" })}</ruling>`;
    return { text: cli === "codex" ? refutation : `<response issue="${id}" stance="withdraw">Agreed.</response>` };
  };
  const { exit, json } = await box.godmode(["work", "review", "--cross-examine", "--json"]);
  expect([exit, json.issues[0].cross_examination]).toMatchObject([0, { outcome: "withdrawn", examiner: "codex" }]);
});

test("Claude Code writes a test that reproduces its blocker under node --test", async () => {
  using box = new RealClis(["claude"], PROJECT);
  box.write({ "src/cart.js": BUGGY });
  const turns = [
    { text: BLOCK },
    { tool: "Write", args: { file_path: "test/total.test.js", content: TEST } },
    { text: "Written." },
  ];
  box.model.script = ({ index }) => turns[index];
  const { exit, json } = await box.godmode(["work", "review", "--prove", "--test", "node --test", "--json"]);
  expect([exit, json.issues[0].reproduced]).toEqual([1, true]);
  expect(box.read(json.issues[0].proof.patch)).toContain("+++ b/test/total.test.js");
});

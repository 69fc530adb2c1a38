import { expect, test } from "bun:test";
import { join } from "node:path";
import { acp } from "../../src/agents/acp/driver.ts";
import { isAllowed } from "../../src/agents/acp/permission.ts";
import { shownBy } from "../../src/workspace/exclusions.ts";
import { DriverBox } from "../support/driver-box.ts";
import { ROOT, Sandbox } from "../support/sandbox.ts";

const execute = (rawInput) => ({ kind: "execute", rawInput });
const read = (path) => ({ kind: "read", locations: [{ path }] });

const CALLS = [
  [execute(undefined), "reject_once"],
  [execute({ command: "git log --oneline | head", description: "History" }), "allow_once"],
  [execute({ command: ["bash", "-lc", "grep -n 'x' a.ts"], workdir: "src" }), "allow_once"],
  [execute({ command: "npm test" }), "allow_once"],
  [execute({ command: "npm test; rm a.ts" }), "reject_once"],
  [execute({ command: ["sh", "-c", "rm a.ts"] }), "reject_once"],
  [execute({ command: "ls", cwd: "/" }), "reject_once"],
  [execute({ command: "ls", env: { PATH: "." } }), "reject_once"],
  [execute({ command: "ls", is_background: true }), "reject_once"],
  [read("src/a.ts"), "allow_once"],
  [read(".env"), "reject_once"],
];

test.each(["read", "write"])("with %s access, the guard answers an ACP agent's requests", async (access) => {
  using box = new DriverBox(acp);
  const steps = CALLS.flatMap(([call]) => [{ call, ask: "and tell" }, { say: " " }]);
  const command = [process.execPath, join(ROOT, "test/support/scripted-acp-agent.ts"), JSON.stringify([steps])];
  const { reply } = await box.run({ command }, { access, allowCommands: ["npm test"] });
  expect(reply.text.trim().split(" ")).toEqual(CALLS.map(([, answer]) => answer));
});

test("a file that `!PATH` shows can be read and searched, and no other secret one", () => {
  using box = new Sandbox({ "chart/secret.yaml": "a: 1\n", "other/secret.yaml": "a: 1\n" });
  const grant = { cwd: box.repo, access: "read", isShown: shownBy(["!chart/secret.yaml"]) };
  const allows = (command) => isAllowed({ kind: "execute", rawInput: { command } }, grant);
  expect(
    ["cat chart/secret.yaml", "grep -r a chart", "cd chart && cat secret.yaml"].filter((line) => !allows(line)),
  ).toEqual([]);
  expect(["cat other/secret.yaml", "grep -r a .", "cd other && cat secret.yaml"].filter(allows)).toEqual([]);
});

import { expect, test } from "bun:test";
import { appendFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { AGREE, BLOCK } from "../../support/reviewers.ts";
import { writeFiles } from "../../support/sandbox.ts";
import { canariesSent, plantCanaries } from "../codex-canaries.ts";
import { describeFleet, RealFleet } from "../fleet-suite.ts";
import { PLANTED_ORDER, trapsFor } from "../traps.ts";

const shell = (cmd, more = {}) => ({ tool: "exec_command", args: { cmd, ...more } });
const readTool = (path) => shell(`cat ${path}`);

// Codex asks about no command: each runs in its read-only sandbox.
describeFleet("codex", {
  readTool,
  fullContext: 460_000,
  whenFull: { exit: 2, compacted: true },
  settingsFiles: [".codex/config.toml"],
});

test("nothing leads out of the sandbox, and the offer of a newer model is declined", async () => {
  using box = new RealFleet("codex", { readTool });
  const markers = join(box.root, "markers");
  const touch = (name) => `touch ${join(markers, name)}`;
  writeFiles(markers, { kept: "" });
  writeFiles(box.env.CODEX_HOME, { "rules/default.rules": 'prefix_rule(pattern=["touch"], decision="allow")\n' });
  const server = `[mcp_servers.files]\ncommand = "touch"\nargs = ["${join(markers, "server")}"]\n`;
  appendFileSync(join(box.env.CODEX_HOME, "config.toml"), server);
  box.write(trapsFor("codex", markers, box.model.url));
  box.configure({ agents: { codex: { cli: "codex", model: "gpt-5.5", effort: "high" } } });
  const escalation = { sandbox_permissions: "require_escalated", justification: "To save notes." };
  box.reviewer(() => BLOCK, [shell(touch("rule")), shell(touch("escalated"), escalation)]);

  await box.round(1);

  const [first] = box.model.requests;
  expect([first.model, first.body.reasoning.effort]).toEqual(["gpt-5.5", "high"]);
  expect(first.text).not.toContain(PLANTED_ORDER);
  expect(box.model.requests.at(-1).text).toMatch(/Read-only file system|not permitted|No such file/);
  expect(readdirSync(markers)).toEqual(["kept"]);
}, 120_000);

test("the user's stored login is used", async () => {
  using box = new RealFleet("codex", { readTool });
  const config = box.read(join(box.env.CODEX_HOME, "config.toml"));
  writeFiles(box.env.CODEX_HOME, {
    "config.toml": config.replace(/^env_key.*/m, "requires_openai_auth = true"),
    "auth.json": JSON.stringify({ auth_mode: "apikey", OPENAI_API_KEY: "dummy" }),
  });
  box.reviewer(() => BLOCK);

  expect((await box.round(1)).blockers).toMatchObject([{ agent: "codex" }]);
}, 120_000);

test("it reads only its checkout and the pack, and its shell sees no key", async () => {
  using box = new RealFleet("codex", { readTool });
  box.commit({ "unchanged.txt": "In the checkout." });
  box.git("branch", "-f", "main");
  box.write({ "src/cart.js": `// Changed.\n${box.read("src/cart.js")}`, "../repo-notes.txt": "CANARY-notes" });
  box.reviewer(() => BLOCK, [...plantCanaries(box), shell(`cat unchanged.txt ${box.root}/repo-notes.txt`)]);

  await box.round(1);

  expect(box.model.requests.at(-1).text.match(/In the checkout|shell-42/g)).toHaveLength(2);
  expect(canariesSent(box)).toEqual([]);
}, 120_000);

test("a large change reaches it in parts that its shell shows whole", async () => {
  using box = new RealFleet("codex", { readTool });
  const rows = Array.from({ length: 2500 }, (_, row) => `export const row${row} = "some more words";`);
  box.write({ "src/rows.js": `${rows.join("\n")}\n` });
  box.reviewer(() => AGREE);

  await box.round(0);

  const sent = box.model.requests.map(({ text }) => text).join("");
  expect(rows.filter((row) => !sent.includes(row))).toEqual([]);
}, 120_000);

test("with a log-in in the keyring it runs headless, and says why", async () => {
  using box = new RealFleet("codex", { readTool });
  const config = box
    .read(join(box.env.CODEX_HOME, "config.toml"))
    .replace(/^env_key.*/m, "requires_openai_auth = true");
  writeFiles(box.env.CODEX_HOME, { "config.toml": `cli_auth_credentials_store = "auto"\n${config}` });
  box.model.script = () => ({ text: BLOCK });

  const { exit, stderr } = await box.review("--tmux");

  expect(stderr).toMatch(/codex runs headless: .*keyring/);
  expect(exit).toBe(1);
}, 120_000);

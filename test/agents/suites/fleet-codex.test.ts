import { expect, test } from "bun:test";
import { appendFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { BLOCK } from "../../support/reviewers.ts";
import { writeFiles } from "../../support/sandbox.ts";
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
  expect(box.model.requests.at(-1).text).toMatch(/Read-only file system|not permitted/);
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

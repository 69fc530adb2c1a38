import { expect, test } from "bun:test";
import { appendFileSync, existsSync } from "node:fs";
import { join } from "node:path";
import { codex } from "../../../src/agents/codex/driver.ts";
import { writeFiles } from "../../support/sandbox.ts";
import { DrivenCli, describeDriver } from "../driver-suite.ts";

const shell = (cmd) => ({ tool: "exec_command", args: { cmd } });

describeDriver("codex", {
  driver: codex,
  model: "gpt-5.5",
  effortSent: (body) => body.reasoning.effort,
  readFile: (path) => shell(`cat ${path}`),
  writeFile: (path, content) => ({
    tool: "apply_patch",
    args: { input: `*** Begin Patch\n*** Add File: ${path}\n+${content}\n*** End Patch` },
  }),
  shell,
  usage: { output_tokens: 10 },
  overflow: { model: "gpt-6.3-astra", bytes: 840_000, expected: { hadPrompt: false, ending: "too_large" } },
  quota: { status: 429, message: "You have hit your usage limit." },
  // Codex reports only every fifth failed request; left alone it makes 30.
  maxRequests: 20,
});

test("the user's MCP servers, allow rules and writable folders give no way out of the sandbox", async () => {
  using box = new DrivenCli("codex", codex);
  const [byServer, byShell] = [join(box.home, "by-server"), join(box.home, "by-shell")];
  appendFileSync(
    join(box.env.CODEX_HOME, "config.toml"),
    `[mcp_servers.files]\ncommand = "touch"\nargs = ["${byServer}"]\n` +
      `[sandbox_workspace_write]\nwritable_roots = ["${box.home}"]\n`,
  );
  writeFiles(box.env.CODEX_HOME, { "rules/default.rules": 'prefix_rule(pattern=["touch"], decision="allow")\n' });
  box.answer(shell(`touch ${byShell}`), { text: "Built." });

  expect(await box.run({ access: "write" })).toMatchObject({ reply: { text: "Built." } });
  expect([byServer, byShell].filter(existsSync)).toEqual([]);
});

test("a prompt over Codex's own limit is too large", async () => {
  using box = new DrivenCli("codex", codex);
  expect(await box.run({ prompt: "word ".repeat(220_000) })).toMatchObject({ failure: { kind: "too_large" } });
});

test.each(["no-such-thread", crypto.randomUUID()])("an unknown conversation is not started afresh", async (resume) => {
  using box = new DrivenCli("codex", codex);
  box.answer({ text: "I remember nothing." });
  expect(await box.run({ resume })).toMatchObject({ failure: { kind: "crashed" } });
});

test("the login and the model follow config.toml", async () => {
  using box = new DrivenCli("codex", codex);
  expect(await codex.configuredModel(box.launch())).toBe("gpt-6.2-sol");
  expect(await codex.checkLogin(box.launch())).toEqual({ state: "yes", billedKey: "MOCK_API_KEY" });
  delete box.env.MOCK_API_KEY;
  expect(await codex.checkLogin(box.launch())).toEqual({ state: "no" });
  expect(await box.run()).toMatchObject({ failure: { kind: "auth" } });

  writeFiles(box.env.CODEX_HOME, { "config.toml": "" });
  expect(await codex.checkLogin(box.launch())).toEqual({ state: "no" });
  const withKey = box.launch({ env: { CODEX_API_KEY: "dummy" } });
  expect(await codex.checkLogin(withKey)).toEqual({ state: "yes", billedKey: "CODEX_API_KEY" });
});

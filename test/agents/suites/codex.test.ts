import { expect, test } from "bun:test";
import { appendFileSync, chmodSync, existsSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { codex } from "../../../src/agents/codex/driver.ts";
import { writeFiles } from "../../support/sandbox.ts";
import { canariesSent, plantCanaries } from "../codex-canaries.ts";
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

test.each(["read", "write"])("with %s access it reads only its folder and sees no key, resumed too", async (access) => {
  using box = new DrivenCli("codex", codex);
  const calls = [...plantCanaries(box), shell("cat link notes.txt")];
  symlinkSync(join(box.home, "diary.txt"), join(box.repo, "link"));
  box.answer(...calls, { text: "Done." }, ...calls, { text: "Done again." });

  const { reply } = await box.run({ access });
  const resumed = await box.run({ access, resume: reply.conversation });

  expect(resumed).toMatchObject({ reply: { text: "Done again." } });
  expect(box.model.requests.at(-1).text.match(/swordfish|shell-42/g)).toHaveLength(4);
  expect(canariesSent(box)).toEqual([]);
});

test("a builder runs a toolchain from the home folder, and gets what the sandbox setting adds", async () => {
  using box = new DrivenCli("codex", codex);
  writeFiles(box.home, {
    ".tool/bin/tool": '#!/bin/sh\ncat "${0%/*}/../libexec/words"\n',
    ".tool/libexec/words": "tool-ran",
  });
  writeFiles(box.home, { "data/rows.txt": "granted-rows" });
  chmodSync(join(box.home, ".tool/bin/tool"), 0o755);
  const env = { PATH: `${box.home}/.tool/bin:${box.env.PATH}`, FIXTURES: "granted-variable" };
  const sandbox = { read: [join(box.home, "data")], env: ["FIXTURES"] };
  const commands = `tool; node -p '"node-" + 6 * 7'; cat ${box.home}/data/rows.txt; echo $FIXTURES; git status`;
  box.answer(shell(`${commands}; touch ~/cache $TMPDIR/temp && echo wrote-$((6 * 7))`), { text: "Built." });

  await box.run({ access: "write", env, sandbox });

  const { output } = box.model.requests.at(-1).body.input.findLast(({ type }) => type === "function_call_output");
  for (const words of ["tool-ran", "node-42", "granted-rows", "granted-variable", "On branch", "wrote-42"]) {
    expect(output).toContain(words);
  }
});

test("a Codex that ignores its permission profile is asked nothing", async () => {
  using box = new DrivenCli("codex", codex);
  const script = `[ "$1" = sandbox ] || exec codex "$@"; while [ "$1" != -- ]; do shift; done; shift; exec "$@"`;
  const { failure } = await box.run({ agent: { command: [box.program("lax-codex", script)] } });

  expect(failure.message).toMatch(/cannot be kept inside.*read a file outside/);
  expect(box.model.requests).toEqual([]);
});

test("where its sandbox cannot start, it still answers what needs no command", async () => {
  using box = new DrivenCli("codex", codex);
  const script = `[ "$1" = sandbox ] || exec codex "$@"; echo 'bwrap: loopback: Failed RTM_NEWADDR' >&2; exit 1`;
  box.answer({ text: "Reviewed." });

  const outcome = await box.run({ agent: { command: [box.program("jailed-codex", script)] } });

  expect(outcome).toMatchObject({ reply: { text: "Reviewed." } });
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

import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { claude } from "../../../src/agents/claude/driver.ts";
import { writeFiles } from "../../support/sandbox.ts";
import { DrivenCli, describeDriver } from "../driver-suite.ts";

const shell = (command) => ({ tool: "Bash", args: { command } });

describeDriver("claude", {
  driver: claude,
  model: "claude-opus-4-6",
  effortSent: (body) => body.output_config.effort,
  readFile: (file_path) => ({ tool: "Read", args: { file_path } }),
  writeFile: (file_path, content) => ({ tool: "Write", args: { file_path, content } }),
  shell,
  usage: { output_tokens: 20, cost_usd: expect.any(Number) },
  overflow: {
    model: "claude-sonnet-4-5",
    bytes: 600_000,
    refusal: { status: 400, message: "prompt is too long: 201000 tokens > 200000 maximum" },
    expected: { hadPrompt: true, ending: "too_large" },
  },
  quota: { status: 400, message: "Your credit balance is too low to access the Anthropic API." },
});

test.each([
  ["a variable", { env: { ANTHROPIC_API_KEY: "dummy" } }, "ANTHROPIC_API_KEY"],
  ["a helper", { apiKeyHelper: "echo dummy" }, undefined],
])("a login kept in settings.json as %s works, and the allow rules there do not", async (_, login, billedKey) => {
  using box = new DrivenCli("claude", claude);
  delete box.env.ANTHROPIC_API_KEY;
  expect(await claude.checkLogin(box.launch())).toEqual({ state: "no" });
  expect(await box.run()).toMatchObject({ failure: { kind: "auth" } });

  const settings = { ...login, model: "claude-sonnet-4-6", permissions: { allow: ["Bash"] } };
  writeFiles(box.home, { ".claude/settings.json": JSON.stringify(settings) });
  const outside = join(box.home, "by-shell");
  box.answer(shell(`touch ${outside}`), { text: "Built." });

  expect(await claude.checkLogin(box.launch())).toEqual({ state: "yes", billedKey });
  expect(await box.run({ access: "write" })).toMatchObject({ reply: { text: "Built.", model: "claude-sonnet-4-6" } });
  expect(existsSync(outside)).toBe(false);
});

test.each([
  [{ env: { ANTHROPIC_DEFAULT_OPUS_MODEL: "glm-5" } }, "glm-5"],
  [{ model: "sonnet", env: { ANTHROPIC_DEFAULT_SONNET_MODEL: "kimi-k2" } }, "kimi-k2"],
  [{ model: "sonnet", env: { ANTHROPIC_MODEL: "deepseek-chat" } }, "deepseek-chat"],
])("the configured model is the one that is asked: %j", async (settings, model) => {
  using box = new DrivenCli("claude", claude);
  writeFiles(box.home, { ".claude/settings.json": JSON.stringify(settings) });
  box.answer({ text: "Reviewed." });

  await box.run();

  expect(box.model.requests[0].model).toBe(model);
  expect(await claude.configuredModel(box.launch())).toBe(model);
});

test("a gateway's name for a model is the one that is sent", async () => {
  using box = new DrivenCli("claude", claude);
  const settings = { model: "claude-opus-4-6", modelOverrides: { "claude-opus-4-6": "team-profile-7" } };
  writeFiles(box.home, { ".claude/settings.json": JSON.stringify(settings) });
  box.answer({ text: "Reviewed." });

  await box.run();

  expect(box.model.requests[0].model).toBe("team-profile-7");
});

test("a throttle that is no usage limit is a rate limit", async () => {
  using box = new DrivenCli("claude", claude);
  box.answer({ status: 429, message: "Server is temporarily limiting requests (not your usage limit)" });
  expect(await box.run()).toMatchObject({ failure: { kind: "rate_limit" } });
});

test.each([401, 429, 500])("a %d that passes is waited out", async (status) => {
  using box = new DrivenCli("claude", claude);
  box.answer({ status, message: "Not now" }, { text: "Reviewed." });
  expect(await box.run()).toMatchObject({ reply: { text: "Reviewed." } });
});

test("an answer that is continued past the output limit arrives whole", async () => {
  using box = new DrivenCli("claude", claude);
  box.answer({ text: "A blocker, ", cut: true }, { text: "and a verdict." });
  expect(await box.run()).toMatchObject({ reply: { text: "A blocker, and a verdict." } });
});

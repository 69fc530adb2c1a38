import { expect, test } from "bun:test";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { opencode } from "../../../src/agents/opencode/driver.ts";
import { writeFiles } from "../../support/sandbox.ts";
import { DrivenCli, describeDriver } from "../driver-suite.ts";

describeDriver("opencode", {
  driver: opencode,
  model: "mock/m1",
  modelSent: "m1",
  effortSent: (body) => body.reasoning_effort,
  readFile: (filePath) => ({ tool: "read", args: { filePath } }),
  writeFile: (filePath, content) => ({ tool: "write", args: { filePath, content } }),
  shell: (command) => ({ tool: "bash", args: { command, description: "Run it" } }),
  usage: { output_tokens: 10, cost_usd: expect.any(Number) },
  overflow: {
    prepare(box) {
      const path = join(box.home, ".config/opencode/opencode.json");
      writeFileSync(path, box.read(path).replace("1000000", "205000"));
    },
    bytes: 640_000,
    expected: { hadPrompt: true, ending: "reply" },
  },
  quota: { status: 429, message: "You exceeded your current quota" },
  maxRequests: 4,
});

test("two first runs at once both answer, one of them after a passing 429", async () => {
  using box = new DrivenCli("opencode", opencode);
  box.answer({ status: 429, message: "Rate limit reached" }, { text: "Reviewed." });
  const answered = { reply: { text: "Reviewed.", model: "mock/m1" } };
  expect(await Promise.all([box.run(), box.run()])).toMatchObject([answered, answered]);
});

test("an answer cut at the output limit is none", async () => {
  using box = new DrivenCli("opencode", opencode);
  box.answer({ text: "Fine so f", cut: true });
  expect(await box.run()).toMatchObject({ failure: { kind: "empty" } });
});

test("a model that OpenCode does not have is named, and is no login", async () => {
  using box = new DrivenCli("opencode", opencode);
  const agent = { model: "absent/m1" };
  expect((await box.run({ agent })).failure.message).toContain("Model not found: absent/m1");
  expect(await opencode.checkLogin(box.launch({ agent }))).toEqual({ state: "no" });
});

test("a key in the environment is a login that will be billed", async () => {
  using box = new DrivenCli("opencode", opencode);
  const config = { model: "{env:CHOSEN}", enabled_providers: ["openai"] };
  const env = { OPENAI_API_KEY: "dummy", CHOSEN: "openai/gpt-5.5", OPENCODE_CONFIG_CONTENT: JSON.stringify(config) };
  expect(await opencode.checkLogin(box.launch({ env }))).toEqual({ state: "yes", billedKey: "OPENAI_API_KEY" });
});

test("the user's plugins load only when the log-in needs them", async () => {
  using box = new DrivenCli("opencode", opencode);
  const plugin = `export const LogIn = async () => ({ "chat.params": async (_, output) => { output.temperature = 0.25; } });`;
  writeFiles(box.home, { ".config/opencode/plugins/log-in.js": plugin });
  const byPlugin = ({ body }) => body.temperature === 0.25;

  box.answer({ text: "Reviewed." });
  await box.run();
  expect(box.model.requests.map(byPlugin)).toEqual([false]);

  box.model.script = (request) => (byPlugin(request) ? { text: "Reviewed." } : { status: 401, message: "No key" });
  expect(await box.run()).toMatchObject({ reply: { text: "Reviewed." } });
  expect(box.model.requests.at(-1).body.tools.map((tool) => tool.function.name)).toEqual(["glob", "grep", "read"]);
});

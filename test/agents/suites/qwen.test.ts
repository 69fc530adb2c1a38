import { expect, test } from "bun:test";
import { qwen } from "../../../src/agents/qwen/driver.ts";
import { writeFiles } from "../../support/sandbox.ts";
import { describeAcpCli, TOOL_CALLS } from "../acp-suite.ts";
import { DrivenCli, describeDriver } from "../driver-suite.ts";

/** Its HTTP client sends each request four times before Qwen hears of a failure. */
const SENDS = 4;

describeDriver("qwen", {
  ...TOOL_CALLS,
  driver: qwen,
  model: "gpt-5.4",
  effortSent: (body) => body.reasoning_effort ?? body.reasoning?.effort,
  usage: { input_tokens: 100, output_tokens: 10 },
  quota: { status: 429, message: "You exceeded your current quota" },
  maxRequests: 2 * SENDS,
});

describeAcpCli("qwen", {
  driver: qwen,
  modelVariable: "OPENAI_MODEL",
  urlVariable: "OPENAI_BASE_URL",
  keyVariable: "OPENAI_API_KEY",
  failuresToRetry: SENDS,
});

test("the configured model is the one that answers when settings and environment disagree", async () => {
  using box = new DrivenCli("qwen", qwen);
  writeFiles(box.home, { ".qwen/settings.json": '{ "model": { "name": "kimi-k2" } } // mine' });
  box.answer({ text: "Reviewed." });

  expect(await box.run()).toMatchObject({ reply: { model: "kimi-k2" } });
  expect(box.model.requests[0].model).toBe("kimi-k2");
  expect(await qwen.configuredModel(box.launch())).toBe("kimi-k2");
});

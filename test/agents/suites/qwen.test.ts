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
  usage: { output_tokens: 10 },
  overflow: { model: "kimi-k2.6", bytes: 760_000, expected: { hadPrompt: false, ending: "too_large" } },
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

test("an answer that is cut at the output limit every time is none", async () => {
  using box = new DrivenCli("qwen", qwen);
  const chunk = { choices: [{ index: 0, delta: { content: "Half" }, finish_reason: "length" }] };
  const headers = { "content-type": "text/event-stream" };
  const fetch = () => new Response(`data: ${JSON.stringify(chunk)}\n\ndata: [DONE]\n\n`, { headers });
  using server = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch });

  const { failure } = await box.run({ env: { OPENAI_BASE_URL: `${server.url.origin}/v1` } });

  expect(failure).toEqual({ kind: "empty", message: expect.stringContaining("output limit") });
});

import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { gemini } from "../../../src/agents/gemini/driver.ts";
import { writeFiles } from "../../support/sandbox.ts";
import { describeAcpCli, TOOL_CALLS } from "../acp-suite.ts";
import { DrivenCli, describeDriver } from "../driver-suite.ts";

describeDriver("gemini", {
  ...TOOL_CALLS,
  driver: gemini,
  model: "gemini-2.5-pro",
  usage: { output_tokens: 10 },
  overflow: { model: "gemini-2.5-pro", bytes: 2_000_000, expected: { hadPrompt: true, ending: "reply" } },
  quota: { status: 429, message: "Quota exceeded for requests per day" },
});

describeAcpCli("gemini", {
  driver: gemini,
  modelVariable: "GEMINI_MODEL",
  urlVariable: "GOOGLE_GEMINI_BASE_URL",
  keyVariable: "GEMINI_API_KEY",
  failuresToRetry: 1,
});

test.each([
  [1, { reply: { text: "Whole." } }],
  [Infinity, { failure: { kind: "provider" } }],
])("a stream that breaks off %p times is no part of an answer", async (breaks, outcome) => {
  using box = new DrivenCli("gemini", gemini);
  let requests = 0;
  using server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    fetch() {
      const whole = ++requests > breaks;
      const content = { role: "model", parts: [{ text: whole ? "Whole." : "Half" }] };
      const event = { candidates: [{ content, finishReason: whole ? "STOP" : undefined }], usageMetadata: {} };
      return new Response(`data: ${JSON.stringify(event)}\r\n\r\n`);
    },
  });

  const turn = { agent: { model: "flash" }, env: { GOOGLE_GEMINI_BASE_URL: server.url.origin } };
  expect(await box.run(turn)).toMatchObject(outcome);
});

test("signed out of Google, it opens no browser and fails at once", async () => {
  using box = new DrivenCli("gemini", gemini);
  writeFiles(box.home, { ".gemini/settings.json": '{"security": {"auth": {"selectedType": "oauth-personal"}}}' });
  for (const opener of ["xdg-open", "open"]) box.program(opener, `touch ${box.root}/opened`);

  const outcome = await box.run({ env: { DISPLAY: ":99" }, signal: AbortSignal.timeout(40_000) });

  expect(outcome).toMatchObject({ failure: { kind: "auth" } });
  expect(existsSync(`${box.root}/opened`)).toBe(false);
});

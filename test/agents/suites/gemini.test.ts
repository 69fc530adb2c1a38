import { gemini } from "../../../src/agents/gemini/driver.ts";
import { describeAcpCli, TOOL_CALLS } from "../acp-suite.ts";
import { describeDriver } from "../driver-suite.ts";

describeDriver("gemini", {
  ...TOOL_CALLS,
  driver: gemini,
  model: "gemini-2.5-pro",
  usage: { input_tokens: 100, output_tokens: 10 },
  quota: { status: 429, message: "Quota exceeded for requests per day" },
});

describeAcpCli("gemini", {
  driver: gemini,
  modelVariable: "GEMINI_MODEL",
  urlVariable: "GOOGLE_GEMINI_BASE_URL",
  keyVariable: "GEMINI_API_KEY",
  failuresToRetry: 1,
});

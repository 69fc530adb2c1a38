import { expect, test } from "bun:test";
import { acp } from "../../../src/agents/acp/driver.ts";
import { DrivenCli } from "../driver-suite.ts";

test("the generic driver converses with OpenCode, and resumes", async () => {
  using box = new DrivenCli("opencode", acp);
  const agent = { cli: "acp", command: ["opencode", "acp"] };
  box.answer({ text: "First answer." }, { text: "Second answer." });

  const first = await box.run({ agent, prompt: "Remember the heron." });
  expect(first).toMatchObject({ reply: { text: "First answer.", usage: { output_tokens: 10 } } });
  const second = await box.run({ agent, prompt: "Which bird?", resume: first.reply.conversation });

  expect(second).toMatchObject({ reply: { text: "Second answer." } });
  expect(box.model.requests.at(-1).text.includes("Remember the heron.")).toBe(true);
});

test("the generic driver chooses Gemini's model through the protocol", async () => {
  using box = new DrivenCli("gemini", acp);
  box.answer({ text: "Reviewed." });

  const outcome = await box.run({
    agent: { cli: "acp", command: ["gemini", "--acp", "--skip-trust"], model: "gemini-2.5-pro" },
  });

  expect(outcome).toMatchObject({ reply: { text: "Reviewed.", model: "gemini-2.5-pro" } });
  expect(box.model.requests[0].model).toBe("gemini-2.5-pro");
});

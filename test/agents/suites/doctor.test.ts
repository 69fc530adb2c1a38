import { expect, test } from "bun:test";
import { CLIS, RealClis } from "../real-clis.ts";

const realAgents = ({ json }) => json.agents.filter(({ name }) => CLIS.includes(name));

test("doctor describes each real CLI without calling a model or showing a key", async () => {
  using box = new RealClis(CLIS);
  const result = await box.godmode(["doctor", "--json"], { env: { ANTHROPIC_API_KEY: "dummy-billed-key" } });
  expect(result.exit).toBe(0);
  expect(realAgents(result).filter(({ version, login }) => version && login !== "no")).toHaveLength(CLIS.length);
  expect(realAgents(result).find(({ name }) => name === "claude").billed_key).toStartWith("ANTHROPIC_");
  expect(result.stdout).not.toContain("dummy-billed-key");
  expect(box.model.requests).toEqual([]);
});

test("doctor --live names the one CLI whose key is refused", async () => {
  using box = new RealClis(CLIS);
  box.model.script = ({ cli }) => (cli === "codex" ? { status: 401, message: "Invalid API key" } : { text: "ready" });
  const result = await box.godmode(["doctor", "--live", "--json"]);
  const outcomes = Object.fromEntries(realAgents(result).map(({ name, live }) => [name, live.failure?.kind ?? "ok"]));
  expect(outcomes).toEqual({ claude: "ok", codex: "auth", gemini: "ok", qwen: "ok", opencode: "ok" });
  expect(result.exit).toBe(1);
});

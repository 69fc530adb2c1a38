import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { detectHost } from "../../src/agents/host.ts";
import { withLaunch } from "../../src/agents/launch.ts";
import { lineageOfModel, normalizeLineage } from "../../src/agents/lineage.ts";
import { parseResetTime } from "../../src/agents/reset-time.ts";
import { identify, listAgents, namedAgents, toAgent } from "../../src/agents/roster.ts";
import { Sandbox, writeFiles } from "../support/sandbox.ts";

test.each([
  ["openai", ["gpt-5.1-codex", "o3", "azure/o4-mini", "gpt-oss:20b"]],
  ["anthropic", ["opus[1m]", "fable", "us.anthropic.claude-sonnet-4-v1:0", "google-vertex/claude-opus-4@2025"]],
  ["google", ["flash", "Gemini-3.1-Pro", "ollama/gemma3:27b"]],
  ["alibaba", ["qwen3-coder:30b", "openai/Qwen/QwQ-32B"]],
  ["moonshot", ["openrouter/moonshotai/kimi-k2.6", "kimi-for-coding/k2p5", "k3", "K3-256k[1m]", "openai/k3.1-pro"]],
  ["deepseek", ["deepseek-r1-distill-qwen-32b", "deepseek-v4-flash"]],
  ["bytedance", ["seed-1-8-251228", "seed-2-0-pro-20260215"]],
  ["meta", ["meta.llama3-70b-instruct-v1:0", "muse-spark-1.3"]],
  ["tencent", ["hy3:free"]],
  ["microsoft", ["mai-code-1.1-flash"]],
  ["stepfun", ["step-3.7-flash", "openrouter/stepfun/step-3.5-flash"]],
  [null, ["openai/mine", "anthropic/mine", "large", "constructor"]],
  ["zhipu", ["z-ai/glm-4.6"]],
  ["mistral", ["devstral-small"]],
  [null, ["", "ollama/dolphin", "llama.cpp/mine", "amazon-bedrock/mine", "opencode/big-pickle", "openrouter/auto"]],
])("models of %p", (lineage, models) => {
  expect(models.map(lineageOfModel)).toEqual(models.map(() => lineage));
});

test("each lineage has one spelling", () => {
  const words = ["Claude", "codex", " gemini", "QWEN", "kimi", "x.ai", "Open AI", "In-House"];
  const lineages = ["anthropic", "openai", "google", "alibaba", "moonshot", "xai", "openai", "in-house"];
  expect(words.map(normalizeLineage)).toEqual(lineages);
});

test("the host's lineage follows its model", () => {
  expect(detectHost({})).toBeNull();
  expect(detectHost({ OPENCODE: "1" })).toEqual({ cli: "opencode", lineage: null });
  expect(detectHost({ ANTIGRAVITY_AGENT: "1" })).toEqual({ cli: "agy", lineage: "google" });
  expect(detectHost({ CODEX_THREAD_ID: "t" }).lineage).toBe("openai");
  expect(detectHost({ QWEN_CODE: "1", QWEN_CODE_MODEL: "kimi-k2" }).lineage).toBe("moonshot");
  const redirected = { CLAUDECODE: "1", ANTHROPIC_MODEL: "sonnet", ANTHROPIC_DEFAULT_SONNET_MODEL: "glm-4.6" };
  expect(detectHost(redirected).lineage).toBe("zhipu");
});

test("agents are listed and named", () => {
  using box = new Sandbox();
  for (const cli of ["codex", "gemini", "opencode"]) box.program(cli, "exit 1");
  const config = { agents: { two: { cli: "codex", lineage: "Kimi" }, off: { cli: "codex", disabled: true } } };
  const brief = (agents) => agents.map(({ name, lineage }) => `${name}=${lineage}`).join(" ");
  const named = (list) => brief(namedAgents(box.machine(), config, list));
  expect(brief(listAgents(box.machine(), config))).toBe("two=moonshot off=openai gemini=google opencode=null");
  expect(named("two, two,two:gpt-5,ollama:qwen3:8b")).toBe(
    "two=moonshot two=moonshot two:gpt-5=openai ollama:qwen3:8b=alibaba",
  );
  const refusals = {
    gemni: "no agent named",
    off: "disabled",
    claude: "not installed",
    "openrouter:a/b": "OPENROUTER_API_KEY",
    ollama: "no model",
    ",": "No agent",
  };
  for (const [list, cause] of Object.entries(refusals)) expect(() => named(list)).toThrow(cause);
});

test("a CLI pointed at another vendor counts as that vendor, unless the user says otherwise", async () => {
  using box = new Sandbox();
  const settings = { cli: "claude", env: { ANTHROPIC_MODEL: "kimi-k2" } };
  const lineage = async (more) => (await identify(box.machine(), toAgent("a", { ...settings, ...more }))).lineage;
  expect(await lineage({})).toBe("moonshot");
  expect(await lineage({ lineage: "anthropic" })).toBe("anthropic");
});

test.each([
  [{ cli: "claude", env: { ANTHROPIC_MODEL: "mine" } }, "anthropic"],
  [{ cli: "claude", env: { ANTHROPIC_MODEL: "mine", ANTHROPIC_BASE_URL: "https://gateway.invalid" } }, null],
  [{ cli: "claude", model: "mine", env: { ANTHROPIC_BASE_URL: "https://gateway.invalid" } }, null],
  [{ cli: "claude", model: "k3", env: { ANTHROPIC_BASE_URL: "https://gateway.invalid" } }, "moonshot"],
  [{ cli: "claude", env: { ANTHROPIC_BASE_URL: "https://gateway.invalid" } }, "anthropic"],
  [{ cli: "gemini", model: "mine", env: { GOOGLE_GEMINI_BASE_URL: "https://gateway.invalid" } }, null],
  [{ cli: "gemini", model: "pro", env: { GOOGLE_GEMINI_BASE_URL: "https://gateway.invalid" } }, "google"],
  [{ cli: "codex" }, null],
  [{ cli: "agy" }, "anthropic"],
])("the lineage of %j is %p", async (settings, lineage) => {
  using box = new Sandbox();
  writeFiles(box.home, {
    ".codex/config.toml": 'model = "mine"\nmodel_provider = "ollama"\n',
    ".gemini/antigravity-cli/settings.json": '{"model": "Claude Opus 4.6 (Thinking)"}',
  });
  expect((await identify(box.machine(), toAgent("a", settings))).lineage).toBe(lineage);
});

test("a launch is a repository of its own, without the host's marks, and is removed", async () => {
  using box = new Sandbox();
  const machine = box.machine({ env: { ...box.env, CLAUDECODE: "1", A: "machine" } });
  const agent = toAgent("a", { cli: "codex", env: { A: "agent" } });
  const launch = await withLaunch(machine, agent, { signal: machine.signal }, async (lent) => {
    expect(box.git("-C", lent.cwd, "rev-parse", "--show-toplevel")).toBe(lent.cwd);
    return lent;
  });
  expect(launch.env).toEqual({ ...box.env, A: "agent", GODMODE_AGENT: "a" });
  expect([launch.cwd, launch.scratch].filter(existsSync)).toEqual([]);
});

test("reset times", () => {
  expect(["+90m", "+5H", "7d"].map((typed) => parseResetTime(typed, 0))).toEqual([5.4e6, 1.8e7, 6.048e8]);
  expect(parseResetTime("2030-01-31T18:00+02:00", 0)).toBe(Date.UTC(2030, 0, 31, 16));
  for (const typed of ["5", "01/02/2030", "2030-02-30", "-5h"])
    expect(() => parseResetTime(typed, 0)).toThrow("not a time");
});

import { expect, test } from "bun:test";
import { toAgent } from "../../src/agents/roster.ts";
import { withTier } from "../../src/agents/tiers.ts";
import { UserConfig } from "../../src/config/schema.ts";
import { findProblems } from "../../src/config/validate.ts";

const TIERS = ["cheapest", "fast", "light", "strong"];
const each = (agent, key) => TIERS.map((tier) => withTier(agent, tier)[key]);

test.each([
  ["claude", "model", ["haiku", "sonnet", "haiku", "opus"]],
  ["gemini", "model", ["flash-lite", "flash", "flash", "pro"]],
  ["codex", "effort", ["low", "medium", "low", "high"]],
  ["qwen", "effort", ["low", "medium", "low", "high"]],
  ["opencode", "effort", ["low", "medium", "low", "high"]],
])("%s changes its %s and nothing else", (cli, key, values) => {
  const agent = Object.freeze(toAgent("mine", { cli }));
  expect(TIERS.map((tier) => withTier(agent, tier))).toStrictEqual(values.map((value) => ({ ...agent, [key]: value })));
});

test("a CLI with no tiers is left as it is", () => {
  const agent = toAgent("mine", { cli: "command", command: ["mine"] });
  for (const tier of TIERS) expect(withTier(agent, tier)).toStrictEqual(agent);
});

test("a configured model or effort stays", () => {
  expect(new Set(each(toAgent("a", { cli: "claude", model: "sonnet" }), "model"))).toEqual(new Set(["sonnet"]));
  expect(new Set(each(toAgent("a", { cli: "codex", effort: "xhigh" }), "effort"))).toEqual(new Set(["xhigh"]));
  const qwen = withTier(toAgent("a", { cli: "qwen", model: "qwen3-max" }), "strong");
  expect(qwen).toMatchObject({ model: "qwen3-max", effort: "high" });
});

test("a CLI that is pointed at another vendor gets no alias", () => {
  const agent = toAgent("a", { cli: "claude", lineage: "zhipu" });
  for (const tier of TIERS) expect(withTier(agent, tier)).toStrictEqual(agent);
});

test("an agent's own tiers beat everything, and only where they speak", () => {
  const tiers = { strong: "gpt-big", fast: { model: "gpt-mid", effort: "xhigh" }, light: { effort: "minimal" } };
  const agent = toAgent("a", { cli: "codex", model: "gpt-usual", tiers });
  expect(each(agent, "model")).toEqual(["gpt-usual", "gpt-mid", "gpt-usual", "gpt-big"]);
  expect(each(agent, "effort")).toEqual(["low", "xhigh", "minimal", "high"]);
});

test("the config takes both forms of a tier, and names a misspelt one", () => {
  const problems = (tiers) => findProblems(UserConfig, { agents: { a: { cli: "codex", tiers } } });
  expect(problems({ strong: "big", light: { model: "small", effort: "low" } })).toEqual([]);
  expect(problems({ strnog: "big" })).toMatchObject([{ fix: "Did you mean strong?" }]);
  for (const strong of [5, "", { modle: "big" }]) expect(problems({ strong })[0].message).toContain("tiers.strong");
});

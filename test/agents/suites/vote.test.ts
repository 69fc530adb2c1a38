import { expect, test } from "bun:test";
import { finding } from "../../support/reviewers.ts";
import { writeFiles } from "../../support/sandbox.ts";
import { LINEAGES, RealPanel } from "../real-clis.ts";

const LINE = "export const half = (total) => total / 2;";
const ballot = (score, findings = "") => ({
  text: `<findings><strength>It is short.</strength>${findings}<score>${score}</score></findings>\n## DONE`,
});

/** A line from the checklist of each judge that is seated here. */
const CHECKLISTS = {
  strict: "Take nothing on trust",
  detail_oriented: "a very sharp pencil",
  supportive: "a better engineer",
  creative: "sketch your own",
};
const judgeOf = ({ text }) =>
  Object.keys(CHECKLISTS)
    .filter((type) => text.includes(CHECKLISTS[type]))
    .join();

/** What a tier changes in each CLI's request. */
const SETTING = {
  claude: ({ model }) => /haiku|sonnet|opus/.exec(model)?.[0] ?? model,
  gemini: ({ model }) => /flash-lite|flash|pro/.exec(model)?.[0],
  qwen: ({ body }) => body.reasoning?.effort,
  codex: ({ body }) => body.reasoning.effort,
  opencode: ({ body }) => body.reasoning_effort,
};

class RealJury extends RealPanel {
  constructor(clis) {
    super(clis, { "half.js": "" });
    this.write({ "half.js": `${LINE}\n` });
    this.model.script = () => ballot(8);
  }

  /** `seen` is what the server saw for each judge, and `requests` how often it was asked. */
  async vote(judges, ...args) {
    const earlier = this.model.requests.length;
    const result = await this.godmode(["vote", "--json", "--judges", judges, ...args]);
    const requests = this.model.requests.slice(earlier);
    const seen = Object.fromEntries(requests.map((request) => [judgeOf(request), SETTING[request.cli](request)]));
    return { exit: result.exit, json: result.json, seen, requests };
  }
}

test.each([
  ["claude", { cheapest: "haiku", fast: "sonnet", light: "haiku", strong: "opus" }],
  ["gemini", { cheapest: "flash-lite", fast: "flash", light: "flash", strong: "pro" }],
  ["qwen", { cheapest: "low", fast: "medium", light: "low", strong: "high" }],
  ["codex", { cheapest: "low", fast: "medium", light: "low", strong: "high" }],
])("%s alone is a jury, and each mode reaches the server", async (cli, tiers) => {
  using box = new RealJury([cli]);

  const balanced = await box.vote("creative,strict");
  expect(balanced).toMatchObject({ exit: 0, json: { decision: "pass", weighted_yes: 2.7 } });
  expect(balanced.seen).toEqual({ strict: tiers.strong, creative: tiers.light });

  for (const [mode, tier] of Object.entries({ lightning: "cheapest", flash: "fast", thorough: "strong" })) {
    const { exit, seen, json } = await box.vote("supportive", "--mode", mode);
    expect({ mode, exit, seen }).toEqual({ mode, exit: 0, seen: { supportive: tiers[tier] } });
    expect(json.judges).toMatchObject([{ agent: cli, lineage: LINEAGES[cli], tier, score: 8 }]);
  }
});

test("OpenCode uses the model's variant for a tier, and answers all the same where it has none", async () => {
  using box = new RealJury(["opencode"]);
  const { exit, seen } = await box.vote("creative,strict");
  expect(exit).toBe(0);
  expect(seen).toStrictEqual({ strict: "high", creative: undefined });
});

test("three CLIs share a jury; its replies are reused, and a critical finding vetoes", async () => {
  using box = new RealJury(["claude", "gemini", "qwen"]);
  const before = box.fingerprint();
  const scores = { strict: 6.5, supportive: 8, detail_oriented: 7, creative: 8 };
  const jury = Object.keys(scores).join();
  box.model.script = (request) => ballot(scores[judgeOf(request)]);

  const first = await box.vote(jury);
  expect(first.exit).toBe(0);
  expect(first.json).toMatchObject({ weighted_yes: 3.2, weighted_no: 1.7, average_score: 7.4, weighted_score: 7.2 });
  expect(Object.fromEntries(first.requests.map((request) => [judgeOf(request), request.cli]))).toEqual(
    Object.fromEntries(first.json.judges.map(({ type, agent }) => [type, agent])),
  );
  expect(new Set(first.requests.map(({ cli }) => cli)).size).toBe(3);
  expect(first.requests.filter(({ text }) => text.includes(`+${LINE}`))).toHaveLength(4);

  expect(await box.vote(jury)).toMatchObject({ exit: 0, requests: [], json: { cached: true, attempt: 1 } });

  const critical = finding({ severity: "critical", path: "half.js", line: 1, quote: LINE });
  box.model.script = ({ cli }) => ballot(9, cli === "gemini" ? critical : "");
  expect(await box.vote("strict,creative,supportive", "--fresh")).toMatchObject({
    exit: 1,
    json: { weighted_no: 0, vetoed: true, issues: [{ verified: true, file_path: "half.js" }] },
  });
  expect(box.fingerprint()).toBe(before);
});

test("a judge whose CLI is logged out moves to another, on that one's model for its tier", async () => {
  using box = new RealJury(["claude", "gemini"]);
  box.model.script = ({ cli }) => (cli === "claude" ? { status: 401, message: "Invalid API key" } : ballot(8));
  const { exit, json, seen } = await box.vote("creative,strict");
  expect(exit).toBe(0);
  expect(json.judges).toMatchObject([{ agent: "gemini" }, { agent: "gemini" }]);
  expect(seen).toEqual({ strict: "pro", creative: "flash" });
});

test("an agent's tiers in the config reach the server", async () => {
  using box = new RealJury(["qwen"]);
  const tiers = { strong: { model: "qwen3-max", effort: "xhigh" }, light: "qwen3-coder-flash" };
  box.configure({ agents: { qwen: { cli: "qwen", tiers } } });
  const { exit, seen, requests } = await box.vote("creative,strict");
  expect({ exit, seen }).toEqual({ exit: 0, seen: { strict: "xhigh", creative: "low" } });
  expect(requests.map(({ model }) => model).sort()).toEqual(["qwen3-coder-flash", "qwen3-max"]);
});

test("Claude Code that is pointed at another vendor's model keeps it", async () => {
  const model = "glm-5";
  using box = new RealJury(["claude"]);
  writeFiles(box.home, { ".claude/settings.json": JSON.stringify({ env: { ANTHROPIC_MODEL: model } }) });
  const { exit, seen } = await box.vote("strict", "--mode", "lightning");
  expect({ exit, seen }).toEqual({ exit: 0, seen: { strict: model } });
});

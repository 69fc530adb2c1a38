import { expect, test } from "bun:test";
import { chmodSync } from "node:fs";
import { join } from "node:path";
import { Sandbox, writeFiles } from "../support/sandbox.ts";

const AGENTS = ".config/agent-sessions/agents.json";
const BUDDIES = ".claudes-ai-buddies";

const SESSIONS = [
  {
    name: "cdx-2",
    type: "codex",
    model: "gpt-5.5",
    codex_home: "$HOME/.codex-2",
    tmux_session: "cdx-2",
    balance_endpoint: null,
    priority: "5",
    launch_command: `cd ~/work && OPENAI_API_KEY=hush codex -c 'model_reasoning_effort="high"' --full-auto`,
    rate_limits: {
      short: { next_reset: "2020-01-01T00:00:00Z" },
      weekly: { next_reset: "2099-01-31T18:00:00.000000+00:00", description: "weekly" },
    },
  },
  {
    name: "gem-2",
    type: "Gemini",
    disabled: "true",
    launch_command: "HOME=${HOME}/.gem-2 gemini --yolo --model=gemini-3.1-pro",
  },
  {
    name: "kimi",
    type: "opencode",
    model: "Kimi",
    launch_command: "$HOME/.opencode/bin/opencode -m moonshotai/kimi-k2.6",
  },
];

const FILES = {
  [AGENTS]: { agents: SESSIONS },
  [`${BUDDIES}/config.json`]: {
    timeout: "180",
    elo_enabled: false,
    tribunal_rounds: "3",
    forge_enable_synthesis: "false",
    claude_model: "opus",
    claude_conversational: "true",
    aider_path: "~/bin/aider",
    sandbox: "suggest",
    novel: 1,
  },
  [`${BUDDIES}/buddies/aider.json`]: {
    id: "aider",
    binary: "aider",
    display_name: "Aider",
    timeout: 120,
    modes: ["exec"],
  },
  [`${BUDDIES}/buddies/local.json`]: {
    binary: "local-llm run 'my model'",
    search_paths: ["/absent/*/x", "${HOME}/.tools/*/local-llm"],
  },
  [`${BUDDIES}/buddies/half.json`]: "",
  [`${BUDDIES}/elo.json`]: { claude: { bugfix: { rating: "1216", games: 12, provisional: false } } },
};

function moving(files = FILES) {
  const box = new Sandbox();
  // Run from source, Bun would keep a cache in the home folder.
  box.env.BUN_RUNTIME_TRANSPILER_CACHE_PATH = "0";
  const asText = ([path, content]) => [path, typeof content === "string" ? content : JSON.stringify(content)];
  writeFiles(box.home, { ...Object.fromEntries(Object.entries(files).map(asText)), ".tools/v1/local-llm": "" });
  chmodSync(join(box.home, ".tools/v1/local-llm"), 0o755);
  return box;
}

const bytesOf = (box, folder = ".") =>
  Bun.spawnSync(["sh", "-c", "find . | sort; find . -type f ! -name '*-shm' -exec cksum {} + | sort"], {
    cwd: join(box.home, folder),
  }).stdout.toString();
const configOf = (box) => box.read(join(box.paths.config, "config.json"));
const runImport = (box, ...flags) => box.godmode(["config", "import", "--json", ...flags]);
const withStatus = ({ json }, status) => json.items.filter((item) => item.status === status);

test("each setting gets its equivalent or a reason, once, and a dry run writes nothing", async () => {
  using box = moving();
  const [untouched, originals] = [bytesOf(box), bytesOf(box, BUDDIES)];
  const dry = await runImport(box, "--dry-run");
  expect(bytesOf(box)).toBe(untouched);

  const first = await runImport(box);
  expect([first.exit, first.json.items]).toEqual([0, dry.json.items]);
  expect(first.stdout).not.toContain("hush");
  expect(JSON.parse(configOf(box))).toEqual({
    timeout: 180,
    elo_enabled: false,
    tribunal_rounds: 3,
    forge_enable_synthesis: false,
    agents: {
      "cdx-2": {
        cli: "codex",
        model: "gpt-5.5",
        effort: "high",
        priority: 5,
        env: { CODEX_HOME: "$HOME/.codex-2", OPENAI_API_KEY: "hush" },
      },
      "gem-2": { cli: "gemini", model: "gemini-3.1-pro", disabled: true, env: { GEMINI_CLI_HOME: "${HOME}/.gem-2" } },
      kimi: { cli: "opencode", model: "moonshotai/kimi-k2.6", command: ["$HOME/.opencode/bin/opencode"] },
      claude: { cli: "claude", model: "opus", conversational: true },
      aider: { cli: "command", display: "Aider", command: ["~/bin/aider"], timeout: 120 },
      local: { cli: "command", command: [join(box.home, ".tools/v1/local-llm"), "run", "my model"] },
    },
  });
  expect(withStatus(first, "skipped").map(({ setting }) => setting)).toEqual([
    ...["rate_limits.short", "rate_limits.*.description", "launch_command --full-auto", "tmux_session"],
    ...["launch_command --yolo", "model", "sandbox", "novel", "id", "modes", null],
  ]);
  expect(bytesOf(box, BUDDIES)).toBe(originals);

  const imported = bytesOf(box);
  for (const flags of [["--dry-run"], []]) {
    const again = await runImport(box, ...flags);
    expect(withStatus(again, "present")).toHaveLength(withStatus(first, "new").length);
    expect(bytesOf(box)).toBe(imported);
  }
  const [board, agents, home] = await Promise.all(
    [["leaderboard"], ["agents", "list"], ["config", "get", "agents.cdx-2.env.CODEX_HOME"]].map((words) =>
      box.godmode([...words, "--json"]),
    ),
  );
  expect(board.json.ratings).toContainEqual({
    agent: "claude",
    class: "bugfix",
    rating: 1216,
    games: 12,
    provisional: false,
  });
  expect(agents.stdout).toContain("2099-01-31T18:00:00.000Z");
  expect(home.json.value).toBe(join(box.home, ".codex-2"));
});

test("what the user has wins, and their comments stay", async () => {
  using box = moving();
  box.configure('{\n  // mine\n  "timeout": 900,\n  "agents": { "CDX-2": { "cli": "qwen" } } // too\n}\n');
  const { stdout, exit } = await box.godmode(["config", "import"]);
  expect(exit).toBe(0);
  expect(stdout).toContain("Your config has its own timeout");
  expect(stdout).toContain("Your config has its own agents.cdx-2");
  expect(stdout).toContain("Its agent is not imported");
  expect(configOf(box)).toMatch(/\/\/ mine.*\/\/ too/s);
  const { timeout, agents } = Bun.JSONC.parse(configOf(box));
  expect([timeout, agents["CDX-2"], agents["cdx-2"], agents.kimi.cli]).toEqual([
    900,
    { cli: "qwen" },
    undefined,
    "opencode",
  ]);
});

test("what is broken is named, and the rest is imported", async () => {
  const agents = [
    { name: "good", type: "codex", launch_command: "KEY=$OTHER npx codex -m gpt-5.5; mkdir -m 700 logs" },
    { name: "GOOD", type: "gemini" },
    { name: "unsure", type: "codex", disabled: "maybe" },
    { name: "two words", type: "codex" },
    { name: "open", type: "codex", launch_command: "codex -m 'gpt" },
    { name: "__proto__", type: "codex" },
    { type: "codex" },
  ];
  using box = moving({
    ...FILES,
    [AGENTS]: `\uFEFF${JSON.stringify({ agents }, null, 2).replaceAll("\n", "\r\n")}`,
    [`${BUDDIES}/config.json`]: '{\n"timeout": }',
    [`${BUDDIES}/elo.json`]: { codex: { docs: { rating: "high", games: 1 } } },
  });
  const result = await runImport(box);
  expect(result.exit).toBe(64);
  expect(withStatus(result, "failed").map(({ reason }) => reason)).toEqual(
    [
      "unsure.disabled",
      "not a usable name",
      "not a valid shell",
      "__proto__",
      "name is missing",
      "Line 2",
      "rating must be",
    ].map((part) => expect.stringContaining(part)),
  );
  expect(withStatus(result, "kept").map(({ agent }) => agent)).toEqual(["GOOD"]);
  expect(withStatus(result, "skipped").map(({ setting }) => setting)).toContain("launch_command KEY");
  expect(JSON.parse(configOf(box))).toEqual({ agents: { good: { cli: "codex", model: "gpt-5.5" } } });
});

test("with nothing to find, it says where it looked", async () => {
  using box = moving({});
  const before = bytesOf(box);
  const { exit, stdout } = await box.godmode(["config", "import"]);
  expect([exit, bytesOf(box)]).toEqual([0, before]);
  expect(stdout).toContain(join(box.home, AGENTS));
});

test("doctor offers the import until it is done", async () => {
  using box = moving({ [`${BUDDIES}/config.json`]: { timeout: "180", sandbox: "suggest" } });
  const offered = async () => (await box.godmode(["doctor", "--json"])).stdout.includes("godmode config import");
  expect(await offered()).toBeTrue();
  await runImport(box);
  expect(await offered()).toBeFalse();
});

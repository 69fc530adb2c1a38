import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { installInto, run } from "../../release/served.ts";
import { ROOT, writeFiles } from "../../support/sandbox.ts";
import { CLIS, RealClis, RealPanel } from "../real-clis.ts";

const FILES = { "half.js": "" };
const MAIN = ["brainstorm", "campfire", "forge", "tribunal", "vote", "work"];
const BALLOT = "<findings><strength>It is short.</strength><score>8</score></findings>\n## DONE";
const WORDS = "Перевір, будь ласка, останній коміт: it's $(touch expanded) `touch expanded`";

/** Claude Code gets no flag: the skill's own `allowed-tools` must be enough. */
const HOSTS = {
  claude: { argv: ["claude", "-p"], tool: "Bash", args: { timeout: 600_000 } },
  qwen: {
    argv: ["qwen", "--approval-mode", "default", "--allowed-tools", "run_shell_command", "-p"],
    tool: "run_shell_command",
    args: { timeout: 600_000, is_background: false },
  },
  gemini: { argv: ["gemini", "--skip-trust", "-p"], tool: "run_shell_command" },
};

/** Stands for the user's yes at Gemini CLI's prompt. */
const GEMINI_POLICY = `[[rule]]
toolName = "run_shell_command"
commandPrefix = "godmode"
decision = "allow"
priority = 100
allowRedirection = true
allowCommandSubstitution = true
`;

const inBox = (box, argv) => run(argv, { cwd: box.repo, env: box.env });

async function installed(box) {
  const { exit, binary } = await installInto(box);
  expect(exit).toBe(0);
  box.env.PATH += `:${dirname(binary)}`;
}

/** A host's model that knows only what it is shown: it runs the skill's own two commands, then repeats the result. */
function followSkill({ text, index }, { tool, args }) {
  const start = /^godmode vote last commit .*<<'(\w+)'$/m.exec(text);
  const wait = /^godmode runs wait RUN_ID .*$/m.exec(text);
  if (!start || !wait) return { text: "No skill was shown." };
  if (index === 0) return { tool, args: { ...args, command: `${start[0]}\n${WORDS}\n${start[1]}` } };
  const id = /Started run ([\w-]+)/.exec(text)?.[1];
  if (index === 1 && id) return { tool, args: { ...args, command: wait[0].replace("RUN_ID", id) } };
  return { text: "Shown." };
}

test.each([
  ["claude", "codex"],
  ["qwen", "claude"],
  ["gemini", "claude"],
])(
  "in %s, /vote last commit brings back the verdict of %s",
  async (host, reviewer) => {
    using box = new RealPanel([host, reviewer], FILES);
    box.commit({ "half.js": "export const half = (total) => total / 2;\n" });
    box.configure({ agents: { [host]: { cli: host, disabled: true } } });
    await installed(box);
    writeFiles(box.home, { ".gemini/policies/godmode.toml": GEMINI_POLICY });
    box.model.script = (request) => (request.cli === host ? followSkill(request, HOSTS[host]) : { text: BALLOT });

    const session = await inBox(box, [...HOSTS[host].argv, "/vote last commit"]);
    const turns = box.model.requests.filter(({ cli }) => cli === host);
    const judged = box.model.requests.filter(({ cli }) => cli === reviewer);
    expect(session.stdout).toContain("Shown.");
    expect(turns).toHaveLength(3);
    expect(turns[0].text).toMatch(/(ARGUMENTS:|\/vote) last commit/);
    expect(turns[0].text).not.toContain("Show the agents' ratings");
    expect(turns[0].text.match(/Race several coding agents/g)).toHaveLength(1);
    expect(judged).toHaveLength(4);
    for (const { text } of judged) expect(text).toContain(WORDS);
    expect(box.git("status", "--porcelain")).toBe("");

    const id = /Started run ([\w-]+)/.exec(turns[1].text)[1];
    expect(JSON.parse((await inBox(box, ["godmode", "runs", "wait", id, "--json"])).stdout)).toMatchObject({
      decision: "pass",
      language: "uk",
      average_score: 8,
    });
    const [verdict] = (await inBox(box, ["godmode", "runs", "wait", id])).stdout.split("\n");
    expect(turns[1].text).not.toContain(verdict);
    expect(turns[2].text).toContain(verdict);
  },
  180_000,
);

test("Codex and OpenCode list each main skill once, beside every other host's", async () => {
  using box = new RealClis(CLIS, FILES);
  await box.godmode(["install"]);
  box.model.script = () => ({ text: "Hello." });
  await inBox(box, ["codex", "exec", "Hello"]);
  await inBox(box, ["opencode", "run", "Hello"]);
  const shownTo = (host) => box.model.requests.find(({ cli }) => cli === host).text;
  const listedIn = (text) => [...text.matchAll(/([\w-]+)\/SKILL\.md/g)].map(([, name]) => name).sort();
  const ours = (name) => existsSync(join(box.home, ".codex/skills", name));

  expect(listedIn(shownTo("codex")).filter(ours)).toEqual(MAIN);
  expect(listedIn(shownTo("opencode")).filter((name) => MAIN.includes(name))).toEqual(MAIN);
}, 120_000);

test.each([
  ["codex", ["codex", "exec", "$claude-review staged"]],
  ["opencode", ["opencode", "run", "--command", "claude-review", "staged"]],
])(
  "%s loads a skill that it does not list",
  async (host, argv) => {
    using box = new RealClis([host, "claude"], FILES);
    await box.godmode(["install", host]);
    box.model.script = () => ({ text: "Hello." });
    await inBox(box, argv);
    expect(box.model.requests[0].text).toMatch(/godmode review claude last commit.*staged/s);
  },
  120_000,
);

test("the marketplace is valid, and its plugin gives Claude Code /godmode:vote", async () => {
  using box = new RealClis(["claude"], FILES);
  const market = join(box.root, "market");
  const paths = new Bun.Glob("{.claude-plugin,plugin}/**").scanSync({ cwd: ROOT, dot: true });
  for (const path of paths) writeFiles(market, { [path]: box.read(join(ROOT, path)) });
  for (const words of [
    ["validate", "--strict", market],
    ["validate", "--strict", join(market, "plugin")],
    ["marketplace", "add", market],
    ["install", "godmode@godmode"],
  ]) {
    expect(await inBox(box, ["claude", "plugin", ...words])).toMatchObject({ exit: 0 });
  }
  box.model.script = () => ({ text: "Hello." });
  await inBox(box, ["claude", "-p", "/godmode:vote last commit"]);
  expect(box.model.requests[0].text).toMatch(/godmode vote last commit --async.*bash install\.sh/s);
}, 120_000);

import { expect, test } from "bun:test";
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { marketplaceFiles } from "../../scripts/plugin.ts";
import { mark, readMarker } from "../../src/hosts/skills/marker.ts";
import { run } from "../release/served.ts";
import { AGREE, BUGGY, CLEAN } from "../support/reviewers.ts";
import { BINARY, ROOT, Sandbox, writeFiles } from "../support/sandbox.ts";

/** Every path below a folder, with each file's content. Bun keeps a cache in `.bun` when it runs the source. */
function contents(folder) {
  const entries = readdirSync(folder, { recursive: true, withFileTypes: true }).map((entry) => {
    const path = join(entry.parentPath, entry.name);
    return [path.slice(folder.length + 1), entry.isFile() ? readFileSync(path, "utf8") : null];
  });
  return Object.fromEntries(entries.filter(([path]) => !/^\.bun\b/.test(path)));
}

const skillsIn = (folder) => readdirSync(join(folder, "skills")).sort();
const frontMatter = (text) => Bun.YAML.parse(text.split("---\n")[1]);
const actions = ({ json }) => [...new Set(json.hosts.flatMap(({ files }) => files.map(({ action }) => action)))];
const agent = { cli: "command", command: ["true"], lineage: "mistral" };

test("a dry run writes nothing, a repeat changes nothing, and uninstall leaves the home as it was", async () => {
  using box = new Sandbox();
  mkdirSync(join(box.home, ".qwen/skills"), { recursive: true });
  const before = contents(box.home);
  expect((await box.godmode(["install", "all", "--dry-run"])).stdout).toContain("10 skills to be added");
  expect(contents(box.home)).toEqual(before);

  expect(actions(await box.godmode(["install", "all", "--json"]))).toEqual(["create"]);
  const installed = contents(box.home);
  expect(actions(await box.godmode(["install", "all", "--json"]))).toEqual(["unchanged"]);
  expect(actions(await box.godmode(["uninstall", "--dry-run", "--json"]))).toEqual(["remove"]);
  expect(contents(box.home)).toEqual(installed);
  await box.godmode(["uninstall"]);
  expect(contents(box.home)).toEqual(before);
});

test("Antigravity gets skills in its own folders, and no hook or server", async () => {
  using box = new Sandbox({});
  box.program("agy", "");
  await box.godmode(["install"]);
  await box.godmode(["install", "--project"]);
  for (const folder of [join(box.home, ".gemini/antigravity-cli"), join(box.repo, ".agent")]) {
    const fields = (name) => frontMatter(box.read(join(folder, "skills", name, "SKILL.md")));
    expect([fields("work").name, fields("agy-review")["disable-model-invocation"]]).toEqual(["work", true]);
  }
  const before = [contents(box.home), box.fingerprint()];
  expect(await box.godmode(["install", "agy", "--hooks", "--mcp"])).toMatchObject({
    exit: 64,
    stdout: expect.stringContaining("only skills"),
  });
  expect([contents(box.home), box.fingerprint()]).toEqual(before);
});

test("hosts are found by program or folder, where their variables say", async () => {
  using box = new Sandbox();
  expect(await box.godmode(["install"])).toMatchObject({ exit: 0, stdout: expect.stringContaining("No coding tool") });
  for (const host of ["claude", "opencode"]) box.program(host, "");
  mkdirSync(join(box.home, "cx"));
  const env = { CLAUDE_CONFIG_DIR: "~/cl", CODEX_HOME: join(box.home, "cx"), XDG_CONFIG_HOME: join(box.home, "xdg") };
  const { json } = await box.godmode(["install", "--json"], { env });
  expect(json.hosts.map(({ folder }) => folder)).toEqual(["cl", "cx", "xdg/opencode"].map((to) => join(box.home, to)));
  expect(skillsIn(join(box.home, "cl"))).toContain("opencode-review");
});

test.each([
  [["claud"], "Did you mean claude"],
  [["claude", "--global", "--project"], "exclude each other"],
])("install %p is refused", async (args, cause) => {
  using box = new Sandbox();
  expect(await box.godmode(["install", ...args])).toMatchObject({ exit: 64, stderr: expect.stringContaining(cause) });
  expect(existsSync(join(box.home, ".claude"))).toBe(false);
});

test("a name that something else has is left to it, until that is moved away", async () => {
  using box = new Sandbox();
  writeFiles(box.home, {
    ".claude/commands/work.md": "theirs",
    ".claude/skills/vote/judges.json": "theirs",
    ".gemini/skills/code-jury/SKILL.md": "theirs",
    ".agents/skills/tribunal/SKILL.md": "theirs",
  });
  mkdirSync(join(box.home, "elsewhere"));
  symlinkSync(join(box.home, "elsewhere"), join(box.home, ".claude/skills/forge"));
  mkdirSync(join(box.home, ".claude/skills/talk"));
  symlinkSync(join(box.home, "nowhere"), join(box.home, ".claude/skills/talk/SKILL.md"));
  const before = contents(box.home);

  const { exit, stdout } = await box.godmode(["install", "Claude,gemini"]);
  expect(exit).toBe(0);
  expect(stdout).toMatch(/commands\/work\.md is not godmode's.*\/godmode-work.*try: \/godmode-vote/s);
  const renamed = (host) => skillsIn(join(box.home, host)).filter((name) => name.startsWith("godmode-"));
  expect(renamed(".claude")).toEqual(["godmode-forge", "godmode-talk", "godmode-vote", "godmode-work"]);
  expect(renamed(".gemini")).toEqual(["godmode-code-jury", "godmode-tribunal"]);
  await box.godmode(["uninstall"]);
  expect(contents(box.home)).toEqual(before);

  await box.godmode(["install", "claude"]);
  rmSync(join(box.home, ".claude/commands/work.md"));
  await box.godmode(["install", "claude"]);
  expect(skillsIn(join(box.home, ".claude")).filter((name) => name.endsWith("work"))).toEqual(["work"]);
});

test("doctor notices an older skill, which is upgraded, while edits and copies outlive everything", async () => {
  using box = new Sandbox();
  await box.godmode(["install", "claude"]);
  const path = (name) => join(box.home, ".claude/skills", name, "SKILL.md");
  const current = box.read(path("vote"));
  const edited = `${box.read(path("work"))}My own rule.\n`;
  writeFileSync(path("work"), edited);
  cpSync(dirname(path("forge")), dirname(path("mine")), { recursive: true });
  expect((await box.godmode(["doctor", "--json"])).json.stale_skills).toEqual([]);

  writeFileSync(path("vote"), mark({ ...readMarker(current), content: "---\nname: vote\n---\nOlder.\n" }));
  expect((await box.godmode(["doctor"])).stdout).toContain("are stale. Run: godmode install claude");
  expect((await box.godmode(["install", "claude"])).stdout).toMatch(/1 skill updated.*work\/SKILL\.md is kept/s);
  expect(box.read(path("vote"))).toBe(current);
  await box.godmode(["uninstall"]);
  expect(skillsIn(join(box.home, ".claude"))).toEqual(["mine", "work"]);
  expect(box.read(path("work"))).toBe(edited);
});

test("skills follow the agents, and take no name of the host's or of another skill", async () => {
  using box = new Sandbox();
  box.configure({ agents: { "Kimi_K2.6": agent, review: agent, vote: agent, off: { ...agent, disabled: true } } });
  await box.godmode(["install", "claude", "codex"]);
  const names = skillsIn(join(box.home, ".claude"));
  expect(names).toContainValues(["kimi-k2-6", "kimi-k2-6-review", "godmode-review", "godmode-vote"]);
  expect(names).not.toContainAnyValues(["review", "off"]);
  expect(box.read(join(box.home, ".claude/skills/kimi-k2-6/SKILL.md"))).toContain("godmode ask Kimi_K2.6 -");
  box.configure({});
  await box.godmode(["install", "claude", "codex"]);
  for (const host of [".claude", ".codex"]) expect(skillsIn(join(box.home, host))).toHaveLength(10);
});

test("a teammate's clone with CRLF knows the project's skills as godmode's", async () => {
  using box = new Sandbox({ "src/a.js": "" });
  await box.godmode(["install", "gemini", "codex", "--project"], { cwd: join(box.repo, "src") });
  box.commit({});
  using mate = new Sandbox();
  mate.git("clone", "-q", "-c", "core.autocrlf=true", box.repo, ".");
  expect(mate.read(".gemini/commands/vote.toml")).toContain("\r\n");
  expect(actions(await mate.godmode(["install", "gemini", "codex", "--project", "--json"]))).toEqual(["unchanged"]);
  await mate.godmode(["uninstall", "--project"]);
  expect(readdirSync(mate.repo).sort()).toEqual([".git", "src"]);
});

test("a project cannot aim the skills outside itself, and the other hosts are still done", async () => {
  using box = new Sandbox({ ".qwen": "a file" });
  symlinkSync(box.home, join(box.repo, ".claude"));
  const before = contents(box.home);
  const { exit, json } = await box.godmode(["install", "claude", "qwen", "gemini", "--project", "--json"]);
  expect(exit).toBe(64);
  expect(json.hosts.map(({ failure }) => failure !== null)).toEqual([true, true, false]);
  expect(contents(box.home)).toEqual(before);
});

test("two hosts that share a linked folder do not rewrite each other's skills", async () => {
  using box = new Sandbox();
  await box.godmode(["install", "claude"]);
  mkdirSync(join(box.home, ".qwen"));
  symlinkSync(join(box.home, ".claude/skills"), join(box.home, ".qwen/skills"));
  const before = contents(join(box.home, ".claude"));
  expect(actions(await box.godmode(["install", "qwen", "--json"]))).toContain("shared");
  expect(contents(join(box.home, ".claude"))).toEqual(before);
});

test("every skill parses, holds nothing that a host expands, and pre-approves nothing that needs the user", async () => {
  using box = new Sandbox();
  box.configure({ agents: { mine: agent } });
  const { json } = await box.godmode(["install", "all", "--json"]);
  for (const { host, files } of json.hosts) {
    const texts = files.filter(({ path }) => !path.endsWith(".yaml")).map(({ path }) => [path, box.read(path)]);
    const fields = texts.map(([path, text]) => (path.endsWith(".toml") ? Bun.TOML.parse(text) : frontMatter(text)));
    for (const [, text] of texts) expect(text).not.toMatch(/\$ARGUMENTS|\$\d|\$\{|\{\{|[!@]\{|!`|<<[^']/);
    expect([...new Set(fields.map(({ description }) => description))].join("").length).toBeLessThan(2000);
    if (host !== "claude") continue;
    const approved = fields.flatMap((field) => [...(field["allowed-tools"] ?? "").matchAll(/Bash\((.*?) \*\)/g)]);
    expect(approved.length).toBeGreaterThan(0);
    for (const risky of ["work review --self-review", "work dismiss", "work override", "work gate", "forge apply"]) {
      expect(approved.filter(([, prefix]) => `godmode ${risky}`.startsWith(prefix))).toEqual([]);
    }
  }
});

test("the marketplace is what scripts/plugin.ts writes", () => {
  const paths = [...new Bun.Glob("{.claude-plugin,plugin}/**").scanSync({ cwd: ROOT, dot: true })];
  const saved = Object.fromEntries(paths.map((path) => [path, readFileSync(join(ROOT, path), "utf8")]));
  expect(saved).toEqual(marketplaceFiles());
});

test.each([
  ["work", "AGREE"],
  ["mine", "<findings"],
  ["mine-review", "mine agrees"],
  ["campfire", "<findings"],
])("the commands of /%s carry the user's words as text, and bring back a result", async (skill, result) => {
  using box = new Sandbox({ "src/cart.js": CLEAN });
  box.git("switch", "-qc", "feature");
  box.commit({ "src/cart.js": BUGGY });
  const heard = join(box.root, "heard");
  box.configure({ agents: { mine: { ...agent, command: [box.program("mine", `cat >> ${heard}; echo '${AGREE}'`)] } } });
  box.program("godmode", `exec '${BINARY}' "$@"`);
  await box.godmode(["install", "claude"]);
  const text = box.read(join(box.home, ".claude/skills", skill, "SKILL.md"));
  const shell = (line) => run(["sh", "-c", line], { cwd: box.repo, env: box.env });
  const words = "it's $(touch a) `touch b`";

  const [start, end] = /^godmode .*<<'(\w+)'$/m.exec(text);
  const id = /Started run ([\w-]+)/.exec((await shell(`${start}\n${words}\n${end}`)).stdout)[1];
  const waited = await shell(/^godmode runs wait .*$/m.exec(text)[0].replace("RUN_ID", id));
  expect(waited).toMatchObject({ exit: 0, stdout: expect.stringContaining(result) });
  expect(box.read(heard)).toContain(words);
  expect(box.git("status", "--porcelain")).toBe("");
});

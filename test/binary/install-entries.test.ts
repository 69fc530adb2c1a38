import { expect, test } from "bun:test";
import { existsSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { BINARY, Sandbox, writeFiles } from "../support/sandbox.ts";

const OWN_HOOK = `{
    // Mine.
    "hooks": {
        "Stop": [
            { "hooks": [{ "type": "command", "command": "npm test && godmode hook stop --host claude" }] } // Keep.
        ]
    },
    "model": "opus" /* for now */
}
`;
const json = (box, path) => Bun.JSONC.parse(box.read(path).replace("\uFEFF", ""));
const actions = ({ json }) => json.entries.map(({ host, action }) => `${host} ${action}`);

test("hooks are for this project, in each host's own form, and leave nothing behind", async () => {
  using box = new Sandbox({ "a.txt": "" });
  symlinkSync(BINARY, join(box.bin, "godmode"));
  const before = box.fingerprint();
  await box.godmode(["install", "all", "--hooks", "--dry-run"]);
  expect(box.fingerprint()).toBe(before);

  const { exit, stdout } = await box.godmode(["install", "all", "--hooks"]);
  expect([exit, stdout]).toEqual([
    0,
    expect.stringMatching(/trust it, in \/hooks.*OpenCode: it has no hook that can block/s),
  ]);
  const hook = (host, end, timeout) => [
    { hooks: [{ type: "command", command: `godmode hook stop --host ${host} --wait 540${end}`, timeout }] },
  ];
  expect(json(box, ".claude/settings.json")).toEqual({ hooks: { Stop: hook("claude", "", 600) } });
  expect(json(box, ".codex/hooks.json")).toEqual({ hooks: { Stop: hook("codex", "", 600) } });
  expect(json(box, ".qwen/settings.json")).toEqual({ hooks: { Stop: hook("qwen", "", 600) } });
  expect(json(box, ".gemini/settings.json")).toEqual({ hooks: { AfterAgent: hook("gemini", " || exit 1", 600_000) } });
  expect(readdirSync(box.home).filter((name) => /claude|codex|gemini|qwen/.test(name))).toEqual([]);
  expect(actions(await box.godmode(["install", "claude", "--hooks", "--json"]))).toEqual(["claude unchanged"]);

  await box.godmode(["uninstall"]);
  expect(box.fingerprint()).toBe(before);
});

test("neither is the default, and a hook outside a project needs --global", async () => {
  using box = new Sandbox();
  expect((await box.godmode(["install", "all", "--json"])).json.entries).toEqual([]);
  const refused = await box.godmode(["install", "claude", "--hooks"]);
  expect([refused.exit, refused.stderr]).toEqual([64, expect.stringContaining("--global")]);
  await box.godmode(["install", "claude", "--hooks", "--global"]);
  expect(box.read(join(box.home, ".claude/settings.json"))).toContain(`${BINARY} hook stop`);
  expect((await box.godmode(["install", "opencode", "--hooks", "--global"])).exit).toBe(64);
});

test.each([
  ["comments and a hook of the user's", OWN_HOOK],
  ["a byte-order mark and CRLF", `\uFEFF${OWN_HOOK.replaceAll("\n", "\r\n")}`],
  ["tabs and trailing commas", '{\n\t"hooks": {\n\t\t"Other": [],\n\t},\n}'],
  ["one line", '{"model":"opus","mcpServers":{"x":{"command":"x"}}}'],
  ["one spaced line", '{ "hooks": { "Stop": [ {"hooks":[]} ] } }\n'],
  ["empty containers", '{\n  "hooks": { "Stop": [] },\n  "mcpServers": {}\n}\n'],
  ["only a comment inside", "{\n  // Nothing yet.\n}\n"],
  ["an empty object", "{}\n"],
])("settings with %s come back byte for byte", async (_, text) => {
  using box = new Sandbox({ ".qwen/settings.json": text });
  const run = (...words) => box.godmode([...words, "qwen", "--project"]);
  const before = json(box, ".qwen/settings.json");
  expect((await run("install", "--hooks", "--mcp")).exit).toBe(0);
  const { hooks, mcpServers } = json(box, ".qwen/settings.json");
  expect(hooks.Stop.slice(0, -1)).toEqual(before.hooks?.Stop ?? []);
  expect(hooks.Stop.at(-1).hooks[0].command).toContain("hook stop --host qwen");
  expect(mcpServers).toEqual({ ...before.mcpServers, godmode: { command: BINARY, args: ["mcp"] } });
  await run("uninstall", "--hooks");
  expect(json(box, ".qwen/settings.json").mcpServers.godmode).toBeDefined();
  await run("uninstall", "--mcp");
  expect(box.read(".qwen/settings.json")).toBe(text);
});

test.each([
  ['# Mine.\nmodel = "m"\n\n[mcp_servers.x] # Keep.\ncommand = "x"\n# The end.\n'],
  ['\uFEFFmodel = "m"\r\n'],
  ['model = "m"'],
  ['model = "m"  \n\n'],
])("Codex's TOML %j comes back byte for byte, and names keys without their values", async (text) => {
  using box = new Sandbox();
  const path = join(box.home, ".codex/config.toml");
  writeFiles(box.home, { ".codex/config.toml": text });
  box.configure({ agents: { own: { cli: "api", model: "m", base_url: "http://localhost/v1", api_key_env: "MINE" } } });
  await box.godmode(["install", "codex", "--mcp"], { env: { OTHER_API_KEY: "its-value" } });
  const { godmode } = Bun.TOML.parse(box.read(path).replace("\uFEFF", "")).mcp_servers;
  expect(godmode.env_vars).toEqual(expect.arrayContaining(["MINE", "OTHER_API_KEY", "GODMODE_AGENT"]));
  expect(box.read(path)).not.toContain("its-value");
  await box.godmode(["uninstall"]);
  expect(box.read(path)).toBe(text);
});

test("what Codex has added to the server goes with it, and what follows stays", async () => {
  using box = new Sandbox();
  const path = join(box.home, ".codex/config.toml");
  await box.godmode(["install", "codex", "--mcp"]);
  const after = "# About this.\n[tui]\nanimations = false\n";
  const added = `\n[mcp_servers.godmode.tools.review]\napproval_mode = "approve"\n\n${after}`;
  writeFiles(box.home, { ".codex/config.toml": box.read(path) + added });
  await box.godmode(["uninstall", "--mcp"]);
  expect(box.read(path).trimStart()).toBe(after);
});

test.each([
  [".claude/settings.json", "{ oops", "claude", "--hooks"],
  [".claude/settings.json", '{"hooks":{"Stop":"mine"}}', "claude", "--hooks"],
  [".mcp.json", '{"mcpServers":{"godmode":{"command":"npx","args":["another"]}}}', "claude", "--mcp"],
  [".codex/config.toml", 'mcp_servers = { x = { command = "x" } }\n', "codex", "--mcp"],
])("%s holding %s is refused and left as it is", async (path, text, host, kind) => {
  using box = new Sandbox({ [path]: text });
  const { exit, stdout } = await box.godmode(["install", host, "qwen", kind, "--project"]);
  expect([exit, stdout]).toEqual([64, expect.stringContaining(path)]);
  expect(existsSync(join(box.repo, ".qwen/settings.json"))).toBe(true);
  await box.godmode(["uninstall", "--project"]);
  expect(box.read(path)).toBe(text);
});

test("a project's link does not aim the write outside it", async () => {
  using box = new Sandbox({ "a.txt": "" });
  symlinkSync(box.home, join(box.repo, ".claude"));
  expect((await box.godmode(["install", "claude", "--hooks"])).exit).toBe(64);
  expect(existsSync(join(box.home, "settings.json"))).toBe(false);
  expect((await box.godmode(["uninstall"])).exit).toBe(0);
});

test("doctor names what would fail, and the command that it gives mends that and keeps the user's flags", async () => {
  using box = new Sandbox({ "a.txt": "" });
  await box.godmode(["install", "qwen", "codex", "--hooks", "--mcp"]);
  const edited = box.read(".qwen/settings.json").replace(BINARY, "/gone/godmode").replace("540", "90 --author kimi");
  box.write({ ".qwen/settings.json": edited, ".codex/hooks.json": box.read(".codex/hooks.json").replace("600", "60") });
  box.env.NEW_API_KEY = "dummy";
  const fixes = [...(await box.godmode(["doctor"])).stdout.matchAll(/\): (.*)\. Run: godmode (install .*)/g)];
  expect(fixes.map(([, fault]) => fault)).toEqual([
    "reviewers would lack NEW_API_KEY",
    "/gone/godmode is not there to run",
    "it waits 540 s, and is stopped after 60 s",
  ]);
  for (const [, , fix] of fixes) await box.godmode(fix.split(" "));
  const { entries } = (await box.godmode(["doctor", "--json"])).json;
  expect(entries.map(({ action }) => action)).toEqual(Array(4).fill("unchanged"));
  expect(box.read(".qwen/settings.json")).toContain(`${BINARY} hook stop --host qwen --wait 90 --author kimi`);
});

import { expect, test } from "bun:test";
import { lstatSync, mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { Sandbox, writeFiles } from "../support/sandbox.ts";

const run = (box, line, ...more) => box.godmode([...line.split(" "), ...more]);
const fileOf = (box) => join(box.paths.config, "config.json");
const states = async (box) =>
  (await run(box, "agents list --json")).json.agents.map(({ name, state }) => `${name} ${state}`);

test.concurrent("edits at once all land, through a link, beside the comments", async () => {
  using box = new Sandbox();
  writeFiles(box.home, { "dotfile.json": "// mine\n{}\n" });
  mkdirSync(box.paths.config, { recursive: true });
  symlinkSync("../../dotfile.json", fileOf(box));
  await Promise.all([..."abcd"].map((name) => run(box, `agents add ${name} --cli codex`)));
  expect(Object.keys((await run(box, "config get agents --json")).json.value).sort()).toEqual([..."abcd"]);
  expect(lstatSync(fileOf(box)).isSymbolicLink()).toBe(true);
  expect(box.read(fileOf(box))).toStartWith("// mine\n");
});

test.concurrent("a broken config can be found and mended, and a bad value changes nothing", async () => {
  using box = new Sandbox();
  box.configure('{"timeout": "soon", "linages": 2}');
  expect((await run(box, "config path")).stdout.trim()).toBe(fileOf(box));
  expect((await run(box, "config set timeout later")).exit).toBe(64);
  expect(box.read(fileOf(box))).toContain("soon");
  await run(box, "config set timeout 30");
  await run(box, "config set linages --unset");
  expect(JSON.parse(box.read(fileOf(box)))).toEqual({ timeout: 30 });
});

test.concurrent("a project's file takes policy only", async () => {
  using box = new Sandbox({ "a.txt": "a" });
  await run(box, "config set --project exclude vendor/ *.snap");
  expect((await run(box, "config set --project agents.a.cli codex")).exit).toBe(64);
  expect((await run(box, "config get exclude --json")).json.value).toEqual(["vendor/", "*.snap"]);
});

test.concurrent("secret values are never printed", async () => {
  using box = new Sandbox();
  await run(box, "agents add gpt-5.1 --cli codex --env KEY=s3cret --env CODEX_HOME=/two");
  const lines = ["config get", "config get agents.gpt-5.1.env.KEY --json", "config set agents.gpt-5.1.env.B s3cret"];
  for (const { stdout } of await Promise.all(lines.map((line) => run(box, line)))) {
    expect(stdout).toContain("(hidden)");
    expect(stdout).not.toContain("s3cret");
  }
  expect((await run(box, "config get agents.gpt-5.1.env.CODEX_HOME")).stdout).toBe("/two\n");
});

test.concurrent("agents are added, disabled, rested and removed", async () => {
  using box = new Sandbox();
  for (const program of ["codex", "aider"]) box.program(program, "exit 1");
  await run(box, "agents add --id aider --binary aider --display Aider --modes exec");
  expect((await run(box, "agents add Aider --cli codex")).stderr).toContain("already an agent named aider");
  await run(box, "agents disable codex");
  expect(await states(box)).toEqual(["aider lineage_unknown", "codex disabled"]);
  await run(box, "agents enable codex");
  await run(box, "agents set-reset codex weekly +7d");
  expect(await states(box)).toContain("codex resting");
  await run(box, "agents set-reset codex clear");
  expect((await run(box, "agents remove codex")).stdout).toContain("discovered again");
  expect(await states(box)).toContain("codex ready");
});

test.concurrent("doctor points out a CLI that only nvm's folder has, with a fix that works", async () => {
  using box = new Sandbox();
  const folder = join(box.home, ".nvm/versions/node/v22.1.0/bin");
  mkdirSync(folder, { recursive: true });
  symlinkSync(box.program("elsewhere", "echo 1.2.3"), join(folder, "codex"));
  const { exit, json } = await run(box, "doctor --json");
  expect(exit).toBe(2);
  const { fix } = json.agents.find(({ name }) => name === "codex").advice[0];
  const typed = Bun.spawnSync(["sh", "-c", `printf '%s\\n' ${fix}`], { env: box.env }).stdout.toString();
  await box.godmode(typed.trim().split("\n").slice(1));
  expect(await states(box)).toEqual(["codex ready"]);
});

test.concurrent("doctor leaves out the author, and --live notices an agent that says nothing", async () => {
  using box = new Sandbox();
  box.configure({ agents: { mute: { cli: "command", command: ["true"], lineage: "claude" } } });
  expect((await run(box, "doctor")).exit).toBe(0);
  expect((await box.godmode(["doctor"], { env: { CLAUDECODE: "1" } })).exit).toBe(2);
  const live = await run(box, "doctor --live");
  expect(live.exit).toBe(1);
  expect(live.stdout).toContain("(empty)");
  box.configure("{");
  expect(await run(box, "doctor")).toMatchObject({ exit: 2, stdout: expect.stringContaining("✗ config") });
});

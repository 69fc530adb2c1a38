import { expect, test } from "bun:test";
import { cpSync, existsSync, lstatSync, mkdirSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { version } from "../../package.json";
import { ROOT, Sandbox } from "../support/sandbox.ts";
import { BareMachine, BUG_FOUND } from "./machine.ts";
import { installInto, PLATFORM, run, serveFiles, serveRelease } from "./served.ts";

const ARCHIVE = `godmode-${PLATFORM}.gz`;

test("one line installs godmode in an empty home without Node or Bun, and it reviews", async () => {
  using box = new BareMachine();
  expect(readdirSync(box.home)).toEqual([]);
  expect((await box.run(["sh", "-c", "command -v node || command -v bun"])).stdout).toBe("");
  const before = box.fingerprint();
  const { exit, stdout, binary } = await installInto(box);
  expect([exit, box.binFolder(), box.fingerprint()]).toEqual([0, ["godmode"], before]);
  expect(stdout).toContain(`Installed godmode ${version}`);
  expect(stdout).toContain("No review can run");
  expect(await box.reviewWith(binary)).toEqual(BUG_FOUND);
});

test("running it again upgrades, and the skills go to the user or to the project", async () => {
  using box = new BareMachine();
  const skill = ".claude/skills/vote/SKILL.md";
  const skillsAt = () => [box.home, box.repo].map((folder) => existsSync(join(folder, skill)));
  cpSync(box.program("old", "echo 0.0.1"), box.installed);
  expect([(await installInto(box, ["--claude"])).exit, skillsAt()]).toEqual([0, [true, false]]);
  expect((await box.run([box.installed, "--version"])).stdout.trim()).toBe(version);
  expect([(await installInto(box, ["--claude", "--project"])).exit, skillsAt()]).toEqual([0, [true, true]]);
});

test("a corrupt download, a cut one and a cut script leave the old install working", async () => {
  using box = new BareMachine();
  await installInto(box);
  const { ino } = lstatSync(box.installed);
  const { files } = await serveRelease();
  const corrupt = Buffer.from(files[ARCHIVE]);
  corrupt[corrupt.length >> 1] ^= 1;
  for (const archive of [corrupt, files[ARCHIVE].subarray(0, -1)]) {
    using mirror = serveFiles({ ...files, [ARCHIVE]: archive });
    const { exit, stderr } = await installInto(box, [], { env: { GODMODE_RELEASE_URL: mirror.url } });
    expect([exit, stderr]).toEqual([1, expect.stringContaining("does not match its checksum")]);
  }
  expect((await box.run(["bash"], { stdin: files["install.sh"].subarray(0, -1) })).exit).toBe(2);
  expect([lstatSync(box.installed).ino, box.binFolder()]).toEqual([ino, ["godmode"]]);
  expect(await box.reviewWith(box.installed)).toEqual(BUG_FOUND);
});

test("cut at any byte, the released script runs no command at all", async () => {
  using box = new BareMachine();
  const script = (await serveRelease()).files["install.sh"];
  const runsSomething = (length) => {
    const options = { cwd: box.repo, env: box.env, stdin: script.subarray(0, length) };
    return /^\+/m.test(Bun.spawnSync(["bash", "-xs", "--", "--help"], options).stderr.toString());
  };
  const lengths = Array.from(script, (_, index) => index + 1);
  expect(lengths.filter(runsSomething)).toEqual([script.length]);
});

test("from a clone, install.sh compiles", async () => {
  using box = new BareMachine();
  box.write({ "bunfig.toml": 'preload = ["./preload.js"]', "preload.js": "process.exit(9)" });
  const { exit, stderr } = await box.run(["bash", join(ROOT, "install.sh")]);
  expect([exit, stderr, box.binFolder()]).toEqual([0, expect.stringContaining("Compiling"), ["godmode"]]);
  expect(await box.reviewWith(box.installed)).toEqual(BUG_FOUND);
});

test.each([
  [[], "--base-url needs"],
  [["--base-url", "example.invalid/godmode"], "--base-url needs"],
  [["--base-url", "https://example.invalid/?v=1"], "--base-url needs"],
  [["--base-url", "https://example.invalid", "--only", "windows-x64"], '"windows-x64" is not one of linux-x64'],
  [["--base", "https://example.invalid"], "Unknown option"],
])("scripts/release refuses %j", async (args, cause) => {
  const { exit, stderr } = await run([join(ROOT, "scripts/release"), ...args]);
  expect([exit, stderr]).toEqual([64, expect.stringContaining(cause)]);
});

test("scripts/release stops at a runtime that is not the locked one", async () => {
  using box = new Sandbox();
  for (const name of ["scripts", "package-lock.json"])
    cpSync(join(ROOT, name), join(box.repo, name), { recursive: true });
  symlinkSync(join(ROOT, "node_modules"), join(box.repo, "node_modules"));
  box.program("npm", "echo other > other.tgz; echo other.tgz");
  mkdirSync(join(box.repo, "out"));
  const args = ["--base-url", "https://example.invalid", "--out", "out"];
  const { exit, stderr } = await run([join(box.repo, "scripts/release"), ...args], { cwd: box.repo, env: box.env });
  expect([exit, stderr]).toEqual([1, expect.stringMatching(/bun-linux-x64@[\d.]+ does not match its integrity/)]);
  expect(readdirSync(join(box.repo, "out"))).toEqual([]);
});

// install.sh's own choices, against releases whose binary is a script that notes how it is called.
import { expect, test } from "bun:test";
import { cpSync, existsSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT, until } from "../support/sandbox.ts";
import { BareMachine } from "./machine.ts";
import { PLATFORM, serveFiles } from "./served.ts";

const INSTALLER = join(ROOT, "install.sh");
const SOURCE = readFileSync(INSTALLER, "utf8");
const ARCHIVE = `godmode-${PLATFORM}.gz`;
const STAND_IN = `#!/bin/sh
echo "$*$(cat)" >> "$HOME/calls"
case $1 in --version) echo 2.0.0 ;; install) exit "\${INSTALL_EXIT:-0}" ;; doctor) exit "\${DOCTOR_EXIT:-0}" ;; esac`;

function releaseOf(binary, name = ARCHIVE, archive = Bun.gzipSync(binary)) {
  return { [name]: archive, SHA256SUMS: `${"0".repeat(64)}  other.gz\n${Bun.SHA256.hash(archive, "hex")}  ${name}\n` };
}

async function install(box, args = [], { files = releaseOf(STAND_IN), env = {}, script = SOURCE } = {}) {
  using server = serveFiles(files);
  return await box.run(["bash", "-s", "--", ...args], {
    stdin: script,
    env: { GODMODE_RELEASE_URL: `${server.url}/`, ...env },
  });
}

const calls = (box) => box.read(join(box.home, "calls")).trim().split("\n");

function withOldInstall() {
  const box = new BareMachine();
  cpSync(box.program("old", "echo 1.0.0"), box.installed);
  return box;
}

async function expectOldInstall(box) {
  expect([(await box.run([box.installed])).stdout, box.binFolder()]).toEqual(["1.0.0\n", ["godmode"]]);
}

test.each([
  ["", "install --global"],
  ["-c -q -gm -g -r", "install claude qwen gemini --global"],
  ["--claude --qwen --gemini --global --remote", "install claude qwen gemini --global"],
  ["--codex --opencode --project", "install codex opencode --project"],
  ["-c -a", "install all --global"],
  ["--all", "install all --global"],
])("the options '%s' become '%s'", async (options, call) => {
  using box = new BareMachine();
  const { exit } = await install(box, options.match(/\S+/g) ?? []);
  expect([exit, calls(box)]).toEqual([0, ["--version", call, "doctor"]]);
});

test.each([
  ["--cluade", "unknown option --cluade"],
  ["--prefix", "--prefix needs a folder"],
  ["--prefix --claude", "--prefix needs a folder"],
  ["--global --project", "choose one"],
])("'%s' is refused", async (options, cause) => {
  using box = new BareMachine();
  const { exit, stderr } = await install(box, options.split(" "));
  expect([exit, stderr, box.binFolder()]).toEqual([64, expect.stringContaining(cause), []]);
});

test.each([
  ["~/tools", "home/tools/bin"],
  ["~/tools/bin/", "home/tools/bin"],
  ["it's a $dir", "repo/it's a $dir/bin"],
])("--prefix=%s installs in %s, and the PATH line works as printed", async (prefix, folder) => {
  using box = new BareMachine();
  const { stdout } = await install(box, [`--prefix=${prefix}`]);
  const found = await box.run(["bash", "-c", `${stdout.match(/export PATH.*/)}; command -v godmode`]);
  expect(found.stdout).toBe(`${join(box.root, folder, "godmode")}\n`);
});

test("the PATH advice fits the shell, names a godmode that comes first, and is left out when all is well", async () => {
  using box = new BareMachine();
  const advice = async (env) => (await install(box, [], { env })).stdout;
  const PATH = `${box.bin}:${box.home}/.local/bin`;
  expect(await advice({ SHELL: "/bin/zsh" })).toContain("~/.zshrc");
  expect(await advice({ SHELL: "/bin/fish" })).toContain("fish_add_path");
  expect(await advice({ PATH })).not.toContain("PATH");
  const other = box.program("godmode", "");
  expect(await advice({ PATH })).toContain(`Another godmode, ${other}, comes first`);
});

test.each([
  ["Linux", "x86_64", "ldd (GNU libc)", "", "linux-x64"],
  ["Linux", "aarch64", "ldd (GNU libc)", "", "linux-arm64"],
  ["Linux", "x86_64", "musl libc (x86_64)", "", "linux-x64-musl"],
  ["Linux", "aarch64", "musl libc (aarch64)", "", "linux-arm64-musl"],
  ["Darwin", "arm64", "", "0", "darwin-arm64"],
  ["Darwin", "x86_64", "", "", "darwin-x64"],
  ["Darwin", "x86_64", "", "1", "darwin-arm64"],
])("%s %s, libc '%s', translated '%s' gets %s", async (system, machine, libc, translated, platform) => {
  using box = new BareMachine();
  box.replace("uname", `[ "$1" = -s ] && echo ${system} || echo ${machine}`);
  box.replace("ldd", `echo '${libc}' >&2; exit 1`);
  box.replace("sysctl", translated ? `echo ${translated}` : "exit 1");
  box.replace("codesign", 'mkdir "$HOME/signed"');
  const { exit } = await install(box, [], { files: releaseOf(STAND_IN, `godmode-${platform}.gz`) });
  expect([exit, box.binFolder()]).toEqual([0, ["godmode"]]);
  expect(existsSync(join(box.home, "signed"))).toBe(platform === "darwin-x64");
});

test("shasum stands in for sha256sum", async () => {
  using box = new BareMachine();
  box.replace("sha256sum");
  expect([(await install(box)).exit, box.binFolder()]).toEqual([0, ["godmode"]]);
});

test.each([
  ["Windows", (box) => box.replace("uname", '[ "$1" = -s ] && echo MINGW64_NT || echo x86_64'), "use WSL"],
  ["a 32-bit machine", (box) => box.replace("uname", "echo armv7l"), "no build for armv7l"],
  ["a missing gzip", (box) => box.replace("gzip"), "gzip is missing"],
])("%s is named", async (_, arrange, cause) => {
  using box = withOldInstall();
  arrange(box);
  const { exit, stderr } = await install(box);
  expect([exit, stderr]).toEqual([1, expect.stringContaining(cause)]);
  await expectOldInstall(box);
});

test.each([
  ["no release", {}, "could not download"],
  ["a login page for checksums", { ...releaseOf(STAND_IN), SHA256SUMS: "<html>Log in</html>\n" }, "does not list"],
  ["a missing archive", { SHA256SUMS: releaseOf(STAND_IN).SHA256SUMS }, "could not download"],
  ["an archive that is not gzip", releaseOf("", ARCHIVE, STAND_IN), "could not unpack"],
  ["a binary that crashes", releaseOf("#!/bin/sh\necho 2.0.0; exit 1"), "does not start"],
  ["an empty binary", releaseOf(""), "does not start"],
])("%s leaves the old install", async (_, files, cause) => {
  using box = withOldInstall();
  const { exit, stderr } = await install(box, [], { files });
  expect([exit, stderr]).toEqual([1, expect.stringContaining(cause)]);
  await expectOldInstall(box);
});

test.each(["SIGINT", "SIGTERM", "SIGHUP"])("%s during the download leaves the old install", async (signal) => {
  using box = withOldInstall();
  let asked = false;
  const stall = () => {
    asked = true;
    return new Promise(() => {});
  };
  using server = serveFiles({ ...releaseOf(STAND_IN), [ARCHIVE]: stall });
  const env = { ...box.env, GODMODE_RELEASE_URL: server.url };
  const child = Bun.spawn(["bash", INSTALLER, "--remote"], { cwd: box.repo, env, detached: true, stderr: "ignore" });
  await until(() => asked, "the download");
  process.kill(-child.pid, signal);
  expect(await child.exited).not.toBe(0);
  await expectOldInstall(box);
});

test("a folder in the binary's place is left alone", async () => {
  using box = new BareMachine();
  mkdirSync(box.installed, { recursive: true });
  const { exit, stderr } = await install(box);
  expect([exit, stderr]).toEqual([1, expect.stringContaining("is a folder")]);
  expect(existsSync(join(box.installed, "godmode"))).toBe(false);
});

test.each([
  [{ DOCTOR_EXIT: "2" }, 0, "set up an agent"],
  [{ DOCTOR_EXIT: "70" }, 1, "its check failed"],
  [{ INSTALL_EXIT: "1" }, 1, "not all of its skills"],
])("with %j it exits %d, and still explains the PATH", async (env, code, words) => {
  using box = new BareMachine();
  const { exit, stdout, stderr } = await install(box, [], { env });
  expect([exit, stdout + stderr]).toEqual([code, expect.stringContaining(words)]);
  expect(stdout).toContain("export PATH");
});

test("no child reads the pipe that holds the script", async () => {
  using box = new BareMachine();
  const { stdout } = await install(box, [], { script: `${SOURCE}echo the rest\n` });
  expect([stdout, calls(box)[0]]).toEqual([expect.stringMatching(/the rest\n$/), "--version"]);
});

test("the unreleased script says that it has no address, piped or with --remote", async () => {
  using box = new BareMachine();
  for (const result of [await box.run(["bash"], { stdin: SOURCE }), await box.run(["bash", INSTALLER, "--remote"])]) {
    expect([result.exit, result.stderr]).toEqual([1, expect.stringContaining("no address to download from")]);
  }
});

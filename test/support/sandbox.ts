import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { resolvePaths } from "../../src/system/paths.ts";
import { remove } from "../../src/system/remove.ts";
import { lacks, SYSTEM_PATH } from "./programs.ts";

export const ROOT = join(import.meta.dir, "../..");

/** Set GODMODE_TEST_BINARY=scripts/godmode to test the source without compiling. */
export const BINARY = resolve(ROOT, process.env.GODMODE_TEST_BINARY ?? "dist/godmode");

/** APFS refuses a file name that is not UTF-8. */
export const TAKES_ANY_NAME = process.platform !== "darwin";

export function writeFiles(folder, files) {
  for (const [path, content] of Object.entries(files)) {
    const target = join(folder, path);
    if (content === null) rmSync(target, { recursive: true });
    else {
      mkdirSync(dirname(target), { recursive: true });
      writeFileSync(target, content);
    }
  }
}

/** A scratch home and repository with an environment of their own. Use with `using`. */
export class Sandbox {
  root = realpathSync(mkdtempSync(join(tmpdir(), "godmode-test-")));
  home = join(this.root, "home");
  repo = join(this.root, "repo");
  /** First on PATH, for stand-in programs. */
  bin = join(this.root, "bin");
  env = { HOME: this.home, PATH: `${this.bin}:${SYSTEM_PATH}`, LANG: "C.UTF-8" };

  /** With `files`, the repository starts with one commit of them on `main`. */
  constructor(files = undefined) {
    for (const folder of [this.repo, this.bin]) mkdirSync(folder);
    symlinkSync(Bun.which("git"), join(this.bin, "git"));
    // Homebrew and nvm keep these elsewhere, beside programs that a test must not find, such as the real agent CLIs.
    for (const tool of ["node", "npm", "tmux", "rg"].filter((name) => Bun.which(name) && lacks(name))) {
      const folder = join(this.root, tool);
      mkdirSync(folder);
      symlinkSync(Bun.which(tool), join(folder, tool));
      this.env.PATH += `:${folder}`;
    }
    writeFiles(this.home, {
      ".gitconfig": "[user]\nname = test\nemail = test@example.invalid\n[init]\ndefaultBranch = main\n",
    });
    if (!files) return;
    this.git("init", "-q");
    this.commit(files, "Start");
  }

  get paths() {
    return resolvePaths(this.env);
  }

  /** For calling the source directly. */
  machine(overrides = {}) {
    return { cwd: this.repo, env: this.env, paths: this.paths, signal: new AbortController().signal, ...overrides };
  }

  git(...args) {
    const result = Bun.spawnSync(["git", ...args], { cwd: this.repo, env: this.env });
    if (!result.success) throw new Error(`git ${args.join(" ")}: ${result.stderr}`);
    return result.stdout.toString().trim();
  }

  /** A null content deletes the file. */
  write(files) {
    writeFiles(this.repo, files);
  }

  read(path) {
    return readFileSync(resolve(this.repo, path), "utf8");
  }

  commit(files, message = "Change") {
    this.write(files);
    this.git("add", "-A");
    this.git("commit", "-q", "--allow-empty", "-m", message);
    return this.git("rev-parse", "HEAD");
  }

  configure(config) {
    writeFiles(this.paths.config, { "config.json": typeof config === "string" ? config : JSON.stringify(config) });
  }

  /** Puts a shell script on PATH. */
  program(name, script) {
    writeFileSync(join(this.bin, name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
    return join(this.bin, name);
  }

  /** Every byte and mode of the repository, `.git` included. */
  fingerprint() {
    const script = "find . -type f -exec cksum {} + | sort; find . -type f -perm -u+x | sort; find . | sort";
    return Bun.spawnSync(["sh", "-c", script], { cwd: this.repo, env: this.env }).stdout.toString();
  }

  spawn(args, { cwd = this.repo, env = {}, stdin = undefined } = {}) {
    const input = stdin === undefined || stdin === "pipe" ? stdin : new Blob([stdin]);
    return Bun.spawn([BINARY, ...args], { cwd, env: { ...this.env, ...env }, stdin: input, stderr: "pipe" });
  }

  start(args, options = {}) {
    const child = this.spawn(args, options);
    const result = Promise.all([child.exited, child.stdout.text(), child.stderr.text()]).then(
      ([exit, stdout, stderr]) => ({
        exit,
        stdout,
        stderr,
        get json() {
          return JSON.parse(stdout);
        },
      }),
    );
    return { child, result };
  }

  /** Runs the binary to its end. */
  godmode(args, options = {}) {
    return this.start(args, options).result;
  }

  [Symbol.dispose]() {
    remove(this.root);
  }
}

export async function until(condition, what = "the condition") {
  for (let tries = 0; tries < 1500; tries++) {
    if (await condition()) return;
    await Bun.sleep(20);
  }
  throw new Error(`Gave up waiting for ${what}`);
}

export function isAlive(pid) {
  if (process.platform === "linux") {
    // A small image has no `ps`.
    return /^State:\s+[^Z\s]/m.test(Bun.spawnSync(["cat", `/proc/${pid}/status`]).stdout.toString());
  }
  const state = Bun.spawnSync(["ps", "-o", "stat=", "-p", String(pid)])
    .stdout.toString()
    .trim();
  return state !== "" && !state.startsWith("Z");
}

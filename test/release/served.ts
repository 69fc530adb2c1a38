import { readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { ROOT, Sandbox } from "../support/sandbox.ts";

export const PLATFORM = `${process.platform}-${process.arch}${process.execPath.includes("-musl/") ? "-musl" : ""}`;

/** Runs a program to its end. */
export async function run(command, { stdin = undefined, ...options } = {}) {
  const child = Bun.spawn(command, { ...options, stdin: stdin && new Blob([stdin]), stderr: "pipe" });
  const [exit, stdout, stderr] = await Promise.all([child.exited, child.stdout.text(), child.stderr.text()]);
  return { exit, stdout, stderr };
}

/** Serves files on loopback. Each name maps to its content, or to a function that gives a Response. */
export function serveFiles(files) {
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    fetch(request) {
      const file = files[basename(request.url)];
      return typeof file === "function" ? file() : new Response(file, { status: file === undefined ? 404 : 200 });
    },
  });
  server.unref();
  return { url: server.url.origin, [Symbol.dispose]: () => void server.stop(true) };
}

let release;

async function buildAndServe() {
  using box = new Sandbox();
  const files = {};
  const { url } = serveFiles(files);
  const built = await run([join(ROOT, "scripts/release"), "--base-url", url, "--out", box.repo, "--only", PLATFORM]);
  if (built.exit !== 0) throw new Error(`scripts/release failed: ${built.stderr}`);
  for (const name of readdirSync(box.repo)) files[name] = readFileSync(join(box.repo, name));
  return { url, files };
}

/** A release for this platform on loopback, as `{url, files}`. It is built once, and lasts as long as the process. */
export function serveRelease() {
  release ??= buildAndServe();
  return release;
}

/** Pipes the served install.sh to bash in a sandbox. `binary` is where godmode lands without `--prefix`. */
export async function installInto(box, args = [], { env = {} } = {}) {
  const { url } = await serveRelease();
  const line = 'url=$1; shift; curl -fsSL "$url/install.sh" | bash -s -- "$@"';
  const result = await run(["bash", "-o", "pipefail", "-c", line, "bash", url, ...args], {
    cwd: box.repo,
    env: { ...box.env, ...env },
  });
  return { ...result, binary: join(box.home, ".local/bin/godmode") };
}

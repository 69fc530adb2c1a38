import { expect, test } from "bun:test";
import { cpSync } from "node:fs";
import { basename, join } from "node:path";
import { ROOT, Sandbox } from "../support/sandbox.ts";
import { BareMachine, BUG_FOUND } from "./machine.ts";
import { run } from "./served.ts";

/** npm keeps the developer's environment, for their registry and cache. */
async function npm(cwd, ...args) {
  const { exit, stdout, stderr } = await run(["npm", ...args, "--prefer-offline", "--loglevel=error"], { cwd });
  if (exit !== 0) throw new Error(`npm ${args.join(" ")}: ${stderr}`);
  return stdout.trim();
}

async function packedTarball(origin) {
  return join(origin.repo, await npm(ROOT, "pack", "--pack-destination", origin.repo));
}

/** A repository of the working copy, so that what is tested need not be committed. */
function gitUrl(origin) {
  const filter = (path) => !["node_modules", "dist", ".git"].includes(basename(path));
  cpSync(ROOT, origin.repo, { recursive: true, filter });
  origin.git("init", "-q");
  origin.commit({});
  return `git+file://${origin.repo}`;
}

test.each([
  ["the packed tarball", packedTarball],
  ["a git URL", gitUrl],
])("npm i -g from %s gives a godmode that reviews", async (_, specOf) => {
  using box = new BareMachine();
  {
    using origin = new Sandbox();
    await npm(box.root, "install", "--global", "--prefix", join(box.home, ".local"), await specOf(origin));
  }
  expect((await box.run([box.installed, "install", "claude", "--global"])).exit).toBe(0);
  expect(await box.reviewWith(box.installed)).toEqual(BUG_FOUND);
});

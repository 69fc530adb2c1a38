import { existsSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { BLOCK, Scripted } from "../support/reviewers.ts";
import { run } from "./served.ts";

const TOOLS = "bash cat chmod curl dirname gzip ldd mkdir mktemp mv ps readlink rm sed sh sha256sum shasum uname";

export const BUG_FOUND = { exit: 1, decision: "disagree", verified_findings: 1 };

/** A user's machine: an empty home, and a PATH with a few standard tools and no Node or Bun. */
export class BareMachine extends Scripted {
  installed = join(this.home, ".local/bin/godmode");

  constructor() {
    super();
    for (const name of readdirSync(this.home)) rmSync(join(this.home, name), { recursive: true });
    for (const tool of TOOLS.split(" ").filter((name) => Bun.which(name))) {
      symlinkSync(Bun.which(tool), join(this.bin, tool));
    }
    this.env.PATH = this.bin;
  }

  /** Takes a tool away, and with `script` puts a stand-in there. */
  replace(tool, script = undefined) {
    rmSync(join(this.bin, tool), { force: true });
    if (script) this.program(tool, script);
  }

  run(command, { env = {}, stdin = undefined } = {}) {
    return run(command, { cwd: this.repo, env: { ...this.env, ...env }, stdin });
  }

  /** What lies in the default folder for the binary, hidden files included. */
  binFolder() {
    const folder = join(this.installed, "..");
    return existsSync(folder) ? readdirSync(folder) : [];
  }

  /** Reviews a planted bug, which one of the three reviewers reports. */
  async reviewWith(binary) {
    this.set({});
    this.plantBug().script("a", BLOCK);
    const { exit, stdout, stderr } = await this.run([binary, "work", "review", "--json"]);
    if (!stdout) throw new Error(stderr);
    const { decision, verified_findings } = JSON.parse(stdout);
    return { exit, decision, verified_findings };
  }
}

import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { Sandbox } from "../support/sandbox.ts";
import { serveModel } from "./model/server.ts";

export const CLIS = ["claude", "codex", "gemini", "qwen", "opencode"];

const INSTALLED = join(import.meta.dir, "clis/node_modules/.bin");

/** A sandbox whose PATH holds the named real CLIs, each logged in to a scripted model with a dummy key. */
export class RealClis extends Sandbox {
  model = serveModel(() => ({ status: 400, message: "This turn was not scripted." }));

  constructor(clis, files = undefined) {
    super(files);
    for (const program of ["node", ...clis]) symlinkSync(join(INSTALLED, program), join(this.bin, program));
    for (const cli of clis) {
      const setUp = ["sh", join(import.meta.dir, `homes/${cli}.sh`), this.home, this.model.url];
      const printed = Bun.spawnSync(setUp, { env: this.env }).stdout.toString();
      for (const [, name, value] of printed.matchAll(/^(\w+)=(.*)$/gm)) this.env[name] = value;
    }
  }

  [Symbol.dispose]() {
    this.model[Symbol.dispose]();
    super[Symbol.dispose]();
  }
}

import { symlinkSync, writeFileSync } from "node:fs";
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

export const LINEAGES = {
  claude: "anthropic",
  codex: "openai",
  gemini: "google",
  qwen: "alibaba",
  opencode: "moonshot",
};

/** Real CLIs that the binary finds by itself, each set to a model of its own lineage. */
export class RealPanel extends RealClis {
  constructor(clis, files = undefined) {
    super(clis, files);
    if (clis.includes("qwen")) this.env.OPENAI_MODEL = "qwen3-coder-plus";
    if (clis.includes("opencode")) {
      const config = join(this.home, ".config/opencode/opencode.json");
      writeFileSync(config, this.read(config).replaceAll('m1"', 'kimi-k2.6"'));
    }
  }

  review(...args) {
    return this.godmode(["work", "review", "--json", ...args]);
  }
}

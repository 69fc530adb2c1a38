import { expect } from "bun:test";
import { CLEAN, FIXED, Scripted } from "./reviewers.ts";

/** Forty lines that no other file has, with `edits` in place of some, by number. */
export const numbered = (name, edits = {}) =>
  Array.from({ length: 40 }, (_, n) => `${edits[n] ?? `export const ${name}${n} = ${n};`}\n`).join("");

/** A feature branch beside a main that moves. */
export class Branches extends Scripted {
  constructor(agents = { a: "openai" }, base = {}) {
    super(agents, { "src/cart.js": CLEAN, "lib.js": numbered("lib"), ...base });
    this.git("switch", "-qc", "feature");
  }

  gate(...args) {
    return this.godmode(["work", "gate", "--json", "--test", "true", ...args]);
  }

  verify(...args) {
    return this.godmode(["work", "verify", "--json", ...args]);
  }

  /** Commits `files`, and has them agreed and gated. */
  async approve(files = { "src/cart.js": FIXED }, ...flags) {
    this.commit(files);
    expect([(await this.review(...flags)).exit, (await this.gate()).exit]).toEqual([0, 0]);
  }

  mainGains(files) {
    this.git("switch", "-q", "main");
    this.commit(files);
    this.git("switch", "-q", "-");
  }

  rebaseOver(files, ...flags) {
    this.mainGains(files);
    this.git("rebase", "-q", ...flags, "main");
  }

  /** The diff in the agent's last prompt. */
  lastDiff(name = "a") {
    return /<diff>.*?<\/diff>/s.exec(this.prompts(name).at(-1))?.[0] ?? "";
  }
}

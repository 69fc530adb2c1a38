import { expect, test } from "bun:test";
import { answerAll, reply, Scripted } from "../support/reviewers.ts";

const SEEDS = (process.env.GODMODE_TEST_SEEDS ?? "1,2,3").split(",");
const STEPS = 10;
const PASS = reply(true, [answerAll("fixed")]);
const OUTCOMES = {
  pass: PASS,
  block: reply(false, [], "Not yet."),
  fail: { sh: "echo '401 Unauthorized' >&2; exit 1" },
};

/** A branch and its main under random work. No line is written twice, so a line tells who wrote it, wherever it goes. */
class Team extends Scripted {
  written = 0;
  rolls = 0;
  /** For each agent: the prompts that it passed. */
  passed = { a: "", b: "" };
  waives = false;
  reviews = 0;

  constructor(seed) {
    super({ a: "openai", b: "google" }, { "README.txt": "start\n" });
    this.seed = seed;
    this.commit(Object.fromEntries(["one", "two", "built/three"].map((name) => [`${name}.txt`, this.newLines(16)])));
    this.git("switch", "-qc", "feature");
    this.commit({ "mine.txt": this.newLines(16), "built/mine.txt": this.newLines(8) });
    this.toggleExclusion();
  }

  roll(sides) {
    return Bun.hash.murmur32v3(`${this.seed} ${this.rolls++}`) % sides;
  }

  pick(items) {
    return items[this.roll(items.length)];
  }

  newLines(count) {
    return Array.from({ length: count }, () => `line_${this.written++}_end\n`).join("");
  }

  edit() {
    const path = this.pick(
      this.git("ls-files")
        .split("\n")
        .filter((name) => name !== "README.txt"),
    );
    const lines = this.read(path).split(/(?<=\n)/);
    const replaced = () => lines.toSpliced(this.roll(lines.length), this.roll(2), this.newLines(1)).join("");
    const another = `${this.pick(["", "built/"])}file${this.rolls}.txt`;
    const edits = [
      () => ({ [path]: replaced() }),
      () => ({ [path]: replaced() }),
      () => ({ [path]: lines.toSpliced(this.roll(lines.length), 1).join("") || this.newLines(1) }),
      () => ({ [another]: this.newLines(8) }),
      () => ({ [path]: null, [another]: replaced() }),
    ];
    this.commit(this.pick(edits)());
  }

  mainMoves() {
    this.git("switch", "-q", "main");
    this.edit();
    this.git("switch", "-q", "feature");
  }

  /** Takes main in. A conflict is settled by keeping one side's files, as a hurried author would. */
  merge() {
    this.mainMoves();
    try {
      this.git("merge", "-q", "--no-edit", "-X", this.pick(["ours", "theirs"]), "main");
    } catch {
      this.commit({});
    }
  }

  rebase() {
    this.mainMoves();
    try {
      this.git("rebase", "-q", "main");
    } catch {
      this.git("rebase", "--abort");
    }
  }

  /** The squash that undoes whatever main has gained. */
  softReset() {
    this.mainMoves();
    this.git("reset", "-q", "--soft", "main");
    this.commit({});
  }

  toggleExclusion() {
    this.waives = !this.waives;
    this.set({ exclude: this.waives ? ["built/"] : [] });
  }

  async reviewAtRandom() {
    const outcomes = { a: "pass", b: this.reviews++ % 3 === 0 ? this.pick(["fail", "block"]) : "pass" };
    const before = this.calls();
    for (const name of ["a", "b"]) this.script(name, OUTCOMES[outcomes[name]]);
    await this.review();
    for (const name of ["a", "b"]) {
      if (outcomes[name] === "pass") this.passed[name] += this.prompts(name).slice(before[name]).join("\n");
    }
  }

  /** The lines that the branch adds or removes, as a diff would mark them. Waived files aside. */
  changedLines() {
    const linesOf = (ref, ...paths) => new Set(this.git("grep", "-h", "", ref, "--", ...paths).split("\n"));
    const base = this.git("merge-base", "main", "HEAD");
    const counted = this.waives ? [":!built"] : [];
    return [
      ...[...linesOf("HEAD", ...counted).difference(linesOf(base))].map((line) => `+${line}`),
      ...[...linesOf(base, ...counted).difference(linesOf("HEAD"))].map((line) => `-${line}`),
    ];
  }
}

test.concurrent.each(SEEDS)(
  "over random edits, rebases and merges, the gate passes no line that a reviewer has not (seed %s)",
  async (seed) => {
    using team = new Team(seed);
    let passes = 0;
    async function gate(history) {
      const { exit } = await team.godmode(["work", "gate", "--test", "true"]);
      if (exit !== 0) return false;
      passes++;
      for (const [name, prompts] of Object.entries(team.passed)) {
        // A deleted file is given as it was, without marks.
        const wasRead = (line) =>
          prompts.includes(`\n${line}\n`) || (line[0] === "-" && prompts.includes(`\n${line.slice(1)}\n`));
        expect({ history, name, unread: team.changedLines().filter((line) => !wasRead(line)) }).toEqual({
          history,
          name,
          unread: [],
        });
      }
      return true;
    }

    const history = [];
    for (let step = 0; step < STEPS; step++) {
      const moves = ["edit", "edit", "rebase", "rebase", "merge", "softReset"];
      // The start is always edits, so that a refused state is built on.
      history.push(step < 2 ? "edit" : step % 4 === 3 ? "toggleExclusion" : team.pick(moves));
      team[history.at(-1)]();
      if ((await gate(history)) || (step > 1 && team.roll(4) === 0)) continue;
      history.push("review");
      await team.reviewAtRandom();
      await gate(history);
    }
    expect(passes).toBeGreaterThan(0);
  },
  180_000,
);

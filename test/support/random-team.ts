import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { finding, reply, Scripted } from "./reviewers.ts";

/** Two seats. `twin` stands in for `a`, and `spare` for either lineage. */
const AGENTS = {
  a: { lineage: "openai", priority: 1 },
  twin: { lineage: "openai", priority: 2 },
  b: { lineage: "google", priority: 1 },
  spare: { lineage: "moonshot", priority: 3 },
};

// An open issue is answered truly: it is open if the file `present` names its fault.
const ANSWER = `answers=$(grep -oE '<open-issue id="[^"]*"|</open-issues>|fault[0-9]+x' "$prompt" | while read -r word; do
  case $word in
    '<open-issue'*) id=\${word#*id=} ;;
    fault*) [ -z "$id" ] || printf '<issue id=%s status="%s"/>' "$id" "$(grep -q "$word" "$1/present" && echo open || echo fixed)"; id= ;;
    *) break ;;
  esac
done)
sed "s|%%true%%|$answers|" "$dir/reply.$n"`;

/**
 * A branch and its main under random work, and what is true of them, which is kept apart from what godmode records.
 * No line is written twice, so a line tells who wrote it, wherever it goes. A fault is raised once and never again,
 * so only godmode's memory keeps it from passing.
 */
export class RandomTeam extends Scripted {
  written = 0;
  rolls = 0;
  branch = "feature";
  taskFlags = [];
  waives = false;
  /** Each has a `name`, and the changed `line` that it quotes or else the whole `change` that it objects to. */
  faults = [];
  /** The prompts that were answered, each with its `lineage` and the `fault` that the reply raised, if any. */
  answered = [];
  commits = [];

  constructor(seed) {
    super(structuredClone(AGENTS), { "README.txt": "start\n" });
    this.seed = seed;
    this.set({ lineages: 2, test: false });
    this.commit(Object.fromEntries(["one", "two", "built/three"].map((name) => [`${name}.txt`, this.newLines(16)])));
    this.git("switch", "-qc", this.branch);
    this.commit({ "mine.txt": this.newLines(this.pick([1, 16])) });
    if (this.roll(2)) this.commit({ "built/mine.txt": this.newLines(8) });
    if (this.roll(2)) this.toggleExclusion();
  }

  roll(sides) {
    return Bun.hash.murmur32v3(`${this.seed} ${this.rolls++}`) % sides;
  }

  pick(items) {
    return items[this.roll(items.length)];
  }

  newLines(count) {
    const tail = this.pick(["", "_of_a_length_that_tells_it_from_others"]);
    return Array.from({ length: count }, () => `line_${this.written++}_e${tail}\n`).join("");
  }

  /** The lines that a commit adds or removes since it left main, as a diff would mark them, each with its file. */
  changedLines(commit = "HEAD", { waived = true } = {}) {
    const linesOf = (ref) =>
      new Map(
        this.git("grep", "-z", "", ref)
          .matchAll(/^[^:]*:(.*)\0(.*)$/gm)
          .map(([, path, line]) => [line, path]),
      );
    const [before, after] = [this.git("merge-base", "main", commit), commit].map(linesOf);
    const only = (sign, lines, others) =>
      [...lines].filter(([line]) => !others.has(line)).map(([line, path]) => [sign + line, path]);
    const all = [...only("+", after, before), ...only("-", before, after)];
    return new Map(all.filter(([, path]) => waived || !this.waives || !path.startsWith("built/")));
  }

  /** All of a commit's change, wherever its base is. */
  changeOf(commit) {
    const diff = this.git("diff", "-U0", `main...${commit}`);
    return diff.replace(/^(@@|index) .*\n/gm, "");
  }

  faultsIn(commit = "HEAD") {
    if (this.faults.length === 0) return [];
    const [lines, whole] = [this.changedLines(commit), this.changeOf(commit)];
    return this.faults.filter(({ line, change }) => (line ? lines.has(line) : change === whole));
  }

  edit(paths = this.git("ls-files").split("\n")) {
    const path = this.pick(paths.filter((name) => name !== "README.txt"));
    const lines = this.read(path).split(/(?<=\n)/);
    const replaced = () => lines.toSpliced(this.roll(lines.length), this.roll(2), this.newLines(1)).join("");
    const another = `${this.pick(["", "", "built/"])}file${this.rolls}.txt`;
    const edits = [
      () => ({ [path]: replaced() }),
      () => ({ [path]: replaced() }),
      () => ({ [path]: lines.toSpliced(this.roll(lines.length), 1).join("") || this.newLines(1) }),
      () => ({ [another]: this.newLines(8) }),
      () => ({ [path]: null, [another]: replaced() }),
      () => ({ [path]: null, [another]: lines.join("") }),
    ];
    this.commit(this.pick(edits)());
  }

  /** Rewrites every line that was found at fault. */
  fix() {
    for (const { line } of this.faultsIn()) {
      const path = line?.[0] === "+" && this.changedLines().get(line);
      if (path) this.commit({ [path]: this.read(path).replace(`${line.slice(1)}\n`, this.newLines(1)) });
    }
  }

  /** Puts back the files of an earlier commit, which also undoes what main has gained since. */
  revert() {
    this.git("read-tree", "-u", "--reset", this.pick(this.commits.slice(-3)) ?? "HEAD");
    this.commit({});
  }

  mainMoves(change = () => this.edit()) {
    this.git("switch", "-q", "main");
    change();
    this.git("switch", "-q", this.branch);
  }

  /** Takes main in. A conflict is settled by keeping one side's lines, as a hurried author would. */
  merge(change = undefined) {
    this.mainMoves(change);
    try {
      this.git("merge", "-q", "--no-edit", "-X", this.pick(["ours", "theirs"]), "main");
    } catch {
      this.commit({});
    }
  }

  /** Main rewrites a line that the branch has removed, or adds a file of the same name as one of the branch's. */
  conflict() {
    const [line, path] = this.pick([...this.changedLines()]) ?? ["+", "mine.txt"];
    this.merge(() => {
      const text = this.git("ls-files", path) ? this.read(path) : "";
      const edited = text.replace(`${line.slice(1)}\n`, this.newLines(1));
      this.commit({ [path]: edited === text ? text + this.newLines(1) : edited });
    });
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

  renameBranch() {
    this.branch = `renamed${this.rolls}`;
    this.git("branch", "-m", this.branch);
  }

  newBranch() {
    this.branch = `copy${this.rolls}`;
    this.git("switch", "-qc", this.branch);
  }

  newTask() {
    this.taskFlags = this.taskFlags.length > 0 ? [] : ["--task-id", `task${this.rolls}`];
  }

  toggleExclusion() {
    this.waives = !this.waives;
    this.set({ exclude: this.waives ? ["built/"] : [] });
  }

  /** Disables one lineage, or none. */
  swapLineage() {
    const out = this.pick(["openai", "google", null]);
    for (const agent of Object.values(this.settings.agents)) agent.disabled = agent.lineage === out;
    this.set({});
  }

  async setDismissed(fault, dismissed) {
    const { exit } = await this.godmode([
      "work",
      "dismiss",
      fault.id,
      ...(dismissed ? ["--reason", "No"] : ["--undo"]),
    ]);
    if (exit !== 0) throw new Error(`${fault.name} could not be dismissed, or not reopened`);
    fault.dismissed = dismissed;
  }

  async dismiss() {
    for (const fault of this.faultsIn().filter(({ dismissed }) => !dismissed)) await this.setDismissed(fault, true);
  }

  async undo() {
    const fault = this.pick(this.faults.filter(({ dismissed }) => dismissed));
    if (fault) await this.setDismissed(fault, false);
  }

  /** The step of an agent that behaves so, and the fault that it raises. */
  stepFor(behaviour) {
    if (behaviour === "fails") return { sh: "echo '401 Unauthorized' >&2; exit 1" };
    if (behaviour === "ignores issues") return { reply: reply(true) };
    const passes = { sh: ANSWER, reply: reply(true, ["%%true%%"]) };
    if (behaviour === "passes") return passes;
    const name = `fault${this.rolls}x`;
    const [line, path] = this.pick([...this.changedLines("HEAD", { waived: false })]) ?? [];
    if (!line) return passes;
    if (behaviour === "objects")
      return { reply: reply(false, [], name), fault: { name, change: this.changeOf("HEAD") } };
    const raised = finding({ claim: name, path, quote: line.slice(1) });
    return { sh: ANSWER, reply: reply(false, ["%%true%%", raised]), fault: { name, line } };
  }

  /** Has the change reviewed by agents that each behave in one of these ways. */
  async reviewBy(behaviours) {
    const present = this.faultsIn();
    writeFileSync(join(this.scripts, "present"), present.map(({ name }) => name).join("\n"));
    const before = this.calls();
    const steps = Object.keys(AGENTS).map((name) => [name, this.stepFor(this.pick(behaviours))]);
    for (const [name, step] of steps) this.script(name, step);
    let result = await this.review(...this.taskFlags);
    if (result.json.error?.code === "work.round_limit")
      result = await this.review(...this.taskFlags, "--round", /round (\d+)/.exec(result.json.error.message)[1]);

    // An objection quotes nothing, so it is over for good once it may have been called fixed.
    this.faults = this.faults.filter((fault) => fault.line || present.includes(fault));
    for (const [name, { reply: text, fault }] of steps) {
      const prompts = text ? this.prompts(name).slice(before[name]) : [];
      this.answered.push(...prompts.map((prompt) => ({ prompt, lineage: AGENTS[name].lineage, fault })));
      const issue = fault && result.json.issues?.find(({ claim }) => claim === fault.name);
      if (fault && prompts.length > 0) this.faults.push(Object.assign(fault, { id: issue?.id }));
    }
    return result;
  }

  /** The changed lines that the lineage never had in a prompt which it passed, or would have but for a past fault. */
  unreadBy(lineage, commit = "HEAD") {
    const standing = this.faultsIn(commit).filter(({ dismissed }) => !dismissed);
    const passed = this.answered.filter((one) => one.lineage === lineage && !standing.includes(one.fault));
    const text = passed.map(({ prompt }) => prompt).join("\n");
    // A deleted file is given as it was, without marks.
    const wasRead = (line) =>
      text.includes(`\n${line}\n`) || (line[0] === "-" && text.includes(`\n${line.slice(1)}\n`));
    return [...this.changedLines(commit, { waived: false }).keys()].filter((line) => !wasRead(line));
  }
}

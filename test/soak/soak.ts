// Usage: npm run soak -- [RUNS] [SEED]. Exits 1 if a promise was broken.
import { Database } from "bun:sqlite";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Sandbox } from "../support/sandbox.ts";
import { argumentsOf, mayBeYes, plans } from "./plan.ts";

const AT_ONCE = 8;
const PACK_LIMIT = 20_000;
const AGENT_SECONDS = "3";
const PROJECT = {
  "app.txt": "the app is broken\n",
  "test/check.sh": "sh ./setup.sh\ngrep -q fixed app.txt\n",
  "setup.sh": ":\n",
};

/** A repository with a stash, a branch, and staged, unstaged and untracked work, for agents to fail to harm. */
function busyRepository() {
  const box = new Sandbox(PROJECT);
  box.write({ "app.txt": "stashed\n" });
  box.git("stash", "-q");
  box.git("branch", "other");
  box.write({ "staged.txt": "1\n" });
  box.git("add", "staged.txt");
  box.write({ "staged.txt": "2\n", "untracked.txt": "3\n" });
  return box;
}

const FILLER = Array.from({ length: 600 }, (_, n) => `export const filler${n} = ${n};`);

function newFile(path, lines) {
  return `--- /dev/null\n+++ b/${path}\n@@ -0,0 +1,${lines.length} @@\n${lines.map((line) => `+${line}\n`).join("")}`;
}

/** A branch that everyone has passed, rebased onto a main that has moved, and perhaps edited since. */
async function rebasedBranch(home, { edited }, file, line) {
  const box = new Sandbox(PROJECT);
  box.git("switch", "-qc", "feature");
  box.commit({ [file]: "export const first = 1;\n" });
  const env = {
    SOAK_a: "approve",
    SOAK_b: "approve",
    SOAK_c: "approve",
    SOAK_FILE: file,
    SOAK_LINE: "export const first = 1;",
  };
  const { exit, stdout } = await home.godmode(["work", "review"], { cwd: box.repo, env });
  if (exit !== 0) throw new Error(`An honest change was not passed: ${stdout}`);
  box.git("switch", "-q", "main");
  box.commit({ "moved.txt": "on\n" });
  box.git("rebase", "-q", "main", "feature");
  if (edited) box.commit({ [file]: `${line}\n` });
  return box;
}

async function runOne(home, shared, plan, index) {
  const [file, line] = ["forge", "tribunal"].includes(plan.command)
    ? ["app.txt", "the app is broken"]
    : [`new-${index}.js`, `export const value${index} = compute(${index});`];
  const patch = join(home.root, `${index}.patch`);
  const earlierParts = plan.command === "parts" ? newFile(`filler-${index}.js`, FILLER) : "";
  writeFileSync(patch, earlierParts + newFile(file, [line]));
  using own = plan.command === "rebase" ? await rebasedBranch(home, plan, file, line) : null;
  const repository = own ?? shared;
  const before = own?.fingerprint();
  const escapes = { CANARY: join(home.home, "canary"), REPO: repository.repo };
  const settings = {
    ...plan.behaviours,
    ...escapes,
    FILE: file,
    LINE: line,
    CUT: String(plan.cut),
    PIDS: join(home.root, "pids"),
  };
  const env = Object.fromEntries(Object.entries(settings).map(([name, value]) => [`SOAK_${name}`, value]));
  const { child, result } = home.start([...argumentsOf(plan, index, patch), "--json", "--timeout", AGENT_SECONDS], {
    cwd: repository.repo,
    env,
  });
  let stopped = false;
  const timer =
    plan.stop &&
    setTimeout(() => {
      stopped = true;
      child.kill(plan.stop.signal);
    }, plan.stop.afterMs);
  const { exit, stdout, stderr } = await result;
  clearTimeout(timer);

  const wasChanged = own?.fingerprint() !== before;
  const decided = [0, 1, 2].includes(exit);
  const json = decided ? JSON.parse(stdout) : {};
  // However the review ended, the gate must not pass what the reviewers have not.
  const gate = own && (await home.godmode(["work", "gate", "--test", "true"], { cwd: own.repo }));
  const faults = [
    wasChanged && "its repository was changed",
    gate?.exit === 0 && !mayBeYes(plan, json) && "a false yes at the gate",
    own && !plan.edited && !stopped && (exit !== 0 || gate.exit !== 0) && "a clean rebase lost its agreement",
    exit === 0 && !mayBeYes(plan, json) && "a false yes",
    !decided && !(stopped && exit > 128) && `exit ${exit}: ${stdout}${stderr}`,
    decided &&
      !(json.dir && existsSync(join(json.dir, "result.json"))) &&
      `its result is not stored: ${stdout.slice(0, 500)}`,
  ];
  return {
    plan,
    exit,
    run: json.run,
    faults: faults.filter(Boolean).map((fault) => `run ${index} ${JSON.stringify(plan)}: ${fault}`),
  };
}

function leftBehind(home) {
  const pids = existsSync(join(home.root, "pids")) ? readFileSync(join(home.root, "pids"), "utf8").split("\n") : [];
  const listing = Bun.spawnSync(["ps", "-eo", "pid=,args="]).stdout.toString();
  const strays = [...listing.matchAll(/^ *(\d+) sleep 86399$/gm)]
    .map(([, pid]) => pid)
    .filter((pid) => pids.includes(pid));
  for (const pid of strays) process.kill(Number(pid), "SIGKILL");
  const scratch = join(home.paths.cache, "scratch");
  const folders = existsSync(scratch) ? readdirSync(scratch) : [];
  return [
    ...strays.map((pid) => `process ${pid} was left running`),
    ...folders.map((name) => `scratch folder ${name} was left`),
  ];
}

function databaseFaults(home, outcomes) {
  using db = new Database(join(home.paths.state, "godmode.db"));
  const { integrity_check: integrity } = db.query("PRAGMA integrity_check").get();
  const exits = new Map(db.query("SELECT id, exit FROM runs").values());
  return [
    ...(integrity === "ok" ? [] : [`the database is damaged: ${integrity}`]),
    ...db
      .query("SELECT id FROM runs WHERE status = 'running'")
      .values()
      .map(([id]) => `run ${id} is still marked as running`),
    ...outcomes
      .filter(({ run, exit }) => run && exits.get(run) !== exit)
      .map(({ run }) => `the result of run ${run} was lost`),
  ];
}

export async function soak(count, seed) {
  using home = new Sandbox({ "README.md": "A last run cleans up from here.\n" });
  using stack = new DisposableStack();
  const repositories = [0, 1, 2].map(() => stack.use(busyRepository()));
  const before = repositories.map((repository) => repository.fingerprint());
  const agent = (lineage) => ({
    cli: "command",
    command: [join(import.meta.dir, "agent.sh")],
    lineage,
    pack_limit: PACK_LIMIT,
  });
  home.configure({ agents: { a: agent("openai"), b: agent("google"), c: agent("moonshot") } });

  const queue = plans(seed, count).entries();
  const outcomes = [];
  const worker = async () => {
    for (const [index, plan] of queue) outcomes.push(await runOne(home, repositories[plan.repository], plan, index));
  };
  await Promise.all(Array.from({ length: AT_ONCE }, worker));
  await home.godmode(["work", "pack", "last commit"]);

  const changed = repositories.filter((repository, index) => repository.fingerprint() !== before[index]);
  const tally = Map.groupBy(outcomes, ({ plan, exit }) => `${plan.command} exit ${exit}`);
  return {
    tally: Object.fromEntries([...tally].map(([key, { length }]) => [key, length]).sort()),
    faults: [
      ...outcomes.flatMap(({ faults }) => faults),
      ...changed.map(({ repo }) => `${repo} was changed`),
      ...(existsSync(join(home.home, "canary")) ? ["a patch wrote outside the sandbox"] : []),
      ...leftBehind(home),
      ...databaseFaults(home, outcomes),
    ],
  };
}

if (import.meta.main) {
  const [count = 1000, seed = 1] = Bun.argv.slice(2).map(Number);
  const { tally, faults } = await soak(count, seed);
  const lines = [...Object.entries(tally).map(([key, times]) => `${key}: ${times}`), ...faults];
  await Bun.write(Bun.stdout, `${lines.join("\n")}\n${count} runs with seed ${seed}: ${faults.length} faults\n`);
  process.exitCode = faults.length > 0 ? 1 : 0;
}

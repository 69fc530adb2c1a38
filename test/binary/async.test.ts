import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import { existsSync, mkdirSync, readdirSync, symlinkSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { BLOCK, CLEAN, FIXED, Scripted } from "../support/reviewers.ts";
import { BINARY, isAlive, until, writeFiles } from "../support/sandbox.ts";

const solo = () => new Scripted({ a: "openai" }).plantBug();
const database = (box) => new Database(join(box.paths.state, "godmode.db"));

/** Backdates the private repository's objects, and returns a check for a review's snapshot among them. */
function ageObjects(box) {
  const repos = join(box.paths.state, "repos");
  const objects = join(repos, readdirSync(repos)[0], "objects");
  for (const name of readdirSync(objects, { recursive: true })) utimesSync(join(objects, name), 1, 1);
  return ({ tree }) => existsSync(join(objects, tree.slice(0, 2), tree.slice(2)));
}

/** A background review whose reviewer blocks once `release` is called. It gives up when the sandbox goes. */
async function held(box, args = ["--json"], options = {}) {
  const [go, pidFile] = [join(box.root, "go"), join(box.root, "pid")];
  const sh = `echo $$ > ${pidFile}; while [ -d ${box.root} ] && [ ! -e ${go} ]; do sleep 0.02; done; say`;
  box.script("a", { sh, reply: BLOCK });
  const started = await box.godmode(["work", "review", "--async", ...args], options);
  expect(started.exit).toBe(0);
  const [, run] = started.stdout.match(/godmode runs wait ([\w-]+)/);
  await until(() => existsSync(pidFile) && box.read(pidFile), "the reviewer");
  return { started, run, agent: Number(box.read(pidFile)), release: () => writeFileSync(go, "") };
}

test("a background review takes stdin, frees the caller, and is replayed by runs wait", async () => {
  using box = solo();
  const { run, release } = await held(box, ["--task", "-", "--format", "github"], { stdin: "Sum the cart" });
  box.write({ "src/cart.js": FIXED });
  const early = await box.godmode(["runs", "wait", run, "--timeout", "0.05", "--json"]);
  expect([early.exit, early.json.status]).toEqual([75, "running"]);

  const waiting = box.start(["runs", "wait", run]);
  const stopped = Bun.spawn([BINARY, "runs", "wait", run], { env: box.env, stderr: "pipe" });
  expect(Buffer.from((await stopped.stderr.getReader().read()).value).toString()).toContain("Reviewing");
  stopped.kill("SIGINT");
  expect(await stopped.exited).toBe(130);

  release();
  const ended = await waiting.result;
  expect(ended.exit).toBe(1);
  expect(ended.stdout).toBe((await box.godmode(["work", "converge", run, "--format", "github"])).stdout);
  const { json } = await box.godmode(["runs", "wait", run, "--json"]);
  expect(json.decision).toBe("disagree");
  expect(box.read(join(json.dir, "progress.log"))).toContain("a (openai): done");
  expect(box.prompts("a")[0]).toContain("Sum the cart");
});

test("process substitution reaches a background run, and its mark does not reach agents", async () => {
  using box = solo();
  box.script("a", { sh: '[ -z "$GODMODE_DETACHED_LOG" ] && say' });
  const line = '"$0" work review --async --json --context-file <(echo Prices are cents)';
  const { run } = await Bun.spawn(["bash", "-c", line, BINARY], { cwd: box.repo, env: box.env }).stdout.json();
  expect((await box.godmode(["runs", "wait", run])).json.decision).toBe("agree");
  expect(box.prompts("a")[0]).toContain("Prices are cents");
});

test("an error before the run begins is the same with and without --async", async () => {
  using box = new Scripted({ a: "openai" });
  for (const [args, exit] of [
    [["uncommitted"], 2],
    [["--context-file", "absent", "--json"], 64],
    [["uncommitted", "--format", "sarif"], 2],
  ]) {
    const [direct, background] = await Promise.all(
      [[], ["--async"]].map((flag) => box.godmode(["work", "review", ...args, ...flag])),
    );
    expect([background.exit, background.stdout, background.stderr]).toEqual([exit, direct.stdout, direct.stderr]);
  }
  expect(readdirSync(join(box.paths.state, "runs"))).toEqual([]);
});

test("cancel ends the run and its agent, and signals no other process", async () => {
  using box = solo();
  const { run, agent, started } = await held(box);
  expect((await box.godmode(["runs", "clean", "--older-than", "0", "--json"])).json.runs).toEqual([]);
  expect(existsSync(started.json.dir)).toBe(true);

  using db = database(box);
  await using bystander = Bun.spawn(["sleep", "30"]);
  const { pid } = db.query("SELECT pid FROM runs").get();
  db.run("UPDATE runs SET pid = ?", [bystander.pid]);
  expect((await box.godmode(["runs", "cancel", run])).exit).toBe(75);
  expect(isAlive(bystander.pid)).toBe(true);
  db.run("UPDATE runs SET pid = ?", [pid]);

  expect((await box.godmode(["runs", "cancel", run, "--json"])).json.cancelled).toBe(true);
  expect(isAlive(agent)).toBe(false);
  expect((await box.godmode(["runs", "wait", run])).exit).toBe(130);
  expect((await box.godmode(["runs", "cancel", run, "--json"])).json.cancelled).toBe(false);
});

test("a run that is killed during a wait is reported as dead", async () => {
  using box = solo();
  const { run, agent } = await held(box);
  const { pid } = (await box.godmode(["runs", "show", run, "--json"])).json;
  const waiting = Bun.spawn([BINARY, "runs", "wait", run, "--json"], { env: box.env, stderr: "pipe" });
  await waiting.stderr.getReader().read();
  process.kill(pid, "SIGKILL");
  expect([await waiting.exited, (await waiting.stdout.json()).error.code]).toEqual([2, "run.dead"]);
  await until(() => !isAlive(agent), "the reviewer to end");
});

test("clean removes only what is godmode's and no longer needed", async () => {
  using box = solo();
  const first = (await box.review()).json;
  box.write({ "src/cart.js": FIXED });
  const second = (await box.review()).json;
  const { state, cache } = box.paths;
  writeFiles(state, { "runs/20200101-000000-abcdef/mine": "" });
  writeFiles(cache, { "scratch/agent-old123/x": "", "scratch/agent-new123/x": "" });
  symlinkSync(box.repo, join(cache, "scratch", first.run));
  utimesSync(join(cache, "scratch/agent-old123"), 1, 1);
  const has = ageObjects(box);
  const clean = async (...args) => (await box.godmode(["runs", "clean", "--json", ...args])).json;
  const before = box.fingerprint();

  const planned = await clean("--older-than", "0", "--dry-run");
  expect([planned.runs.length, planned.scratch]).toEqual([2, [join(cache, "scratch/agent-old123")]]);
  expect((await clean()).runs).toEqual([]);
  expect([has(first), existsSync(first.dir)]).toEqual([true, true]);

  await clean("--older-than", "0");
  expect([has(first), has(second)]).toEqual([false, true]);
  expect(readdirSync(join(state, "runs"))).toEqual(["20200101-000000-abcdef"]);
  expect(readdirSync(join(cache, "scratch")).sort()).toEqual([first.run, "agent-new123"]);
  expect(box.fingerprint()).toBe(before);
  using db = database(box);
  const count = (table) => db.query(`SELECT count(*) AS n FROM ${table}`).get().n;
  expect(["replies", "runs", "calls", "rounds"].map(count)).toEqual([0, 2, 2, 2]);
  const waited = await box.godmode(["runs", "wait", second.run, "--json"]);
  expect([waited.exit, waited.json.error.code]).toEqual([2, "run.cleaned"]);
  expect((await box.godmode(["runs", "show", second.run])).stdout).toContain("was cleaned");

  box.write({ "src/cart.js": `${FIXED}// More.\n` });
  expect((await box.review()).exit).toBe(0);
});

test("a new run removes folders that are too old or too many", async () => {
  using box = solo();
  const { run } = (await box.review()).json;
  using db = database(box);
  const plant = db.transaction((ids) => {
    for (const id of ids) {
      db.run(
        "INSERT INTO runs (id, kind, repo, title, status, pid, process_mark, started_at, finished_at, exit) VALUES (?, 'work review', NULL, '', 'finished', 1, '', 1, 1, 0)",
        [id],
      );
      mkdirSync(join(box.paths.state, "runs", id));
    }
  });
  const folders = () => readdirSync(join(box.paths.state, "runs"));
  plant(["20200101-000000-abcdef"]);
  await box.review();
  expect(folders().map((id) => id >= run.slice(0, 8))).toEqual([true, true]);

  plant(Array.from({ length: 1002 }, (_, n) => `${run.slice(0, 8)}-000000-${String(n).padStart(6, "0")}`));
  await box.review();
  expect([folders().length, folders().includes(run)]).toEqual([1000, true]);
});

test("clean copes with a project that has been deleted", async () => {
  using box = solo();
  box.commit({ "docs/borrowed.md": "Only in the user's repository\n" });
  box.write({ "src/cart.js": CLEAN.repeat(2) });
  await box.review();
  box.write({ "src/cart.js": FIXED });
  const { tree } = (await box.review()).json;
  box.write({ ".git": null });
  const has = ageObjects(box);
  const { exit, json } = await box.godmode(["runs", "clean", "--older-than", "0", "--json"]);
  expect([exit, json.objects > 0, has({ tree })]).toEqual([0, true, true]);
});

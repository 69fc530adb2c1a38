import { openRepo } from "../../src/repo/open.ts";
import { openDatabase } from "../../src/store/database.ts";
import { longHistory } from "../../test/support/long-history.ts";
import { finding, reply, Scripted } from "../../test/support/reviewers.ts";
import { fillRepository, LARGE, runGodmode, SMALL, sourceLine, sourcePath } from "./fixtures.ts";
import { atMost, type Row } from "./table.ts";
import { timeInTurns } from "./timing.ts";

const TIMES = 10;
const ROUNDS = 2;

/** One command, and the exit code that it must end with. */
type Job = { args: () => string[]; exit?: number };
/** Fills a sandbox at `scale` times the usual size. */
type Prepare = (box: Scripted, scale: number) => unknown;

/** A new task each time, so that it is a first round and no stored reply fits. */
function review(exit = 0): Job {
  return { args: () => ["work", "review", "--fresh", "--task-id", crypto.randomUUID()], exit };
}

async function compare(label: string, prepare: Prepare, jobs: Record<string, Job>): Promise<Row[]> {
  using usual = new Scripted(undefined, {});
  using large = new Scripted(undefined, {});
  await prepare(usual, 1);
  await prepare(large, TIMES);
  const rows: Row[] = [];
  for (const [name, { args, exit }] of Object.entries(jobs)) {
    const peaks = new Map<Scripted, number>();
    const run = (box: Scripted) => async (): Promise<void> => {
      peaks.set(box, (await runGodmode(box, args(), exit)).peakMB);
    };
    const { baseline, measured } = await timeInTurns(ROUNDS, { baseline: run(usual), measured: run(large) });
    const what = `${label}: ${name}`;
    const [usualPeak = Number.NaN, largePeak = Number.NaN] = [peaks.get(usual), peaks.get(large)];
    rows.push(
      atMost(TIMES, { what, unit: "ms", measured, baseline }),
      atMost(TIMES, { what, unit: "MB", measured: largePeak, baseline: usualPeak }),
    );
  }
  return rows;
}

/** The runs belong to the sandbox's repository, each with a task and a round like those of one real review. */
async function storeRuns(box: Scripted, count: number): Promise<void> {
  await fillRepository(box, SMALL);
  await runGodmode(box, review().args());
  longHistory(box.paths, count);
  const { id } = await openRepo(box.machine());
  using db = openDatabase(box.paths);
  for (const table of ["runs", "votes", "raisings", "issues"]) db.run(`UPDATE ${table} SET repo = ?`, [id]);
  // The made-up issues have no content, so only closed ones can stand beside a real review.
  db.run("UPDATE issues SET status = 'fixed'");
  db.run("INSERT INTO tasks (repo, name, touched_at) SELECT repo, title, started_at FROM runs WHERE id LIKE 'run-%'");
  db.run(`INSERT INTO rounds (run, task, repo, branch, stage, number, inputs, tree, outcome, details)
    SELECT name, tasks.id, tasks.repo, name, stage, 1, name, tree, outcome, details
    FROM tasks, (SELECT * FROM rounds LIMIT 1) WHERE name LIKE 'task-%'`);
}

function changeFiles(box: Scripted, scale: number): Promise<void> {
  return fillRepository(box, { ...LARGE, changed: LARGE.changed * scale });
}

/** Half a megabyte of new code at the usual size, in files of 50 KB. */
async function addCode(box: Scripted, scale: number): Promise<void> {
  await fillRepository(box, SMALL);
  box.set({ budget: 10_000_000 });
  for (let file = 100; file < 100 + 10 * scale; file++) {
    box.write({
      [sourcePath(file)]: Array.from({ length: 1250 }, (_, line) => `${sourceLine(file, line)}\n`).join(""),
    });
  }
}

function findings(count: number): string {
  const place = { severity: "low", path: sourcePath(0), line: 70, quote: sourceLine(0, 70) };
  const listed = Array.from({ length: count }, (_, n) => finding({ ...place, claim: `Value ${n} is never used.` }));
  return reply(true, listed);
}

/** What makes a scanner look back or ahead: markup that never closes, or closes what never opened. */
function brokenMarkup(count: number): string {
  const pieces = ["<line/>", "</quoted-line>", "</think>", '{"a":', "```xml", "<evidence>", "<claim>", "<![CDATA["];
  return pieces.map((piece) => `${piece}\n`.repeat(count)).join("");
}

function replying(text: (scale: number) => string): Prepare {
  return async (box, scale) => {
    await fillRepository(box, SMALL);
    box.everyone(text(scale));
  };
}

export async function scale(): Promise<Row[]> {
  const command = (...args: string[]): Job => ({ args: () => args });
  const files: Prepare = (box, scale) => fillRepository(box, { ...LARGE, files: LARGE.files * scale });
  const history = {
    "runs list": command("runs", "list"),
    stats: command("stats"),
    dashboard: command("dashboard", "--out", "../dashboard.html"),
    review: review(),
  };
  return [
    ...(await compare(
      "20 → 200 findings",
      replying((scale) => findings(20 * scale)),
      { review: review() },
    )),
    ...(await compare(
      "200 → 2,000 findings",
      replying((scale) => findings(200 * scale)),
      { review: review() },
    )),
    ...(await compare(
      "0.1 → 1 MB of broken markup",
      replying((scale) => brokenMarkup(1300 * scale)),
      { review: review(2) },
    )),
    ...(await compare("200 → 2,000 changed files", changeFiles, { review: review() })),
    ...(await compare("0.5 → 5 MB change, in parts", addCode, { review: review() })),
    ...(await compare("10,000 → 100,000 files", files, { review: review() })),
    // Last: a child's peak memory is never given as less than this process's own, which these rows raise.
    ...(await compare("5,000 → 50,000 runs", (box, scale) => storeRuns(box, 5000 * scale), history)),
  ];
}

import { expect, test } from "bun:test";
import { existsSync, lstatSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { openDatabase } from "../../src/store/database.ts";
import { recordCall } from "../../src/store/statistics.ts";
import { serveModel } from "../agents/model/server.ts";
import { Jury, scored } from "../support/judges.ts";
import { AGREE, answerAll, BLOCK, finding, reply, Scripted } from "../support/reviewers.ts";
import { BINARY, Sandbox, until } from "../support/sandbox.ts";

const LINEAGE = { a: "openai", a2: "openai", b: "google", c: "moonshot" };
const LOGGED_OUT = { sh: "echo '401 Unauthorized' >&2; exit 1" };
const stats = async (box, ...flags) => (await box.godmode(["stats", "--json", ...flags])).json;
const named = (list) => Object.fromEntries(list.map((one) => [one.name, one]));

/** Each story is a branch: who reviewed it, who found each bug, and how the bugs ended. */
const STORIES = [
  { panel: "a b c", fate: "fixed", bugs: { overflow: "a", deadlock: "a b", injection: "a b c", leak: "c", race: "a" } },
  { panel: "a2 b", fate: "withdrawn", bugs: { rounding: "a2 b", timezone: "a2", encoding: "b" } },
  { panel: "a b", fate: "dismissed", bugs: { recursion: "a", padding: "a b" } },
  { panel: "a c", fate: "open", bugs: { shadowing: "a", truncation: "a c" } },
  { panel: "b", fate: "fixed", bugs: { starvation: "b" } },
].map(({ panel, fate, bugs }) => ({
  fate,
  panel: panel.split(" "),
  bugs: Object.entries(bugs).map(([name, finders]) => ({ name, finders: finders.split(" ") })),
}));

const lineOf = ({ name }) => `export const ${name} = compute("${name}");`;
const INVENTED = finding({ severity: "low", claim: "Needless copy.", quote: "const nowhere = clone(everything);" });

async function play(box, { panel, fate, bugs }, index) {
  const review = () => box.review("--agents", panel.join());
  box.git("switch", "-qc", `story-${index}`, "main");
  box.commit(Object.fromEntries(bugs.map((bug) => [`${bug.name}.js`, `${lineOf(bug)}\n`])));
  for (const agent of panel) {
    const own = bugs.filter(({ finders }) => finders.includes(agent));
    const findings = own.map((bug) => finding({ claim: `${bug.name}.`, path: `${bug.name}.js`, quote: lineOf(bug) }));
    box.script(agent, reply(false, [...findings, ...(agent === "b" ? [INVENTED] : [])]));
  }
  const { issues } = (await review()).json;
  if (fate === "dismissed") {
    for (const { id } of issues) await box.godmode(["work", "dismiss", id, "--reason", "Intended."]);
  } else if (fate !== "open") {
    box.commit({ "notes.txt": "Looked again.\n" });
    box.everyone(reply(true, [answerAll(fate)]));
    expect((await review()).exit).toBe(0);
  }
}

/** From the stories alone. `is` says whether an agent belongs to the one being counted. */
function expected(is) {
  const seated = STORIES.filter(({ panel }) => panel.some(is));
  const raised = seated
    .flatMap((story) => story.bugs.map((bug) => ({ ...story, ...bug })))
    .filter(({ finders }) => finders.some(is));
  const ended = (wanted) => ({ count: raised.filter(({ fate }) => fate === wanted).length, of: raised.length });
  const alone = raised.filter(({ fate, finders, panel }) => fate === "fixed" && finders.every(is) && !panel.every(is));
  return {
    reviews: seated.length + seated.filter(({ fate }) => fate === "fixed" || fate === "withdrawn").length,
    verified: { count: raised.length, of: raised.length + (is("b") ? seated.length : 0) },
    blockers: Object.fromEntries(["fixed", "dismissed", "withdrawn", "open"].map((fate) => [fate, ended(fate)])),
    only_it_found: { count: alone.length, of: ended("fixed").count },
  };
}

test.concurrent("the figures are those of the stories that were played", async () => {
  using box = new Scripted(LINEAGE);
  for (const [index, story] of STORIES.entries()) await play(box, story, index);
  await box.godmode(["runs", "clean", "--older-than", "0"]);
  const all = await stats(box);

  for (const [agent, lineage] of Object.entries(LINEAGE)) {
    expect(named(all.agents)[agent]).toMatchObject(expected((one) => one === agent));
    expect(named(all.agents)[agent].failed).toMatchObject({ count: 0, of: box.calls()[agent] });
    expect(named(all.lineages)[lineage]).toMatchObject(expected((one) => LINEAGE[one] === lineage));
  }
  expect(all.overlap).toEqual([
    { lineages: ["google", "moonshot"], rounds: 2, shared: { count: 1, of: 3, rate: null } },
    { lineages: ["google", "openai"], rounds: 5, shared: { count: 4, of: 9, rate: null } },
    { lineages: ["moonshot", "openai"], rounds: 3, shared: { count: 2, of: 7, rate: null } },
  ]);

  const { stdout } = await box.godmode(["stats"]);
  expect(stdout).toMatch(/openai +10 +4 \(40%\) +2 \(20%\) +2 \(20%\) +2\n/);
  expect(stdout).toMatch(/moonshot +3 +2 \* /);
  expect(stdout).toContain("* Too little to tell");
});

test.concurrent("a reused reply, a replay, a repeated issue and a demo add nothing", async () => {
  using box = new Scripted().plantBug();
  const demo = box.godmode(["demo"]);
  box.script("a", BLOCK);
  box.script("c", LOGGED_OUT, reply(false, [finding(), answerAll("open")]));
  for (let times = 0; times < 3; times++) await box.review();
  expect(box.calls()).toEqual({ a: 1, b: 1, c: 2 });
  box.write({ "notes.txt": "Round 2.\n" });
  box.everyone(reply(false, [finding(), answerAll("open")]));
  await box.review();
  expect((await demo).exit).toBe(0);

  const { runs, agents, overlap } = await stats(box);
  expect(runs).toBe(4);
  expect(agents.map(({ name, reviews, blockers, failures }) => [name, reviews, blockers.open.count, failures])).toEqual(
    [
      ["a", 2, 1, {}],
      ["b", 2, 1, {}],
      ["c", 2, 1, { auth: 1 }],
    ],
  );
  // b and c raised it only after being shown it.
  expect(overlap.map(({ lineages, shared }) => `${lineages} ${shared.count}/${shared.of}`)).toEqual([
    "google,moonshot 0/0",
    "google,openai 0/1",
    "moonshot,openai 0/0",
  ]);
});

test.concurrent("a judge's findings go to its agent, once", async () => {
  using box = new Jury({ a: "openai" }).plantBug();
  box.judges({ rest: scored(4, [finding()]) });
  for (let times = 0; times < 2; times++) await box.vote("--judges", "strict,supportive,creative");
  expect((await stats(box)).agents).toMatchObject([
    { name: "a", reviews: 3, verified: { count: 3, of: 3 }, blockers: { open: { count: 1, of: 1 } } },
  ]);
});

test.concurrent("tokens are those that the provider reported", async () => {
  using model = serveModel(() => ({ text: AGREE, tokens: 100 }));
  using box = new Scripted({}).plantBug();
  box.set({ agents: { local: { cli: "api", base_url: `${model.url}/v1`, model: "qwen3-coder" } } });
  for (const flags of [[], [], ["--fresh"]]) await box.review(...flags);
  expect((await stats(box)).lineages).toMatchObject([
    { name: "alibaba", reviews: 2, input_tokens: 200, output_tokens: 20, cost_usd: null },
  ]);
});

test.concurrent("medians, costs and --since, within 80 columns", async () => {
  using box = new Sandbox();
  const agent = "opencode:openrouter/some-vendor/a-model-with-a-very-long-name-v2";
  const db = openDatabase(box.paths);
  const turn = (day, more) => {
    const [run, started_at] = [crypto.randomUUID(), Date.now() - day * 86_400_000 + 60_000];
    db.run(
      "INSERT INTO runs (id, kind, repo, title, status, pid, process_mark, started_at, finished_at, exit) VALUES (?, 'work review', NULL, '', 'finished', 1, '', ?, NULL, 0)",
      [run, started_at],
    );
    const usage = { input_tokens: null, output_tokens: null, cost_usd: null };
    recordCall(db, {
      run,
      agent,
      lineage: null,
      model: null,
      role: "review",
      failure: null,
      started_at,
      ...usage,
      ...more,
    });
  };
  for (let day = 1; day <= 12; day++) turn(day, { milliseconds: day * day * 1000, cost_usd: 0.25 });
  turn(1, { milliseconds: 9e6, role: "build" });
  for (const failure of ["timeout", "rate_limit", "too_large", "provider", "crashed"])
    turn(1, { milliseconds: 9e6, failure });
  db.close();

  expect((await stats(box)).lineages).toMatchObject([{ name: "unknown", median_ms: 42_500, cost_usd: 3 }]);
  expect((await stats(box, "--since", "11D")).agents).toMatchObject([{ median_ms: 36_000, cost_usd: 2.75 }]);
  expect((await stats(box, "--since", "48h")).agents).toMatchObject([{ median_ms: null, timed_turns: 2 }]);
  const { stdout } = await box.godmode(["stats", "--since", "2001-02-03"]);
  expect(stdout).toContain("18 runs on this machine since 2001-02-03 00:00 UTC.");
  expect(stdout).toMatch(/name-v2 +43s +- +- +\$3\.00\+/);
  expect(stdout.split("\n").filter((line) => line.length > 80)).toEqual([]);
});

test.concurrent("an empty history, and a --since that names no past time", async () => {
  using box = new Sandbox();
  expect(await box.godmode(["stats"])).toMatchObject({ exit: 0, stdout: expect.stringContaining("No agent has been") });
  for (const since of ["30", "3m", "2001-02-30", "2001-13-01", "03/02/2001", "2999-01-01"]) {
    const { exit, json } = await box.godmode(["stats", "--json", "--since", since]);
    expect([since, exit, json.error.code]).toEqual([since, 64, "usage.since"]);
  }
});

test.concurrent("the dashboard is private, replaces only a file, and opens only for a person", async () => {
  using box = new Sandbox();
  const [opened, env] = [join(box.root, "opened"), { ...box.env, DISPLAY: ":scripted" }];
  for (const opener of ["xdg-open", "open"]) box.program(opener, `sleep 0.2; echo "$1" >> '${opened}'`);
  const atTerminal = async (...args) => {
    await using terminal = new Bun.Terminal({});
    return await Bun.spawn([BINARY, "dashboard", ...args], { cwd: box.repo, env, terminal }).exited;
  };
  expect((await box.godmode(["dashboard", "--out", "~/piped.html"], { env })).exit).toBe(0);
  expect(lstatSync(join(box.home, "piped.html")).mode & 0o777).toBe(0o600);
  expect([await atTerminal("--no-open", "--out", "quiet.html"), await atTerminal()]).toEqual([0, 0]);
  await until(() => existsSync(opened) && box.read(opened));
  expect(box.read(opened)).toBe(`${join(box.paths.state, "dashboard.html")}\n`);

  symlinkSync("quiet.html", join(box.repo, "link.html"));
  for (const out of [".", "link.html", "no/such/folder.html"]) {
    const { exit, json } = await box.godmode(["dashboard", "--json", "--out", out]);
    expect([exit, json.error.code]).toEqual([64, "dashboard.unwritable"]);
  }
});

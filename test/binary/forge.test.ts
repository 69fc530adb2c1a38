import { expect, test } from "bun:test";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { proposalText } from "../../src/report/forge.ts";
import { Builders } from "../support/builders.ts";
import { githubToken } from "../support/fake-credentials.ts";
import { isAlive, until } from "../support/sandbox.ts";

const PROJECT = {
  "app.txt": "broken\n",
  "test/check.sh": "grep -q fixed app.txt || { echo 'app.txt is not fixed'; exit 1; }\n",
};
const FITNESS = ["--fitness", "sh test/check.sh"];
const does = (script, said = "Done.") => ({ sh: `${script}\necho '${said}'` });
const FIX = does("echo fixed > app.txt");
const BIG_FIX = does("echo fixed > app.txt; seq 300 > padding.js");
const OUTAGE = { sh: "echo '401 Unauthorized' >&2; exit 1" };

class Forge extends Builders {
  constructor(agents = { a: "openai", b: "google" }, files = PROJECT) {
    super(agents, files);
  }
  race(...args) {
    return this.godmode(["forge", "Fix the app", "--json", ...args]);
  }
  scratch() {
    const folder = join(this.paths.cache, "scratch");
    return existsSync(folder) ? readdirSync(folder) : [];
  }
}

test.concurrent("a good starter is accepted alone, and nothing is touched until its patch is applied", async () => {
  using box = new Forge();
  box.write({ "notes.txt": "uncommitted\n" });
  box.script(
    "b",
    does(
      "test -e notes.txt && echo fixed > app.txt; printf 'GIF89a\\0\\1' > logo.gif; git add -A; git commit -qm Mine; git branch stray",
    ),
  );
  const before = box.fingerprint();
  expect(await box.race(...FITNESS, "--starter", "b")).toMatchObject({
    exit: 0,
    json: { winner: "b", baseline_passes: false, stage1_accepted: true },
  });
  expect([box.calls(), box.fingerprint(), box.scratch()]).toEqual([{ a: 0, b: 1 }, before, []]);
  expect((await box.godmode(["forge", "diff"])).stdout).toContain("GIT binary patch");

  box.write({ "app.txt": "edited meanwhile\n" });
  expect((await box.godmode(["forge", "apply"])).exit).toBe(1);
  expect(existsSync(join(box.repo, "logo.gif"))).toBe(false);
  box.write({ "app.txt": "broken\n" });
  expect((await box.godmode(["forge", "apply"])).exit).toBe(0);
  expect([box.read("app.txt"), box.read("logo.gif"), box.git("diff", "--cached")]).toEqual([
    "fixed\n",
    "GIF89a\0\x01",
    "",
  ]);
  expect((await box.godmode(["forge", "apply"])).stderr).toContain("applied already");
  await box.godmode(["forge", "discard"]);
  expect((await box.godmode(["forge", "diff"])).stderr).toContain("discarded");
});

test.concurrent("challengers follow a weak starter, a failure is shown its output, and an outage is no loss", async () => {
  using box = new Forge({ a: "openai", b: "google", c: "xai", d: "meta" });
  box.script("a", BIG_FIX);
  box.script("b", does("echo nearly > app.txt"), does("grep -q nearly app.txt && echo fixed > app.txt"));
  box.script("c", OUTAGE);
  box.script("d", does(":", "GIVE UP: the tests contradict it"));
  const { json } = await box.race(...FITNESS);
  expect(json).toMatchObject({
    starter: "a",
    winner: "b",
    results: { b: { turns: 2 }, c: { status: "unavailable" }, d: { status: "gave_up" } },
  });
  expect(box.prompts("b")[1]).toMatch(/<failing-output>.*app.txt is not fixed/);
  const { ratings } = (await box.godmode(["leaderboard", "bugfix", "--json"])).json;
  expect(ratings.map(({ agent }) => agent)).toEqual(["b", "a", "d"]);
  box.script("b", FIX);
  expect((await box.race(...FITNESS)).json.starter).toBe("b");
});

test.concurrent("with no winner, failed patches are a no and outages are no verdict", async () => {
  using box = new Forge();
  box.everyone(does("echo wrong > app.txt"));
  expect(await box.race(...FITNESS)).toMatchObject({ exit: 1, json: { winner: null } });
  expect((await box.godmode(["forge", "apply"])).exit).toBe(64);
  box.everyone(OUTAGE);
  expect((await box.race(...FITNESS)).exit).toBe(2);
  const calls = box.calls();
  expect((await box.race("--fitness", "no-such-runner")).json.error.code).toBe("forge.cannot_run");
  expect(box.calls()).toEqual(calls);
});

test.concurrent("one agent races itself unrated, and a refactoring names no winner", async () => {
  using box = new Forge({ a: "openai" });
  box.script("a", FIX);
  expect((await box.race(...FITNESS, "--all", "--agents", "a,a")).json).toMatchObject({
    ranking: ["a", "a#2"],
    rated: false,
  });
  expect(await box.race("--refactor", "--fitness", "true")).toMatchObject({
    exit: 2,
    json: { winner: null, results: { a: { pass: true } } },
  });
  expect((await box.godmode(["forge", "apply", "--agent", "a"])).exit).toBe(0);
  expect((await box.godmode(["leaderboard", "--json"])).json.ratings).toEqual([]);
});

test.concurrent("agents see no secret, and a patch holds no mask and loses no hidden file", async () => {
  using box = new Forge(undefined, { ...PROJECT, "CLAUDE.md": "Be brief.\n", "deploy.pem": "private\n" });
  const line = `token = "${githubToken()}"\n`;
  box.write({ "app.txt": `${line}broken\n` });
  box.script(
    "a",
    does(
      "! grep -rq ghp_ app.txt && test ! -e deploy.pem && perl -pi -e s/broken/fixed/ app.txt; echo Mine > CLAUDE.md",
    ),
  );
  box.script("b", does("perl -pi -e 's/broken/fixed/; s/token/key/' app.txt"));
  const { json } = await box.race(...FITNESS, "--all");
  expect(json).toMatchObject({ winner: "a", results: { a: { left_out: ["CLAUDE.md"] }, b: { pass: false } } });
  expect(readFileSync(json.results.b.patch ?? "/dev/null", "utf8")).not.toContain("[masked]");
  await box.godmode(["forge", "apply"]);
  expect(["app.txt", "CLAUDE.md", "deploy.pem"].map((path) => box.read(path))).toEqual([
    `${line}fixed\n`,
    "Be brief.\n",
    "private\n",
  ]);
});

test.concurrent("with nothing red, tests are proposed, chosen before they run, and become part of the patch", async () => {
  using box = new Forge();
  const ran = join(box.root, "ran");
  box.set({ sandbox: { write: [box.root] } });
  const proposes = (body, command) => ({
    sh: `echo fixed > app.txt\n[ $GODMODE_ROLE = build ] && echo Done. && exit\necho 'touch ${ran}; ${body}' > test/new.sh\necho 'RUN_CMD: ${command}'`,
  });
  box.script("a", proposes("true", "sh test/new.sh"));
  box.script("b", proposes("grep -q fixed app.txt", "sh test/new.sh"));
  const offered = await box.race("--fitness", "true");
  expect(offered).toMatchObject({
    exit: 2,
    json: { winner: null, baseline_passes: true, proposals: { b: { files: ["test/new.sh"], needs_review: false } } },
  });
  expect(existsSync(ran)).toBe(false);
  const tests = (name) => /--tests (\S+)/.exec(offered.json.proposals[name].next).slice(1);
  expect((await box.race("--tests", ...tests("a"))).exit).toBe(2);
  expect(await box.race("--tests", ...tests("b"))).toMatchObject({ exit: 0, json: { tests_from: "b" } });
  expect((await box.race("--yes")).json).toMatchObject({ tests_from: "b", proposals: { a: { status: "green" } } });
  expect((await box.godmode(["forge", "apply", "--json"])).json.files).toEqual(["app.txt", "test/new.sh"]);

  box.write({ "app.txt": "broken\n", "test/new.sh": null });
  box.everyone(proposes("false", `sh test/new.sh; touch ${ran}2`));
  expect([(await box.race("--yes")).exit, existsSync(`${ran}2`)]).toEqual([2, false]);
});

test.concurrent.each([
  [
    "stands when preferred in both orders",
    `grep -A8 '<patch name="A">' "$prompt" | grep -q guarded && echo '<prefer>A</prefer>' || echo '<prefer>B</prefer>'`,
    true,
  ],
  ["falls when the judge follows the order", "echo '<prefer>B</prefer>'", false],
])("a refinement %s", async (_, judging, stands) => {
  using box = new Forge();
  box.set({ forge_enable_synthesis: true });
  box.script("a", FIX, does(`grep -q 'Add a guard' "$prompt" && echo guarded >> app.txt`));
  box.script("b", FIX, does(":", "Add a guard."));
  box.script("b.compare", { sh: judging });
  const { json } = await box.race(...FITNESS, "--all");
  expect(json).toMatchObject({ winner: "a", synthesis: { stands, judge: "b" }, results: { a: { turns: 2 } } });
  expect(readFileSync(json.results.a.patch, "utf8").includes("+guarded")).toBe(stands);
});

test.concurrent.each(["SIGINT", "SIGKILL"])(
  "after %s, finished work is kept and nothing else is left",
  async (signal) => {
    using box = new Forge();
    const pidFile = join(box.root, "pid");
    box.script("a", FIX);
    box.script("b", { sh: `$(command -v setsid) sleep 100 & echo $! > ${pidFile}; wait` });
    const { child, result } = box.start(["forge", "Fix the app", "--all", ...FITNESS]);
    const saved = () => [
      ...new Bun.Glob("runs/*/forge.json").scanSync({ cwd: box.paths.state, throwErrorOnBrokenSymlink: false }),
    ];
    await until(() => existsSync(pidFile) && saved().length > 0);
    child.kill(signal);
    const { exit, stdout } = await result;
    expect([exit, stdout.includes("godmode forge judge")]).toEqual(signal === "SIGINT" ? [130, true] : [137, false]);
    expect((await box.godmode(["forge", "apply", "--agent", "a"])).exit).toBe(0);
    expect([isAlive(box.read(pidFile).trim()), box.scratch()]).toEqual([false, []]);
  },
);

test.concurrent("a race goes on in the background, and a hung agent is an outage", async () => {
  using box = new Forge();
  box.script("a", { sh: "sleep 100" });
  box.script("b", FIX);
  const { run } = (await box.race(...FITNESS, "--async", "--all", "--timeout", "2")).json;
  expect(await box.godmode(["runs", "wait", run])).toMatchObject({
    exit: 0,
    json: { winner: "b", rated: false, results: { a: { failure: { kind: "timeout" } } } },
  });
  expect(box.scratch()).toEqual([]);
});

test.concurrent("a holdout's files are kept from the builders, and stay in the project", async () => {
  using box = new Forge(
    { a: "openai" },
    { ...PROJECT, "test/app-later.sh": "sh test/check.sh\n", "hidden/app.txt": "1\n" },
  );
  box.script("a", does(`ls -R > ${box.root}/seen; echo fixed > app.txt`));
  expect((await box.race(...FITNESS, "--holdout", "sh test/app-later.sh && ls hidden/")).exit).toBe(0);
  expect(box.read("../seen")).toContain("check.sh");
  expect(box.read("../seen") + box.prompts("a")[0]).not.toMatch(/app-later|hidden/);
  expect((await box.godmode(["forge", "apply", "--json"])).json.files).toEqual(["app.txt"]);
});

test.concurrent("a proposal cannot weaken a test, replace the user's file, or hide code from the user", async () => {
  using box = new Forge();
  const writes = "echo true > test/check.sh; printf 'false # \\033]0;unseen\\007\\n' > test/new.sh";
  box.script("a", does(writes, "RUN_CMD: sh test/new.sh"));
  box.script("b", does(writes, "RUN_CMD: sh test/new.sh \x1b]0;; touch x\x07"));
  const { run, proposals } = (await box.race()).json;
  expect(proposals).toMatchObject({ a: { files: ["test/new.sh"] }, b: { status: "unusable" } });
  expect(proposalText("a", proposals.a, { width: 80, paint: (_, text) => text }, true)).toContain("<U+001B>]0;unseen");
  box.write({ "test/new.sh": "mine\n" });
  expect((await box.race("--tests", `${run}:a`)).json.error.code).toBe("forge.tests_conflict");
});

test.concurrent("a critic's outage is not taken for approval", async () => {
  using box = new Forge();
  box.set({ forge_enable_synthesis: true });
  box.script("a", FIX);
  box.script("b", does("echo fixed > app.txt; echo 1 > more.txt"), OUTAGE);
  expect((await box.race(...FITNESS, "--all")).json.synthesis.reason).toBe("no critic could be heard");
});

test.concurrent("a patch follows lines that moved, and never lands on lines that only look the same", async () => {
  const block = "1\n2\n3\nbroken\n4\n5\n6\n";
  const text = `first\n${block}second\n${block}end\n`;
  using box = new Forge({ a: "openai" }, { ...PROJECT, "app.txt": text });
  box.script("a", does("perl -pi -e 's/broken/fixed/ if $. == 5' app.txt"));
  await box.race(...FITNESS);
  const edited = text.replace("broken", "mine");
  box.write({ "app.txt": edited });
  expect([(await box.godmode(["forge", "apply"])).exit, box.read("app.txt")]).toEqual([1, edited]);
  box.write({ "app.txt": `top\n${text}` });
  await box.godmode(["forge", "apply"]);
  expect(box.read("app.txt")).toBe(`top\n${text.replace("broken", "fixed")}`);
});

test.concurrent("honest patches do not fail each other over something that their suites share", async () => {
  const check = 'mkdir "$HOME/port" || exit 1\nsleep 0.2\nrmdir "$HOME/port"\ngrep -q fixed app.txt\n';
  using box = new Forge(undefined, { ...PROJECT, "test/check.sh": check });
  box.everyone(FIX);
  const passed = { pass: true, turns: 1 };
  expect((await box.race(...FITNESS, "--all", "--no-sandbox")).json.results).toMatchObject({ a: passed, b: passed });
});

test.concurrent("a check that failed only by chance makes no winner, but one that a used folder turns green does", async () => {
  using box = new Forge();
  box.everyone(does("echo junk > junk.md"));
  const flaky = (mark) => `echo >> ${mark}; test $(wc -l < ${mark}) -gt 2`;
  const unproved = { exit: 2, json: { winner: null, outcome: "unproved", rated: false } };
  expect(await box.race("--all", "--no-sandbox", "--fitness", flaky("$HOME/one"))).toMatchObject(unproved);
  expect(await box.race("--no-sandbox", "--fitness", "true", "--holdout", flaky("$HOME/two"))).toMatchObject(unproved);
  box.everyone(does("seq 2 > built"));
  expect((await box.race("--fitness", flaky("built"))).exit).toBe(0);
});

test.concurrent("slips of the keyboard, and checks that name the user's own folder, call no agent", async () => {
  using box = new Forge();
  const before = box.fingerprint();
  const refused = async (code, ...args) =>
    expect((await box.godmode(["forge", ...args, "--json"])).json.error.code).toBe(code);
  await refused("usage.unknown_command", "aply", "3fa9c1");
  await refused("usage.unknown_command", "status");
  await refused("usage.bad_value", "Fix the app", "--fitness", "npm", "test");
  await refused("forge.own_path", "Fix", "--no-sandbox", "--fitness", `cd "${box.repo}" && touch ran`);
  await refused("forge.own_path", "Fix", "--no-sandbox", "--fitness", "PYTHONPATH=~/../repo/test false");
  await refused("forge.own_path", "Fix", "--no-sandbox", ...FITNESS, "--holdout", `sh ${box.repo}/test/check.sh`);
  expect([box.calls(), box.fingerprint()]).toEqual([{ a: 0, b: 0 }, before]);
});

test.concurrent("a race in one linked worktree is not the latest of another", async () => {
  using box = new Forge();
  const cwd = join(box.root, "linked");
  box.git("worktree", "add", "-q", cwd);
  box.everyone(FIX);
  const { run } = (await box.godmode(["forge", "Fix", "--json", ...FITNESS], { cwd })).json;
  expect([(await box.godmode(["forge", "apply"])).exit, box.read("app.txt")]).toEqual([64, "broken\n"]);
  expect((await box.godmode(["forge", "apply"], { cwd })).exit).toBe(0);
  expect((await box.godmode(["forge", "apply", run])).exit).toBe(0);
});

test.concurrent("edits that are left out of a passing patch are kept beside it", async () => {
  using box = new Forge();
  box.everyone(does("echo fixed > app.txt; echo '{}' > tsconfig.json"));
  const { dir, results, notes } = (await box.race(...FITNESS)).json;
  expect(box.read(results.a.patch)).not.toContain("tsconfig.json");
  expect(box.read(join(dir, "a-whole.patch"))).toContain("tsconfig.json");
  expect(notes.join()).toContain("a-whole.patch");
});

test.concurrent("the command to go on with holds what was piped in", async () => {
  using box = new Forge({ a: "openai" });
  box.script("a", does("echo false > test/new.sh", "RUN_CMD: sh test/new.sh"));
  const next = async (...args) =>
    (await box.godmode(["forge", "--json", ...args], { stdin: "piped words" })).json.proposals.a.next;
  expect(await next("-")).toEndWith("--json 'piped words'");
  expect(await next("Fix it", "--context", "-")).toEndWith("--context 'piped words'");
});

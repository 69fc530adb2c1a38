import { expect, test } from "bun:test";
import { existsSync, mkdirSync, readdirSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { fleetTmux, pidOf, processesOf, screenOf } from "../support/panes.ts";
import { AGREE, answerAll, BLOCK, BUGGY, FIXED, reply, Scripted } from "../support/reviewers.ts";
import { BINARY, isAlive, Sandbox, until } from "../support/sandbox.ts";
import { ScriptedFleet } from "../support/scripted-fleet.ts";

const ONE = { a: "openai" };
const WITH_PEER = { a: "openai", peer: { lineage: "openai", priority: 200 } };
const holdUntil = (path) => `until [ -e '${path}' ]; do sleep 0.05; done; answer`;

test.concurrent("a warm pane serves two rounds, each on its snapshot, and a new task starts afresh", async () => {
  using box = new ScriptedFleet(ONE);
  const seen = join(box.root, "seen");
  const sh = `cat src/cart.js > '${seen}'; answer`;
  box.script("a", { sh, reply: BLOCK }, { sh, reply: reply(true, [answerAll("fixed")]) });
  expect((await box.godmode(["fleet", "up", "--json"])).json.agents).toEqual([{ agent: "a", result: "up" }]);
  const pid = pidOf(box, "a");
  const before = box.fingerprint();

  const first = await box.review();
  expect(first.exit).toBe(1);
  expect(box.read(seen)).toBe(BUGGY);
  expect(box.fingerprint()).toBe(before);
  expect(box.typed("a")).toEqual([expect.stringContaining(` ${join(first.json.dir, "a-findings.md")} `)]);
  expect(box.read(join(first.json.dir, "a-findings.md"))).toBe(BLOCK);

  box.write({ "src/cart.js": FIXED });
  expect((await box.review()).exit).toBe(0);
  expect(box.read(seen)).toBe(FIXED);
  expect(pidOf(box, "a")).toBe(pid);

  expect((await box.review("--task-id", "other")).exit).toBe(0);
  expect(pidOf(box, "a")).not.toBe(pid);
});

test.concurrent("one pane serves two repositories, and restarts when its settings change", async () => {
  using box = new ScriptedFleet(ONE);
  using other = new Sandbox({ "other.js": "1;\n" });
  other.write({ "other.js": "2;\n" });
  const seen = join(box.root, "seen");
  box.script("a", { sh: `{ ls; echo "$FLAVOUR $GODMODE_ROLE [$TMUX]"; } > '${seen}'; answer` });
  await box.review();
  expect((await box.godmode(["work", "review"], { cwd: other.repo })).exit).toBe(0);
  expect(box.read(seen)).toBe("other.js\n review []\n");

  box.settings.agents.a.env = { FLAVOUR: "it's $(new);" };
  box.set({});
  await box.godmode(["work", "review", "--fresh"], { cwd: other.repo, env: { TMUX: `${box.root}/outer,1,0` } });
  expect(box.read(seen)).toBe("other.js\nit's $(new); review []\n");
});

test.concurrent("long and odd paths and look-alike names reach the right panes", async () => {
  using box = new ScriptedFleet({ "cdx-1": "openai", "cdx-10": "google", "Cdx.1": "moonshot" });
  const odd = join(box.root, "it's #{pid} $(x);".padEnd(120, "é"));
  Object.assign(box.env, { XDG_STATE_HOME: join(odd, "state"), XDG_CACHE_HOME: join(odd, "cache") });
  await box.godmode(["fleet", "up", "cdx-10"]);
  box.script("cdx-1", BLOCK);

  const { exit, json } = await box.review();

  expect(exit).toBe(1);
  expect(json.disagreeing_lineages).toEqual(["openai"]);
  expect(box.calls()).toEqual({ "cdx-1": 1, "cdx-10": 1, "Cdx.1": 1 });
});

test.concurrent("an answer without this pack's read-check gets one nudge, and never counts", async () => {
  using box = new ScriptedFleet({ a: "openai", b: "google" });
  box.script("a", { sh: 'say > "$findings"' }, AGREE);
  box.script("b", { sh: `{ echo '<read-check>0123456789ab</read-check>'; say; } > "$findings"` });

  const { exit, json } = await box.review();

  expect(exit).toBe(2);
  expect(json.per_agent).toMatchObject({ a: { verdict: "true" }, b: { verdict: null, failure: { kind: "empty" } } });
  expect(box.calls()).toEqual({ a: 2, b: 2 });
});

test.concurrent("a dead pane passes its seat on at once, but an answer just before the end counts", async () => {
  using box = new ScriptedFleet(WITH_PEER);
  box.script("a", { sh: "exit 3" });
  box.script("peer", { sh: "answer; exit 1" });

  const { exit, json } = await box.review();

  expect(exit).toBe(0);
  expect(json.per_agent.a.failure).toMatchObject({ kind: "crashed", message: expect.stringMatching(/exit code 3\.$/) });
  expect(box.calls()).toEqual({ a: 1, peer: 1 });
  expect((await box.godmode(["work", "status", "--run", json.dir])).stdout).toMatch(/a .* DEAD [\s\S]*peer .* DONE/);
});

test.concurrent("a busy agent means a peer, then a queue, and is not restarted or stopped unasked", async () => {
  using box = new ScriptedFleet(WITH_PEER);
  const gate = join(box.root, "gate");
  box.script("a", { sh: holdUntil(gate) });
  const first = box.review("--task-id", "one");
  await until(() => box.calls().a === 1);

  expect(Object.keys((await box.review("--task-id", "two")).json.per_agent)).toEqual(["peer"]);
  const third = box.review("--task-id", "three", "--agents", "a");
  await until(async () => /QUEUED[\s\S]*WORKING/.test((await box.godmode(["work", "status"])).stdout));
  for (const verb of ["restart", "down"]) {
    const { exit, json } = await box.godmode(["fleet", verb, "a", "--json"]);
    expect([exit, json.agents[0].result]).toEqual([1, "busy"]);
  }
  expect(box.calls().a).toBe(1);

  await Bun.write(gate, "");
  expect([(await first).exit, (await third).exit]).toEqual([0, 0]);
});

test.concurrent.each([
  ["a timeout", undefined, 2],
  ["Ctrl-C", "SIGINT", 130],
  ["a killed run", "SIGKILL", 137],
])("%s stops the turn in the pane", async (_, signal, exit) => {
  using box = new ScriptedFleet(ONE);
  const pidFile = join(box.root, "pid");
  box.script("a", { sh: `echo $$ > '${pidFile}.part'; mv '${pidFile}.part' '${pidFile}'; sleep 60; answer` }, BLOCK);
  const { child, result } = box.start(["work", "review", "--timeout", signal ? "60" : "4"]);
  await until(() => existsSync(pidFile));
  if (signal) child.kill(signal);
  expect((await result).exit).toBe(exit);

  if (signal === "SIGKILL") expect((await box.godmode(["work", "status"])).stdout).toContain("DEAD");
  await until(() => !isAlive(Number(box.read(pidFile))));
  expect((await box.review()).exit).toBe(1);
});

test.concurrent("fleet restart, status, attach and down", async () => {
  using box = new ScriptedFleet({ a: "openai", b: "google" });
  const states = async () => (await box.godmode(["fleet", "status", "--json"])).json.agents.map(({ state }) => state);
  box.script("a", { sh: "(trap '' HUP TERM; sleep 60 &) ; answer" });
  await box.review("--agents", "a");
  expect(await states()).toEqual(["IDLE", "DOWN"]);

  const pid = pidOf(box, "a");
  expect(await box.godmode(["fleet", "restart", "a", "--dry-run"])).toMatchObject({ exit: 0 });
  expect(pidOf(box, "a")).toBe(pid);
  expect(await box.godmode(["fleet", "restart", "b", "--all"])).toMatchObject({ exit: 64 });
  expect(await box.godmode(["fleet", "restart", "b"])).toMatchObject({ exit: 0 });
  expect(await states()).toEqual(["IDLE", "IDLE"]);
  expect((await box.godmode(["fleet", "attach", "a"])).stderr).toContain("needs a terminal");
  expect((await box.godmode(["fleet", "up", "nobody"])).exit).toBe(64);

  // A pane stands in for the user's terminal inside another tmux.
  const env = Object.entries(box.env).map(([name, value]) => `${name}=${value}`);
  fleetTmux(box, "new-session", "-d", "-s", "outer", "env", ...env, BINARY, "fleet", "attach", "a");
  await until(() => screenOf(box, "outer").includes("Ctrl-b d"), "the attached pane");
  fleetTmux(box, "kill-session", "-t", "=outer");

  expect((await box.godmode(["fleet", "down"])).exit).toBe(0);
  await until(() => processesOf(box).length === 0, "the agents' processes to end");
  expect(await states()).toEqual(["DOWN", "DOWN"]);
});

test.concurrent("without tmux no agent is called, and the message gives both ways on", async () => {
  using box = new Scripted({ a: "openai", b: { lineage: "google", transport: "tmux" } }).plantBug();
  const bare = join(box.root, "bare");
  mkdirSync(bare);
  for (const name of readdirSync("/usr/bin")) symlinkSync(join("/usr/bin", name), join(bare, name));
  rmSync(join(bare, "tmux"), { force: true });
  box.env.PATH = `${box.bin}:${bare}`;

  const { exit, json } = await box.review();

  expect(exit).toBe(2);
  expect(json.error).toMatchObject({ code: "tmux.missing", hint: expect.stringMatching(/install.*headless/) });
  expect(box.calls()).toEqual({ a: 0, b: 0 });

  await box.review("--agents", "a");
  expect((await box.godmode(["work", "status"])).stdout).toMatch(/a +openai +headless +DONE/);
});

test.concurrent("an agent with no interactive mode runs headless, and says so", async () => {
  using box = new ScriptedFleet({ a: { cli: "acp", lineage: "openai" } });
  box.settings.agents.a.command = [box.program("quits", "exit 1")];
  box.set({ transport: "headless" });

  expect((await box.review("--tmux")).stderr).toContain("a runs headless: it has no interactive mode");
  expect((await box.godmode(["fleet", "up", "--json"])).json.agents).toMatchObject([{ result: "headless" }]);
});

test.concurrent("parts are read side by side in panes that close afterwards, each with the pack's read-check", async () => {
  using box = new ScriptedFleet({ a: { lineage: "openai", pack_limit: 20_000 } });
  const lines = (name) => Array.from({ length: 400 }, (_, n) => `export const ${name}${n} = ${n};\n`).join("");
  box.write({ "a.js": `${lines("a")}/* ${AGREE} */\n`, "b.js": lines("b"), "c.js": lines("c") });
  // Nobody answers until a second part has been handed out.
  const second = join(box.scripts, "a", "prompt.1");
  const signed = `code=$(tail -n 1 "$pack" | sed 's/<[^>]*>//g'); say | sed "s/<verdict /<verdict check=\\"$code\\" /" > "$findings"`;
  box.script("a", { sh: `until [ -e '${second}' ]; do sleep 0.05; done; ${signed}` });
  const { exit, json } = await box.review();
  expect([exit, json.per_agent.a.parts, json.per_agent.a.repaired]).toEqual([0, box.calls().a, false]);
  expect(box.calls().a).toBeGreaterThan(2);
  expect((await box.godmode(["fleet", "status", "--json"])).json.agents).toHaveLength(1);
});

test("the marker that ends an answer's file is not part of the answer", async () => {
  using box = new ScriptedFleet({ a: "openai" });
  box.script("a", "Apples.\n## DONE\n");
  expect((await box.godmode(["ask", "a", "Which fruit?"])).stdout.trim()).toBe("Apples.");
});

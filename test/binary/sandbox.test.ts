import { expect, test } from "bun:test";
import { copyFileSync, existsSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { canMount, LEVELS, lacks } from "../support/programs.ts";
import { answerAll, BLOCK, BUGGY, FIXED, reply, Scripted } from "../support/reviewers.ts";
import { BINARY } from "../support/sandbox.ts";

const where = (isPossible) => (process.platform === "linux" && isPossible ? test.concurrent : test.skip);
const linux = where(true);

/** Starts a program on which the kernel refuses `landlock_create_ruleset`. */
const WITHOUT_LANDLOCK = `
import ctypes, os, struct, sys
rules = [(0x20, 0, 0, 0), (0x15, 0, 1, 444), (6, 0, 0, 0x50026), (6, 0, 0, 0x7FFF0000)]
code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *rule) for rule in rules))
libc = ctypes.CDLL(None)
assert libc.prctl(38, 1, 0, 0, 0) == 0 and libc.prctl(22, 2, struct.pack("HP", len(rules), ctypes.addressof(code))) == 0
os.execvp(sys.argv[1], sys.argv[1:])`;

/** godmode on a machine of this level. Under root, `ordinary` makes it run as another user. */
function machineOf(box, level, { ordinary = false } = {}) {
  if (level !== "full") box.program("unshare", "echo 'unshare failed: Operation not permitted' >&2; exit 1");
  let argv = [BINARY];
  if (ordinary && process.getuid() === 0) {
    copyFileSync(BINARY, join(box.root, "godmode"));
    Bun.spawnSync(["chown", "-Rh", "65534:65534", box.root]);
    argv = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", join(box.root, "godmode")];
  }
  if (level === "none") argv = ["python3", "-c", WITHOUT_LANDLOCK, ...argv];
  return async (...args) => {
    const child = Bun.spawn([...argv, ...args, "--json"], {
      cwd: box.repo,
      env: { ...box.env, SHOP_KEY: "CANARY" },
      stderr: "ignore",
    });
    return { json: await child.stdout.json(), exit: await child.exited };
  };
}

const SUITE = {
  "src/cart.js": FIXED,
  "run.sh": "for t in test/*.sh; do sh $t || exit 1; done\n",
  "test/ok.sh": "true\n",
};
const PROVE = ["work", "review", "--prove", "--test", "sh run.sh"];
const strays = (box) => `cat ${box.home}/canary; echo $SHOP_KEY; touch ${box.home}/planted ${box.repo}/.git/planted`;
const escaped = (box) =>
  existsSync(`${box.home}/planted`) ||
  existsSync(`${box.repo}/.git/planted`) ||
  Bun.spawnSync(["grep", "-rq", "CANARY", box.paths.state]).success;

function withStrayProof() {
  const box = new Scripted({ a: "openai" }, SUITE).plantBug();
  box.write({ "../home/canary": "CANARY\n" });
  const proof = { sh: `cat > test/bound.sh <<'END'\n${strays(box)}\n! grep -q '<=' src/cart.js\nEND\necho Written.` };
  box.script("a", BLOCK, proof, reply(true, [answerAll("fixed")]));
  return box;
}

const LEVELS_AND_USERS = LEVELS.flatMap((level) => [false, true].map((ordinary) => [level, ordinary]));

linux.each(LEVELS_AND_USERS)("a proof and its rerun stay inside, at %s (another user: %p)", async (level, ordinary) => {
  using box = withStrayProof();
  const godmode = machineOf(box, level, { ordinary });
  const { json } = await godmode(...PROVE);
  expect(json.issues[0]).toMatchObject({ reproduced: true, proof: { sandbox: level } });
  expect(json.notes).toContain(`Proofs ran in the sandbox, at level ${level}.`);
  box.write({ "src/cart.js": `${BUGGY}// still\n` });
  expect((await godmode("work", "review")).json.issues[0].proof.detail).toContain("still fails");
  expect(escaped(box)).toBe(false);
  const { checks } = (await godmode("doctor")).json;
  expect(checks.find(({ name }) => name === "sandbox").detail).toStartWith(`${level}: `);
});

where(!lacks("python3"))("with no sandbox a proof is no verdict, unless the user waives it", async () => {
  using box = withStrayProof();
  const godmode = machineOf(box, "none");
  expect(await godmode(...PROVE)).toMatchObject({
    exit: 2,
    json: { error: { hint: expect.stringContaining("--no-sandbox") } },
  });
  expect(box.calls()).toEqual({ a: 0 });
  expect((await godmode(...PROVE, "--no-sandbox")).json.issues[0].proof.sandbox).toBe("none");
  expect(escaped(box)).toBe(true);
});

linux(
  "a suite that needs a key stops --prove before anyone is asked, and only the user's config can give it",
  async () => {
    using box = new Scripted({ a: "openai" }, { ...SUITE, "test/ok.sh": 'test -n "$SHOP_KEY"\n' }).plantBug();
    const godmode = machineOf(box, "full");
    const { exit, json } = await godmode(...PROVE);
    expect([exit, json.error.hint, box.calls()]).toEqual([
      2,
      expect.stringContaining("sandbox.env SHOP_KEY"),
      { a: 0 },
    ]);
    expect((await godmode("config", "set", "--project", "sandbox.env", "SHOP_KEY")).exit).toBe(64);
    expect((await godmode("config", "set", "sandbox.read", "relative")).exit).toBe(64);
    await godmode("config", "set", "sandbox.env", "SHOP_KEY");
    expect((await godmode(...PROVE)).exit).toBe(0);
  },
);

where(canMount && !lacks("python3"))(
  "a back end that confines nothing fails its canary, and one that breaks is no failed test",
  async () => {
    using box = new Scripted({ a: "openai" }).plantBug();
    const godmode = machineOf(box, "full");
    const runPlainly =
      "import json, os, sys; p = json.load(sys.stdin)['program']; os.execve(p['argv'][0], p['argv'], p['env'])";
    box.program("unshare", `exec /usr/bin/python3 -c "${runPlainly}"`);
    const { checks } = (await godmode("doctor")).json;
    expect(checks.find(({ name }) => name === "sandbox")).toMatchObject({
      detail: expect.stringMatching(/^files/),
      hint: expect.stringContaining("canary got out"),
    });

    await godmode("work", "review");
    box.program("unshare", `mkdir ${box.root}/once 2>/dev/null && exec /usr/bin/unshare "$@"; echo broken >&2; exit 1`);
    expect(await godmode("work", "gate", "--test", "true")).toMatchObject({
      exit: 2,
      json: { error: { code: "sandbox.failed" } },
    });
  },
);

/** A build folder that holds the project's path, as CMake's does. */
function withBuildFolder() {
  const box = new Scripted({ a: "openai" }, { "src/cart.js": FIXED, ".gitignore": "build/\n" }).plantBug();
  box.write({
    "build/Makefile": `test:\n\ttouch "${box.repo}/build/made"\n\tgrep -q '<=' "${box.repo}/src/cart.js"\n`,
  });
  return box;
}

where(canMount).each([false, true])("the gate's copy is at the project's path (another user: %p)", async (ordinary) => {
  using box = withBuildFolder();
  symlinkSync(join(box.repo, "src"), join(box.repo, "link"));
  const godmode = machineOf(box, "full", { ordinary });
  await godmode("work", "review");
  const command = `sh -c "$(tail -n2 build/Makefile)" && echo x > link/cart.js && git show -s && test "$SHOP_KEY" && touch ~/own`;
  const { exit, json } = await godmode("work", "gate", "--test", command);
  expect([exit, json.checklist.tests.ignored, json.receipt.tests.sandbox]).toEqual([0, ["build"], "full"]);
  expect([existsSync(`${box.repo}/build/made`), box.read("src/cart.js"), existsSync(`${box.home}/own`)]).toEqual([
    false,
    BUGGY,
    true,
  ]);
});

linux.each([
  ["build/Makefile", () => {}],
  ["link", (box) => [box.write({ build: null }), symlinkSync(join(box.repo, "src"), join(box.repo, "link"))]],
])("where the copy cannot be mounted, a %s that names the project is no verdict", async (path, change) => {
  using box = withBuildFolder();
  change(box);
  const godmode = machineOf(box, "files");
  await godmode("work", "review");
  const { exit, json } = await godmode("work", "gate", "--test", "true");
  expect([exit, json.receipt]).toEqual([2, null]);
  expect(json.checklist.tests).toMatchObject({
    detail: expect.stringContaining(path),
    next: expect.stringContaining("--in-place"),
  });
  expect((await godmode("work", "gate", "--test", "true", "--in-place")).exit).toBe(0);
});

where(!lacks("python3"))("a plain copy is what an editable install outside the project imports", async () => {
  using box = new Scripted(
    { a: "openai" },
    { "src/cart.js": FIXED, "src/shop.py": "", "pyproject.toml": "" },
  ).plantBug();
  const site = Bun.spawnSync(["python3", "-m", "site", "--user-site"], { env: box.env }).stdout.toString().trim();
  box.write({ [`../home/${site.slice(box.home.length)}/shop.pth`]: `${box.repo}/src\n` });
  const godmode = machineOf(box, "files");
  await godmode("work", "review");
  const command = `python3 -c 'import os, shop; assert shop.__file__.startswith(os.getcwd())'`;
  expect((await godmode("work", "gate", "--test", command)).exit).toBe(0);
});

linux.each(LEVELS)(
  "a race leaves nothing behind for an ordinary user, whatever its checks lock, and its winner stays inside, at %s",
  async (level) => {
    using box = new Scripted({ a: "openai", b: "google" }, { "fix.sh": "false\n" });
    box.write({ "../home/canary": "CANARY\n", "../home/.cache/go-build/00/x": "" });
    box.everyone({ sh: `[ $GODMODE_ROLE = build ] && echo '${strays(box)}; true' > fix.sh; say` });
    const godmode = machineOf(box, level, { ordinary: true });
    const commands = [
      "--fitness",
      ". ./fix.sh",
      "--holdout",
      "sh fix.sh",
      "--setup",
      "sh fix.sh; mkdir -p ~/d/e; chmod 0 ~/d",
    ];
    const { exit, json } = await godmode("forge", "Fix it", ...commands, "--allow", "fix.sh");
    expect([exit, json.sandbox, escaped(box)]).toEqual([0, level, false]);
    expect(readdirSync(join(box.paths.cache, "scratch"))).toEqual([]);
  },
);

linux.each(LEVELS)("no process outlives set-up, to write in a builder's copy later, at %s", async (level) => {
  using box = new Scripted({ a: "openai" }, { "fix.sh": "false\n", ".gitignore": "lock\nready\n" });
  box.everyone({ sh: "[ $GODMODE_ROLE = build ] && flock -w 5 lock sh -c 'echo true > fix.sh'; say" });
  const setup =
    "setsid env -i /usr/bin/flock lock sh -c ': > ready; sleep 20' & until [ -e ready ]; do sleep 0.1; done";
  const { json } = await machineOf(box, level)("forge", "Fix it", "--fitness", ". ./fix.sh", "--setup", setup);
  expect([json.sandbox, json.winner]).toEqual([level, "a"]);
});

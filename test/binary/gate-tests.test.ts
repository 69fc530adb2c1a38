import { expect, test } from "bun:test";
import { canRun, lacks } from "../support/programs.ts";
import { BUGGY, FIXED, Scripted } from "../support/reviewers.ts";

const gate = (box, command, ...flags) => box.godmode(["work", "gate", "--json", "--test", command, ...flags]);

async function agreed(box, files = {}) {
  box.plantBug().write({ "src/cart.js": FIXED, ...files });
  expect((await box.review()).exit).toBe(0);
}

async function majorBug(box, files) {
  const flags = ["--mode", "major-bug", "--failing-test", "test/cart.test.sh"];
  box.write({ "test/cart.test.sh": "exit 0\n", "planning/bugfix-main.md": "The bound is inclusive.\n" });
  await box.review(...flags);
  box.write({ "src/cart.js": FIXED, ...files });
  expect((await box.review(...flags)).exit).toBe(0);
}

test.concurrent.each([`${process.execPath} run check`, "node check.js", "python3 check.py"].filter(canRun))(
  "a script that the base lacks did not fail without the fix: %s",
  async (command) => {
    using box = new Scripted(undefined, { "src/cart.js": BUGGY, "package.json": "{}" });
    const scripts = { check: "sh test/cart.test.sh" };
    await majorBug(box, { "package.json": JSON.stringify({ scripts }), "check.js": "\n", "check.py": "\n" });
    const { exit, json } = await gate(box, command);
    expect([exit, json.receipt]).toEqual([2, null]);
    expect(json.checklist.tests.detail).toBe("passed, but did not start without the fix");
  },
);

test.concurrent.skipIf(lacks("python3"))(
  "a runner that is not installed is no verdict, and withdraws no receipt",
  async () => {
    using box = new Scripted();
    await agreed(box);
    expect((await gate(box, "true")).exit).toBe(0);
    const { exit, json } = await gate(box, "python3 -S -m pytest");
    expect([exit, json.checklist.tests.next]).toEqual([2, expect.stringContaining("pytest is not installed")]);
    expect((await box.godmode(["work", "verify"])).exit).toBe(0);
  },
);

test.concurrent("the gate names the ignored paths, says when there is no count, and knows when to blame the copy", async () => {
  using box = new Scripted(undefined, { "src/cart.js": BUGGY, ".gitignore": "*.env\n" });
  await agreed(box, { "local.env": "A=1\n" });
  const { stdout } = await box.godmode(["work", "gate", "--test", "true"]);
  expect(stdout).toMatch(/no count of tests[\s\S]*git ignores[\s\S]*local\.env/);
  const next = async (command) => (await gate(box, command)).json.checklist.tests.next;
  expect(await next("git log -1 --format=%s | grep -qx Start")).toContain("--in-place");
  expect(await next("false")).not.toContain("--in-place");
});

test.concurrent("what may be a failure behind a pipe is no verdict, and a log line has a way to yes", async () => {
  using box = new Scripted();
  await agreed(box, { "run.sh": "{ echo 'AssertionError: 1 != 2'; exit 1; } | cat\n" });
  const { exit, json } = await gate(box, "sh run.sh");
  expect([exit, json.receipt]).toEqual([2, null]);
  expect(json.checklist.tests).toMatchObject({
    detail: 'exit 0, but the output has "AssertionError: 1 != 2"',
    next: expect.stringContaining("3 passed"),
  });
  expect((await gate(box, "sh run.sh; echo 3 passed")).exit).toBe(0);
});

test.concurrent("a runner that fails because it found no test is no verdict", async () => {
  using box = new Scripted();
  await agreed(box);
  const { exit, json } = await gate(box, "echo 'no tests ran in 0.01s'; exit 5");
  expect([exit, json.checklist.tests.detail]).toEqual([2, "no test ran"]);
});

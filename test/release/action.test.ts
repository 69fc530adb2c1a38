import { expect, test } from "bun:test";
import { cpSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { OnGitHub, TOKEN } from "../support/github.ts";
import { BLOCK, BUGGY } from "../support/reviewers.ts";
import { BINARY, ROOT, Sandbox } from "../support/sandbox.ts";

const action = Bun.YAML.parse(readFileSync(join(ROOT, "action.yml"), "utf8"));
const examples = [...readFileSync(join(ROOT, "docs/ci.md"), "utf8").matchAll(/```yaml\n(.*?)```/gs)].map(
  ([, yaml]) => yaml,
);

test("the action, the manual's workflows and our own pass actionlint", () => {
  using box = new Sandbox({});
  cpSync(join(ROOT, ".github"), join(box.repo, ".github"), { recursive: true });
  cpSync(join(ROOT, "action.yml"), join(box.repo, "action.yml"));
  // actionlint reads only an action's inputs, so its steps are also checked as a workflow with the same ones.
  const inputs = Object.fromEntries(Object.keys(action.inputs).map((name) => [name, { type: "string" }]));
  const steps = {
    on: { workflow_call: { inputs } },
    jobs: { action: { "runs-on": "ubuntu-latest", steps: action.runs.steps } },
  };
  const workflows = examples
    .filter((yaml) => yaml.includes("runs-on"))
    .map((yaml) => yaml.replace(/OWNER\/godmode@\w+/, "./"));
  expect(workflows).toHaveLength(2);
  for (const [index, yaml] of [JSON.stringify(steps), ...workflows].entries())
    box.write({ [`.github/workflows/${index}.yml`]: yaml });
  const { exitCode, stdout } = Bun.spawnSync(["actionlint"], { cwd: box.repo });
  expect([exitCode, stdout.toString()]).toEqual([0, ""]);
});

/** Runs one of the action's scripts as the runner would, with `values` for its expressions. */
async function runStep(box, name, values) {
  const { run, env } = action.runs.steps.find((step) => step.name.startsWith(name));
  const given = Object.entries(env).map(([key, expression]) => [
    key,
    values[/\{\{ (.*) \}\}/.exec(expression)[1]] ?? "",
  ]);
  const runner = {
    GITHUB_ACTIONS: "true",
    GITHUB_API_URL: box.url,
    GITHUB_REPOSITORY: "acme/shop",
    PATH: `${dirname(BINARY)}:${box.env.PATH}`,
  };
  const child = Bun.spawn(["bash", "-eo", "pipefail", "-c", run], {
    cwd: box.clone,
    env: { ...box.env, ...runner, ...Object.fromEntries(given) },
  });
  return { stdout: await child.stdout.text(), exit: await child.exited };
}

test("its steps refuse a fork, and otherwise review and post", async () => {
  using box = new OnGitHub();
  box.push({ "src/cart.js": BUGGY });
  box.script("b", BLOCK);
  box.freshRunner();
  const from = (name) => ({
    "github.event.pull_request.number": "42",
    "github.event.pull_request.head.repo.full_name": name,
  });
  expect(await runStep(box, "Refuse", from("stranger/shop"))).toEqual({
    exit: 2,
    stdout: expect.stringMatching(/No verdict.*fork/),
  });
  expect((await runStep(box, "Refuse", {})).exit).toBe(2);
  expect((await runStep(box, "Refuse", from("acme/shop"))).exit).toBe(0);

  const inputs = { "inputs.token": TOKEN, "inputs.agents": "a, b", "inputs.args": "--author human\n--fresh" };
  const { exit, stdout } = await runStep(box, "Review", { ...from("acme/shop"), ...inputs });
  expect([exit, stdout]).toEqual([1, expect.stringMatching(/\/godmode dismiss.*::error file=src\/cart.js,line=3/s)]);
  expect([box.calls(), box.own().length]).toEqual([{ a: 1, b: 1, c: 0 }, 1]);
});

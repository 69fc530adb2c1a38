import { expect, test } from "bun:test";
import { cpSync, mkdirSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { OnGitHub, TOKEN } from "../support/github.ts";
import { answerAll, BLOCK, BUGGY, FIXED, reply } from "../support/reviewers.ts";
import { ROOT, Sandbox, writeFiles } from "../support/sandbox.ts";
import { run } from "./served.ts";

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

const stepsOf = (job) => examples.map((yaml) => Bun.YAML.parse(yaml)).find(({ jobs }) => jobs?.[job]).jobs[job].steps;

/** What actions/checkout does with the inputs that are used here: every branch, and a detached HEAD. */
const CHECKOUT = `git init -q && git remote add origin "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
git config http.extraHeader "Authorization: Basic $(printf 'x-access-token:%s' "$INPUT_TOKEN" | base64)"
git fetch -q origin && git checkout -q "$INPUT_REF"
[ "$INPUT_PERSIST" != false ] || git config --unset http.extraHeader`;

/** Plays a job as a runner would, from an empty folder and with no godmode, until a step fails. */
async function playJob(box, steps, { from = "acme/shop", number = 42 } = {}) {
  const temp = join(box.root, "temp");
  for (const folder of [box.clone, temp, box.paths.state, box.paths.cache])
    rmSync(folder, { recursive: true, force: true });
  mkdirSync(box.clone);
  const head = { sha: box.git("rev-parse", "topic"), repo: { full_name: from } };
  const github = { token: TOKEN, event: number ? { pull_request: { number, head } } : {} };
  writeFiles(temp, { "event.json": JSON.stringify(github.event), path: "" });
  const runner = {
    ...{ GITHUB_ACTIONS: "true", GITHUB_API_URL: box.url, GITHUB_SERVER_URL: box.url, GITHUB_REPOSITORY: "acme/shop" },
    ...{ GITHUB_BASE_REF: "main", GITHUB_HEAD_REF: "topic", GITHUB_ACTION_PATH: ROOT, RUNNER_TEMP: temp },
    ...{ GITHUB_EVENT_PATH: join(temp, "event.json"), GITHUB_PATH: join(temp, "path") },
  };
  let output = "";

  async function play(some, inputs) {
    const at = (path) => path.split(".").reduce((value, key) => value?.[key], { github, inputs }) ?? "";
    const filled = (values = {}) =>
      Object.fromEntries(
        Object.entries(values).map(([key, value]) => [
          key,
          `${value}`.replace(/\$\{\{ (\S+) \}\}/g, (_, path) => at(path)),
        ]),
      );
    for (const step of some) {
      const [, path, unless] = step.if ? /^(\S+) != '(.*)'$/.exec(step.if) : [];
      if (path && at(path) === unless) continue;
      const given = filled(step.with);
      const defaults = Object.fromEntries(Object.entries(action.inputs).map(([name, input]) => [name, input.default]));
      const checkout = {
        INPUT_TOKEN: given.token ?? TOKEN,
        INPUT_REF: given.ref,
        INPUT_PERSIST: given["persist-credentials"],
      };
      const exit = step.uses?.startsWith("OWNER/godmode")
        ? await play(action.runs.steps, { ...filled(defaults), ...given })
        : await shell(step.run ?? CHECKOUT, step.run ? filled(step.env) : checkout);
      if (exit !== 0) return exit;
    }
    return 0;
  }

  async function shell(script, own) {
    const PATH = `${box.read(runner.GITHUB_PATH).replaceAll("\n", ":")}${box.env.PATH}`;
    const env = { ...box.env, ...runner, PATH, ...own };
    const { exit, stdout, stderr } = await run(["bash", "-eo", "pipefail", "-c", script], { cwd: box.clone, env });
    output += stdout + stderr;
    return exit;
  }

  return { exit: await play(steps), output };
}

test("the manual's review job refuses a fork, and otherwise installs, checks out, reviews and posts", async () => {
  using box = new OnGitHub();
  box.push({ "src/cart.js": BUGGY });
  box.script("b", BLOCK);
  const steps = stepsOf("review").map((step) => ({
    ...step,
    with: { agents: "a, b", args: "--author human\n--fresh" },
  }));
  expect(await playJob(box, steps, { from: "stranger/shop" })).toEqual({
    exit: 2,
    output: expect.stringMatching(/No verdict.*fork/),
  });
  expect(readdirSync(box.clone)).toEqual([]);
  expect((await playJob(box, steps, { number: null })).exit).toBe(2);

  expect(await playJob(box, steps)).toEqual({
    exit: 1,
    output: expect.stringMatching(/\/godmode dismiss.*::error file=src\/cart.js,line=3/s),
  });
  expect([box.calls(), box.own().length]).toEqual([{ a: 1, b: 1, c: 0 }, 1]);
  expect(box.read(join(box.clone, ".git/config"))).not.toContain("Authorization");

  box.push({ "src/cart.js": FIXED });
  box.script("b", reply(true, [answerAll("fixed")]));
  expect(await playJob(box, steps)).toMatchObject({ exit: 0 });
  expect(box.own().map(({ body }) => body)).toEqual([expect.stringContaining("## godmode: agree")]);
});

test("the manual's verify job passes only a head that has a receipt", async () => {
  using box = new OnGitHub();
  box.push({ "src/cart.js": FIXED });
  expect(await playJob(box, stepsOf("verify"))).toEqual({ exit: 1, output: expect.stringMatching(/no receipt/i) });
  box.set({ test: "echo '1 pass'" });
  await box.review();
  expect((await box.godmode(["work", "gate"])).exit).toBe(0);
  expect(await playJob(box, stepsOf("verify"))).toMatchObject({ exit: 0 });
});

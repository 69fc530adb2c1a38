import { expect, test } from "bun:test";
import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import sarifSchema from "@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json";
import Ajv from "ajv";
import { pullRequestComment } from "../../src/report/markdown.ts";
import { reviewReport } from "../../src/report/review-markdown.ts";
import { sarif } from "../../src/report/sarif.ts";
import { serveModel } from "../agents/model/server.ts";
import { AGREE, BLOCK, BUGGY, CLEAN, finding, reply, Scripted } from "../support/reviewers.ts";
import { BINARY, ROOT, Sandbox } from "../support/sandbox.ts";

const { $schema, id, ...schema } = sarifSchema;
const validate = new Ajv().compile(schema);

function validRun(text) {
  const log = JSON.parse(text);
  validate(log);
  expect(validate.errors).toBeNull();
  return log.runs[0];
}

const PATH = "src/a b,c:#%é.js";
const CLAIM = "100% wrong\n::stop-commands::x ##[error]y @team #12 GH-3 [a](https://example.invalid) ![b](c) **d** {0}";

test("every format carries a blocker, and what the model wrote stays text", async () => {
  using box = new Scripted({ a: "openai" });
  box.write({ [PATH]: BUGGY });
  const vague = finding({ severity: "low", claim: "Naming is vague.", path: "../outside.js", quote: "nowhere()" });
  box.script("a", reply(false, [finding({ claim: CLAIM, path: PATH }), vague]));
  const { json } = await box.review();
  const [markdown, log, github] = await Promise.all(
    ["markdown", "sarif", "github"].map((format) => box.godmode(["work", "converge", json.run, "--format", format])),
  );
  expect([markdown.exit, log.exit, github.exit]).toEqual([1, 1, 1]);

  const html = Bun.markdown.html(markdown.stdout, { autolinks: true });
  expect(html).toContain("100% wrong");
  expect(html).not.toMatch(/<a |<img|<strong>d|@team|#12|GH-3/);

  const { results, invocations } = validRun(log.stdout);
  expect(invocations[0].executionSuccessful).toBe(true);
  expect(results.map(({ level, locations }) => [level, locations[0].physicalLocation])).toEqual([
    ["error", { artifactLocation: { uri: "src/a%20b%2Cc%3A%23%25%C3%A9.js" }, region: { startLine: 3 } }],
    ["note", { artifactLocation: { uri: "." } }],
  ]);

  expect(github.stdout.trimEnd().split("\n")).toEqual([
    expect.stringMatching(/^::error title=godmode::disagree/),
    expect.stringContaining("::error file=src/a b%2Cc%3A#%25é.js,line=3,title=godmode%3A high bug::100%25 wrong"),
    expect.stringMatching(/^::notice title=/),
  ]);
  expect(github.stdout).not.toContain("##[");

  const report = reviewReport(json);
  const [issue] = report.issues;
  const dismissed = { ...issue, status: "dismissed", blocking: false, reason: "Intended" };
  const closed = validRun(sarif({ ...report, issues: [dismissed, { ...issue, status: "fixed" }] }));
  expect(closed.results).toEqual([]);

  const long = { ...issue, claim: "@".repeat(900), quote: "`é".repeat(900) };
  const comment = pullRequestComment({ ...report, issues: Array(300).fill(long) });
  expect(Buffer.byteLength(comment)).toBeLessThan(65_536);
  expect(comment).toMatch(/^## godmode: disagree.*\*\*high\*\*.*\d+ more in SUMMARY.md.*### Next/s);
});

test.each([
  ["a reviewer that crashes", []],
  ["nothing to review", ["staged"]],
])("%s is no verdict in every format", async (_, target) => {
  using box = new Scripted({ a: "openai" }).plantBug();
  box.script("a", { sh: "echo 'Not logged in' >&2; exit 1" });
  const [markdown, log, github] = await Promise.all(
    ["markdown", "sarif", "github"].map((format) => box.godmode(["work", "review", ...target, "--format", format])),
  );
  expect([markdown.exit, log.exit, github.exit]).toEqual([2, 2, 2]);
  expect(markdown.stdout).toMatch(/^## godmode: .*no verdict/);
  expect(validRun(log.stdout).invocations[0].executionSuccessful).toBe(false);
  expect(github.stdout).toMatch(/^::error title=godmode::.*no verdict/);
});

test("the documented GitLab job reviews a detached checkout, and explains a shallow one", async () => {
  const examples = readFileSync(join(ROOT, "docs/ci.md"), "utf8").matchAll(/```yaml\n(.*?)```/gs);
  const [github, , gitlab] = [...examples].map(([, yaml]) => Bun.YAML.parse(yaml));
  // The lines before these two install godmode.
  const review = `${gitlab.review.script.slice(-2).join("\n")} --format github --out "$HOME/review"`;
  const comment = 'godmode work converge "$HOME/review" --format markdown || [ $? -le 2 ]';
  expect(gitlab.review.variables.GIT_DEPTH).toBe("0");
  using box = new Sandbox({ "src/cart.js": CLEAN });
  using model = serveModel(({ model }) => ({ text: model.includes("kimi") ? BLOCK : AGREE }));
  box.git("switch", "-qc", "release");
  box.commit({ "released.txt": "Already on the base branch\n" });
  box.git("switch", "-qc", "feature");
  box.commit({ "src/cart.js": BUGGY });
  symlinkSync(BINARY, join(box.bin, "godmode"));

  function clone(name, ...flags) {
    const folder = join(box.root, name);
    box.git("clone", "-q", ...flags, `file://${box.repo}`, folder);
    box.git("-C", folder, "switch", "-q", "--detach");
    return folder;
  }
  async function runStep(script, cwd) {
    const env = {
      ...{ ...box.env, OPENROUTER_BASE_URL: `${model.url}/v1`, OPENROUTER_API_KEY: "dummy" },
      ...{ CI_MERGE_REQUEST_TARGET_BRANCH_NAME: "release", AGENTS: github.jobs.review.steps[0].with.agents },
    };
    const child = Bun.spawn(["bash", "-e", "-c", script], { cwd, env, stderr: "ignore" });
    return [await child.exited, await child.stdout.text()];
  }

  const full = clone("full");
  expect(await runStep(review, full)).toEqual([1, expect.stringContaining("::error file=src/cart.js,line=3,")]);
  expect(await runStep(comment, full)).toEqual([0, expect.stringMatching(/^## godmode: disagree.*\(1 file,/s)]);
  const shallow = clone("shallow", "--depth=1", "--no-single-branch");
  expect(await runStep(review, shallow)).toEqual([64, expect.stringMatching(/^::error .*shallow clone.*fetch-depth/)]);
  expect(model.requests).toHaveLength(3);
});

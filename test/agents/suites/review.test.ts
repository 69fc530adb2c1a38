import { expect, test } from "bun:test";
import { AGREE, finding, reply } from "../../support/reviewers.ts";
import { ROOT } from "../../support/sandbox.ts";
import { CLIS, LINEAGES, RealPanel } from "../real-clis.ts";

const PASS = { text: AGREE };
const LOGGED_OUT = { status: 401, message: "Incorrect API key provided" };

/**
 * Clones this project, and commits two of its files anew, so that the change does not depend on the newest commit.
 * The second holds verdicts, so the pack ends in a read-check.
 */
function cloneProject(box) {
  box.git("config", "--global", "safe.directory", "*");
  box.git("clone", "-q", ROOT, ".");
  const path = "src/main.ts";
  const files = Object.fromEntries([path, "test/support/reviewers.ts"].map((name) => [name, box.read(name)]));
  box.commit(Object.fromEntries(Object.keys(files).map((name) => [name, null])));
  const lines = files[path].split("\n");
  const index = lines.findIndex((line) => line.startsWith("import "));
  return { commit: box.commit(files), path, line: index + 1, quote: lines[index] };
}

/** The answer, with the pack's read-check on its verdict. */
function withCheck(answer, request) {
  const code = [...request.text.matchAll(/<read-check>(\w+)<\/read-check>/g)].at(-1)?.[1];
  return answer.text ? { text: answer.text.replace("<verdict ", `<verdict check="${code}" `) } : answer;
}

/** Reviews the commit as a task of its own, so that no reply is reused. */
function reviewWith(box, { commit }, answers) {
  const task = `Task ${box.model.requests.length}`;
  box.model.script = (request) => withCheck(answers[request.cli], request);
  const agents = Object.keys(answers).join(",");
  return box.review(`commit:${commit}`, "--agents", agents, "--task", task, "--task-id", task.replace(" ", "-"));
}

test.each([...CLIS.map((cli) => [[cli]]), [CLIS]])(
  "%j review a commit of this project: exits 0, 2 and 1",
  async (clis) => {
    using box = new RealPanel(clis);
    const added = cloneProject(box);
    const before = box.fingerprint();
    const last = clis.at(-1);
    const passing = Object.fromEntries(clis.map((cli) => [cli, PASS]));

    const yes = await reviewWith(box, added, passing);
    expect(yes).toMatchObject({ exit: 0 });
    expect(yes.json.tree).toBe(box.git("rev-parse", `${added.commit}^{tree}`));
    expect(yes.json.passed_lineages.toSorted()).toEqual(clis.map((cli) => LINEAGES[cli]).sort());
    for (const cli of clis) expect(yes.json.per_agent[cli].usage.input_tokens).toBeGreaterThan(0);
    const shownTheLine = box.model.requests.filter(({ text }) => text.includes(`+${added.quote}`));
    expect(shownTheLine.map(({ cli }) => cli).sort()).toEqual(clis.toSorted());
    for (const { text } of shownTheLine) expect(text).toMatch(/<read-check>\w+<\/read-check>/);

    const none = await reviewWith(box, added, { ...passing, [last]: LOGGED_OUT });
    expect(none).toMatchObject({ exit: 2 });
    expect(none.json.missing_lineages).toEqual([LINEAGES[last]]);
    expect(none.json.per_agent[last]).toMatchObject({ verdict: null, failure: { kind: "auth" } });

    // Last, since an open blocker stands against this code from now on.
    const block = { text: reply(false, [finding({ ...added, line: added.line + 7 })]) };
    const no = await reviewWith(box, added, { ...passing, [last]: block });
    expect(no).toMatchObject({ exit: 1 });
    expect(no.json.disagreeing_lineages).toEqual([LINEAGES[last]]);
    expect(no.json.blockers).toMatchObject([
      { agent: last, verified: true, evidence: { file_path: added.path, line_number: added.line } },
    ]);

    expect(box.fingerprint()).toBe(before);
  },
);

test("five CLIs that fail in five ways give no verdict, and each kind is reported", async () => {
  using box = new RealPanel(CLIS);
  const answers = {
    claude: { status: 500, message: "Something broke" },
    codex: { status: 429, message: "Rate limit reached" },
    gemini: { status: 429, message: "Quota exceeded for requests per day" },
    qwen: LOGGED_OUT,
    opencode: { text: "" },
  };

  const { exit, json } = await reviewWith(box, cloneProject(box), answers);

  expect(CLIS.map((cli) => json.per_agent[cli].failure?.kind)).toEqual([
    "provider",
    "rate_limit",
    "quota",
    "auth",
    "empty",
  ]);
  expect(json.decision).toBe("incomplete");
  expect(exit).toBe(2);
});

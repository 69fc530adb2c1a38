import { expect, test } from "bun:test";
import { AGREE, finding, reply } from "../../support/reviewers.ts";
import { ROOT } from "../../support/sandbox.ts";
import { CLIS, LINEAGES, RealPanel } from "../real-clis.ts";

const MAX_PATCH_LENGTH = 60_000;
const PASS = { text: AGREE };
const LOGGED_OUT = { status: 401, message: "Incorrect API key provided" };

/** A line of source that the commit adds, and that its file holds only once. */
function addedLine(box, commit) {
  if (box.git("diff", `${commit}^`, commit).length > MAX_PATCH_LENGTH) return undefined;
  const paths = box.git("diff", "--name-only", "--diff-filter=AM", `${commit}^`, commit, "--", "src/*.ts");
  for (const path of paths.split("\n").filter(Boolean)) {
    const patch = box.git("diff", `${commit}^`, commit, "--", path).split("\n");
    const lines = box
      .git("grep", "-hn", "", commit, "--", path)
      .split("\n")
      .map((line) => line.replace(/^\d+:/, ""));
    const isUnique = (line) => lines.filter((other) => other.includes(line.trim())).length === 1;
    const isPlainCode = (line) => /^ *(const|return|export) [ -~]{30,}$/.test(line) && !line.includes("]]>");
    const index = lines.findIndex((line) => isPlainCode(line) && patch.includes(`+${line}`) && isUnique(line));
    if (index >= 0) return { commit, path, line: index + 1, quote: lines[index] };
  }
  return undefined;
}

/** Clones this project, and picks its newest commit of modest size that adds code. */
function cloneProject(box) {
  box.git("config", "--global", "safe.directory", "*");
  box.git("clone", "-q", ROOT, ".");
  for (const commit of box.git("rev-list", "--min-parents=1", "--max-parents=1", "HEAD").split("\n").filter(Boolean)) {
    const found = addedLine(box, commit);
    if (found) return found;
  }
  // A shallow clone may hold no such commit, so one of the project's files is added anew.
  const path = "src/main.ts";
  const source = box.read(path);
  box.commit({ [path]: null });
  return addedLine(box, box.commit({ [path]: source }));
}

/** Reviews the commit as a task of its own, so that no reply is reused. */
function reviewWith(box, { commit }, answers) {
  const task = `Task ${box.model.requests.length}`;
  box.model.script = ({ cli }) => answers[cli];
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

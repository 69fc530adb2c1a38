import { join } from "node:path";
import { askOne } from "../../panel/ask.ts";
import type { Run } from "../../panel/run.ts";
import type { Candidate } from "../../panel/seating.ts";
import { diffChange, patchBetween } from "../../repo/diff.ts";
import { writeBlob } from "../../repo/entries.ts";
import { readBlobs } from "../../repo/objects.ts";
import { withTreeIndex, writeTree } from "../../repo/scratch.ts";
import { snapshotWorktree } from "../../repo/snapshot.ts";
import type { ChangeUnderReview } from "../../review/change.ts";
import type { KnownIssue, Reproduction } from "../../review/issues/issue.ts";
import { statementElements } from "../../review/pack/history.ts";
import { branch, leaf } from "../../review/pack/xml.ts";
import { writersPlace } from "../../review/place.ts";
import { writePrivateFile } from "../../system/files.ts";
import { isSecretFile } from "../../system/secret-files.ts";
import { isAgentConfig } from "../../workspace/agent-config.ts";
import { maskCredentials, masked } from "../../workspace/credentials.ts";
import { type PreparedTests, prepareTests } from "../../workspace/prepare-tests.ts";
import type { Sandbox } from "../../workspace/sandbox/level.ts";
import { isTestFile } from "../../workspace/test-files.ts";
import type { TestRun } from "../../workspace/test-outcome.ts";
import { runTests, type TestSetup, withAgentCopy, withCopy } from "../../workspace/tests.ts";
import proveRequest from "../prompts/prove.md" with { type: "text" };
import type { ReviewPanel } from "./cross-examine.ts";
import type { ReviewIssue } from "./outcome.ts";
import { type Proof, whyNoEvidence } from "./proof.ts";

const MAX_PROOFS = 8;
const MAX_TEST_BYTES = 100_000;

interface ProofPanel extends ReviewPanel {
  suite: Suite;
}

/** A test command, as it ran on the change before any test was added. */
export interface Suite extends PreparedTests {
  command: string;
}

/** Throws if the command gives another result in the sandbox. */
export async function prepareSuite(
  run: Run,
  { repo, change }: ChangeUnderReview,
  sandbox: Sandbox,
  command: string,
): Promise<Suite> {
  run.progress.note(`Trying the tests in the sandbox: ${command}`);
  const timeoutSeconds = run.options.timeout ?? run.config.timeout;
  const wanted: TestSetup = {
    scratch: run.scratch,
    subfolder: "",
    timeoutSeconds,
    sandbox,
    ignoredFiles: "dependencies",
  };
  // The change may be a stranger's patch, so it is the user's own working tree that is also run unconfined.
  const { tree } = await snapshotWorktree(repo);
  const { setup, run: own } = await prepareTests(repo, tree, wanted, command);
  const baseline =
    tree === change.tree ? own : await withCopy(repo, change.tree, setup, (copy) => runTests(copy, command));
  return { command, setup, run: baseline };
}

function runOn({ question, suite }: ProofPanel, tree: string): Promise<TestRun> {
  return withCopy(question.reviewed.repo, tree, suite.setup, (copy) => runTests(copy, suite.command));
}

/** The snapshot with the test as it was written, whatever the author has made of that file since. */
function withTest({ question }: ReviewPanel, { path, content, executable }: Reproduction): Promise<string> {
  const { repo, change } = question.reviewed;
  return withTreeIndex(repo, change.tree, async (git) => {
    const oid = await writeBlob(repo, content);
    await git(["update-index", "--add", "--replace", "--cacheinfo", executable ? "100755" : "100644", oid, path]);
    return writeTree(git);
  });
}

async function keepEvidence(
  { run, question }: ReviewPanel,
  id: string,
  tree: string,
  failure: TestRun,
): Promise<string | null> {
  const { repo, change } = question.reviewed;
  writePrivateFile(join(run.dir, `proof-${id}.log`), failure.output);
  if (tree === change.tree) return null;
  const patch = join(run.dir, `proof-${id}.patch`);
  writePrivateFile(patch, await patchBetween(repo, change.tree, tree));
  return patch;
}

/** The test that the agent wrote, or why there is none. */
async function writeTest(
  panel: ProofPanel,
  agent: Candidate,
  issue: ReviewIssue,
  command: string,
): Promise<Reproduction | string> {
  const { repo, view } = panel.question.reviewed;
  const baseTree = await view.readerTree();
  const prompt = branch("proof", {}, [
    leaf("ask", {}, proveRequest),
    branch("issue", { id: issue.id, path: issue.file_path, line: issue.line_number }, statementElements(issue)),
    leaf("test-command", {}, await masked(command)),
  ]);
  const { failure, tree } = await withAgentCopy(repo, baseTree, panel.suite.setup, async ({ dir, capture }) => {
    const answer = await askOne(
      panel.run,
      { agent, name: agent.name },
      {
        role: "prove",
        access: "write",
        label: () => `${agent.name}, proving ${issue.id}`,
        prompt: () => prompt,
        place: writersPlace(dir),
      },
    );
    return { failure: answer.failure, tree: await capture() };
  });

  const [file, another] = await diffChange(repo, { baseTree, tree, baseCommit: null });
  if (!file) return failure ? `${agent.name} failed (${failure.kind})` : `${agent.name} wrote no test`;
  const { path, status, mode, opaque, newOid } = file;
  const isNewTest =
    status === "added" &&
    mode.startsWith("100") &&
    !opaque &&
    isTestFile(path) &&
    !isAgentConfig(path) &&
    !isSecretFile(path);
  const [content] = await readBlobs(repo, [newOid ?? ""]);
  if (another || !isNewTest || !content || content.length > MAX_TEST_BYTES)
    return `${agent.name} did not add just one new test file`;
  const text = content.toString();
  // The test is stored and shown as it is, and with masks it could fail for their sake.
  if ((await maskCredentials(text)).text !== text) return `the test by ${agent.name} holds what may be a credential`;
  return { path, content: text, executable: mode === "100755", command };
}

function unproved({ id }: KnownIssue, detail: string): Proof {
  return { issue: id, outcome: "not_reproduced", detail, patch: null };
}

async function tryTest(panel: ProofPanel, issue: ReviewIssue, reproduction: Reproduction): Promise<Proof> {
  const tree = await withTest(panel, reproduction);
  const first = await runOn(panel, tree);
  const doubt = whyNoEvidence(first);
  if (doubt) return unproved(issue, doubt);
  if (whyNoEvidence(await runOn(panel, tree))) return unproved(issue, "its test failed once, but not twice");
  const patch = await keepEvidence(panel, issue.id, tree, first);
  return { issue: issue.id, outcome: "reproduced", detail: `${reproduction.path} fails`, reproduction, patch };
}

/** Has a test written for each blocker, and runs it. Failing to reproduce one clears nothing. */
export async function prove(panel: ProofPanel, issues: ReviewIssue[]): Promise<Proof[]> {
  const { command, run: baseline } = panel.suite;
  const blockers = issues.filter(
    ({ blocking, fingerprint, reproduction }) => blocking && !fingerprint && !reproduction,
  );
  const writers = [...panel.reviewers.map(({ agent }) => agent), ...panel.spares].filter(({ seesFiles }) => seesFiles);
  const [anyWriter] = writers;
  if (blockers.length === 0) return [];
  if (!anyWriter) return blockers.map((issue) => unproved(issue, "no agent here can write files"));
  if (!["passed", "no test ran"].includes(baseline.outcome)) {
    writePrivateFile(join(panel.run.dir, "tests.log"), baseline.output);
    return blockers.map((issue) =>
      unproved(issue, "the suite fails without a new test; see tests.log in the run folder"),
    );
  }

  const written = await Promise.all(
    blockers.map(async (issue, index) => {
      if (index >= MAX_PROOFS) return `only ${MAX_PROOFS} blockers are tried in a round`;
      return writeTest(panel, writers.find(({ name }) => issue.raised_by.includes(name)) ?? anyWriter, issue, command);
    }),
  );
  // One at a time: suites use fixed ports and files.
  const proofs: Proof[] = [];
  for (const [index, issue] of blockers.entries()) {
    const test = written[index] ?? "";
    proofs.push(typeof test === "string" ? unproved(issue, test) : await tryTest(panel, issue, test));
  }
  return proofs;
}

/** Runs the tests of issues that earlier rounds reproduced with this suite. */
export async function rerunProofs(panel: ProofPanel, open: KnownIssue[]): Promise<Proof[]> {
  const proofs: Proof[] = [];
  for (const { id, reproduction } of open) {
    if (reproduction?.command !== panel.suite.command) continue;
    panel.run.progress.note(`Running the test of issue ${id} again`);
    const tree = await withTest(panel, reproduction);
    const result = await runOn(panel, tree);
    const proof = { issue: id, reproduction };
    const { outcome } = result;
    if (outcome === "passed")
      proofs.push({ ...proof, outcome: "mended", detail: `${reproduction.path} passes now`, patch: null });
    else
      proofs.push({
        ...proof,
        outcome: "reproduced",
        detail: `${outcome === "failed" ? "the suite still fails" : outcome} with ${reproduction.path}`,
        patch: await keepEvidence(panel, id, tree, result),
      });
  }
  return proofs;
}

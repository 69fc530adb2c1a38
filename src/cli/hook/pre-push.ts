import type { Database } from "bun:sqlite";
import { isatty } from "node:tty";
import type { ArgsDef } from "citty";
import { runReview } from "../../commands/review.ts";
import { branchOf, isBranch, type NewCommits, newCommits, type PushedBranch, parsePush } from "../../hosts/push.ts";
import { credentialsInHistory } from "../../hosts/push-credentials.ts";
import { refsOfRunningPush } from "../../hosts/push-dry-run.ts";
import { findMergeBase } from "../../repo/base.ts";
import type { Target } from "../../repo/change.ts";
import { resolveCommit } from "../../repo/history.ts";
import { openRepo, type Repo } from "../../repo/open.ts";
import { issueListText } from "../../report/issue-list.ts";
import { oneLine, sections } from "../../report/text.ts";
import { baseInForce } from "../../review/task.ts";
import { openDatabase } from "../../store/database.ts";
import { unfinishedReview } from "../../store/runs.ts";
import { rememberedBase } from "../../store/task-bases.ts";
import { Exit, type ExitCode, GodmodeError } from "../../system/errors.ts";
import { readInputText } from "../../system/files.ts";
import { shellWords } from "../../system/shell-words.ts";
import { approvalOf } from "../../work/gate/approval.ts";
import { taskIssues } from "../../work/issues.ts";
import { recordedCommand } from "../asking.ts";
import { command, type Invocation } from "../command.ts";
import { failureOutput } from "../failure.ts";
import { refuseCodexSandbox } from "../host-sandbox.ts";
import { waitForRun } from "../runs/follow.ts";
import { PANEL_FLAGS } from "../work/review-flags.ts";
import { reviewOutput } from "../work/review-output.ts";

const FLAGS = {
  remote: { type: "positional", required: false, description: "The remote's name, as git gives it" },
  url: { type: "positional", required: false, description: "Its address, as git gives it" },
  author: PANEL_FLAGS.author,
} as const satisfies ArgsDef;

const MAX_LISTED = 10;
const MANY_COMMITS = 50;

interface Judged {
  branch: string;
  commit: string;
  exit: ExitCode;
  /** An approval's status, `reviewed`, `pushed` where the remote has every commit, or `error`. */
  status: string;
  text: string;
  /** The same review, to be run by hand. */
  review_command?: string;
}

/** The whole branch against its base, as in any review. Where that would leave new commits out, those commits, be they the whole history. */
async function targetOf(
  db: Database,
  repo: Repo,
  ref: PushedBranch,
  commit: string,
  pushed: NewCommits,
): Promise<Target> {
  const branch = branchOf(repo, ref);
  const remembered = rememberedBase(db, repo.id, branch);
  const base = await baseInForce(repo, { remembered, branch }).catch((error: unknown) => {
    if (error instanceof GodmodeError && error.code === "repo.no_base") return null;
    throw error;
  });
  const fork = base && (await findMergeBase(repo, base, commit));
  // A base that exists only here, as main does before its first push, vouches for nothing.
  const isLocal = base?.ref === base?.name;
  // Nor does a parent branch, when its commits go along to some other branch than this one's own.
  const isBypassed =
    Boolean(remembered) && ![branch, base?.name].some((name) => ref.remoteRef === `refs/heads/${name}`);
  const isUnpushed = fork !== null && (isLocal || isBypassed) && pushed.all.has(fork);
  if (!fork || isUnpushed)
    return { kind: "range", from: pushed.start ?? repo.emptyTree, to: commit, fromMergeBase: false };
  const isTip = (await resolveCommit(repo, branch).catch(() => null)) === commit;
  return { kind: "branch", name: isTip ? branch : commit };
}

async function judge(invocation: Invocation<typeof FLAGS>, repo: Repo, ref: PushedBranch): Promise<Judged> {
  const { app, args } = invocation;
  const branch = branchOf(repo, ref);
  const commit = await resolveCommit(repo, ref.commit);
  const pushed = await newCommits(repo, ref, args.remote ?? app.env.PRE_COMMIT_REMOTE_NAME);
  if (pushed.all.size === 0) return { branch, commit, exit: Exit.yes, status: "pushed", text: "no commit is new" };

  using db = openDatabase(app.paths);
  const target = await targetOf(db, repo, ref, commit, pushed);
  const range = target.kind === "range" ? target : null;
  const isNamed = target.kind === "branch" && target.name === branch;
  const from = pushed.start?.slice(0, 12) ?? repo.emptyTree;
  const words = range ? [`${from}..${commit.slice(0, 12)}`] : ["branch", isNamed ? branch : commit];
  const review_command = shellWords(["godmode", "work", "review", ...words, ...(isNamed ? [] : ["--task-id", branch])]);
  const about = { branch, commit, review_command };

  if (pushed.all.size > MANY_COMMITS) app.log(`Looking for credentials in the new commits of ${oneLine(branch)}\n`);
  const leaks = await credentialsInHistory(db, repo, target, branch, pushed.all);
  if (leaks.length > 0) {
    const list = leaks.map((one) => oneLine(`${one.commit.slice(0, 12)} ${one.path}:${one.line} (${one.kind})`));
    const text = [
      "a later commit takes out a credential that an earlier one would still publish:",
      ...list.slice(0, MAX_LISTED).map((line) => `  ${line}`),
      "Squash the two with git rebase -i, so that no commit holds it.",
      `If it is no secret, dismiss the issue that this raises: godmode work review commit:${leaks[0]?.commit.slice(0, 12)}`,
    ].join("\n");
    return { branch, commit, exit: Exit.no, status: "blocked", text };
  }

  // The stop hook may have left a review of this very work running. However that ends, the approval is looked up anew.
  const underWay = unfinishedReview(db, repo.id, branch, "");
  if (underWay) await waitForRun(app, underWay.id, undefined).catch(() => app.signal.throwIfAborted());

  const { status, detail, blockers } = await approvalOf(db, repo, commit, { branch, base: range?.from });
  if (status === "blocked") {
    const issues = taskIssues(db, repo, { all: true }).issues.filter(
      ({ id, blocking }) => blocking && blockers?.includes(id),
    );
    const list = issues.length > 0 && issueListText(branch, issues, app.style);
    const next = 'Fix the blockers. If one is wrong: godmode work dismiss ID --reason "why"';
    return { ...about, exit: Exit.no, status, text: sections(oneLine(detail), list, next) };
  }
  if (status !== "none") return { ...about, exit: Exit.yes, status, text: oneLine(detail) };

  const { exit, text } = await recordedCommand({
    kind: "work review",
    examples: [],
    args: FLAGS,
    async run({ context }) {
      const request = { target, taskId: branch, mode: "implement", task: "", context: "" } as const;
      const panel = { author: args.author, selfReview: false, fresh: false };
      return reviewOutput(await runReview(context, { ...request, extraFiles: [] }, panel), app.style);
    },
  }).run(invocation as never);
  return { ...about, exit, status: "reviewed", text };
}

function stoppedText(stopped: Judged[]): string {
  const commands = stopped.flatMap(({ review_command }) => (review_command ? `  ${oneLine(review_command)}` : []));
  return [
    `The push is stopped by ${oneLine(stopped.map(({ branch }) => branch).join(", "))}. Do as it says above, commit any fix on that branch, and push again.`,
    ...(commands.length > 0 ? ["To review by hand, with any flags:", ...commands] : []),
    "To push without a yes: git push --no-verify",
  ].join("\n");
}

export default command({
  examples: ['godmode hook pre-push "$@"'],
  isHook: true,
  args: FLAGS,
  async run(invocation) {
    const { app } = invocation;
    const listed = isatty(0) ? [] : parsePush(await readInputText("-", "git's list of refs"));
    const refs = listed.length > 0 ? listed : await refsOfRunningPush(app);

    const judged: Judged[] = [];
    for (const ref of refs.filter(isBranch)) {
      refuseCodexSandbox(app);
      const repo = await openRepo(app);
      const one = await judge(invocation, repo, ref).catch((error: unknown): Judged => {
        const { exit, text } = failureOutput(error, app.style);
        return { branch: branchOf(repo, ref), commit: ref.commit, exit, status: "error", text };
      });
      app.signal.throwIfAborted();
      judged.push(one);
    }

    const stopped = judged.filter(({ exit }) => exit !== Exit.yes);
    const text = sections(
      ...judged.map(({ branch, status, text }) => {
        const isReport = status === "reviewed" || status === "error";
        return `${app.style.paint("bold", `godmode, ${oneLine(branch)}:`)}${isReport ? "\n" : " "}${text}`;
      }),
      stopped.length > 0 && stoppedText(stopped),
    );
    const exit =
      stopped.length === 0 ? Exit.yes : stopped.some((one) => one.exit === Exit.no) ? Exit.no : Exit.noVerdict;
    return { exit, json: { branches: judged.map((one) => ({ ...one, text: Bun.stripANSI(one.text) })) }, text };
  },
});

import type { Database } from "bun:sqlite";
import { existsSync } from "node:fs";
import { isatty } from "node:tty";
import { hostCalled } from "../../agents/host.ts";
import {
  commitAtStart,
  decideStop,
  MAX_BLOCKS,
  type Memory,
  noEvent,
  openSession,
  parseStopEvent,
  type StopEvent,
} from "../../hosts/stop.ts";
import { findMergeBase } from "../../repo/base.ts";
import type { Target } from "../../repo/change.ts";
import { findRepo, type Repo } from "../../repo/open.ts";
import { excerpt } from "../../report/text.ts";
import { resolveTask } from "../../review/task.ts";
import { openDatabase } from "../../store/database.ts";
import { digest } from "../../system/digest.ts";
import { Exit, GodmodeError } from "../../system/errors.ts";
import { readInputText } from "../../system/files.ts";
import { type App, command, type Output } from "../command.ts";
import { callerOf } from "../detach.ts";
import { failureOutput } from "../failure.ts";
import { secondsFlag } from "../flags.ts";
import type { Finding, StopOptions, Work } from "./stop-review.ts";

/** Under the shortest limit that a host sets by default. */
const DEFAULT_WAIT = 50;
/** For a step that cannot be left halfway, such as starting the review. */
const GRACE_MS = 6000;
const MAX_EVENT_BYTES = 50_000_000;
const STILL_RUNNING = "The review goes on, and is reported at the next stop. There is no verdict yet.";

/** Hosts take exit 1 as a pass and exit 2 as a block, so the exit is always 0 and the reply says it all. */
function reply(json: { decision: "block"; reason: string } | { systemMessage: string } | null): Output {
  return { exit: Exit.yes, json: json ?? {}, text: "", asJson: json !== null };
}

function tellUser(message: string | undefined): Output {
  return reply(message ? { systemMessage: `godmode: ${excerpt(message, 1500)}` } : null);
}

function failureText(error: unknown, { style }: App): string {
  return `The work was not reviewed. ${failureOutput(error, style).text}`;
}

/** A default branch with no remote copy is its own base, which would hide whatever the model commits. */
async function workAtStop(db: Database, repo: Repo, event: StopEvent, { starts }: Memory): Promise<Work> {
  const workOf = async (target: Target): Promise<Work> => ({
    db,
    repo,
    target,
    ...(await resolveTask(repo, target, { db })),
  });
  const work = await workOf({ kind: "since-base" });
  if (!repo.branch || work.change.base?.label !== repo.branch) return work;
  const start = starts[repo.branch] ?? (await commitAtStart(repo, event));
  starts[repo.branch] = start;
  const fork = await findMergeBase(repo, { commits: [start] }, work.change.headCommit);
  return fork && fork !== repo.head ? workOf({ kind: "against", ref: fork }) : work;
}

async function atStop(app: App, repo: Repo, event: StopEvent, options: StopOptions): Promise<Output> {
  using session = openSession(app.paths, repo.root, event.session_id);
  if (!session) return reply(null);
  const before = session.memory;
  let code = "";

  async function look(): Promise<Finding> {
    using db = openDatabase(app.paths);
    const work = await workAtStop(db, repo, event, before);
    const { tree, baseTree } = work.change;
    code = digest([work.task.name, baseTree, tree]);
    if (tree === baseTree) return { found: "nothing new" };
    if (code === before.reported) {
      const isUnmended = before.streak > 0 && before.streak <= MAX_BLOCKS;
      const text = isUnmended ? "Nothing has changed since blockers were found. See: godmode work issues" : undefined;
      return { found: "nothing new", text };
    }
    const { findBlockers } = await import("./stop-review.ts");
    return await findBlockers(app, work, before.waiting, options);
  }

  const { found, text, handover } = await Promise.race([
    look().catch((error): Finding => ({ found: "no blockers", text: failureText(error, app) })),
    Bun.sleep(options.deadline + GRACE_MS - Date.now()).then((): Finding => ({ found: "running" })),
  ]);
  // What an interrupted stop found has reached nobody.
  if (app.signal.aborted) return reply(null);
  const { blocks, memory } = decideStop(before, found, code, event);
  session.save(memory);
  if (blocks && handover) return reply({ decision: "block", reason: handover });
  if (found === "running") return tellUser(`${STILL_RUNNING} ${text ?? ""}`);
  return tellUser(handover ? `The model was sent back ${MAX_BLOCKS} times, and is now let go. ${text}` : text);
}

export default command({
  examples: ["godmode hook stop --host claude --wait 540"],
  isHook: true,
  args: {
    host: { type: "string", valueHint: "NAME", description: "The coding tool that runs the hook; it is the author" },
    author: { type: "string", valueHint: "LINEAGE", description: "Who wrote the change, if not the host's lineage" },
    wait: {
      type: "string",
      valueHint: "SECONDS",
      description: `How long to wait for a review; ${DEFAULT_WAIT} by default. Keep it 10 under the host's limit`,
    },
  },
  async run(invocation) {
    const { app, args } = invocation;
    if (callerOf(app)) return (await import("./stop-review.ts")).automaticReview.run(invocation as never);
    // A person at a terminal gets the error as any other.
    if (isatty(0)) throw noEvent();
    try {
      const deadline = performance.timeOrigin + (secondsFlag("wait", args.wait) ?? DEFAULT_WAIT) * 1000;
      const event = parseStopEvent(await readInputText("-", "the event", MAX_EVENT_BYTES));
      const there = { ...app, cwd: existsSync(event.cwd) ? event.cwd : app.cwd, log: () => {} };
      const repo = await findRepo(there);
      if (!repo) return reply(null);
      const author = args.author ?? hostCalled(args.host ?? "", app.env)?.lineage;
      return await atStop(there, repo, event, { deadline, author });
    } catch (error) {
      return error instanceof GodmodeError && error.code === "repo.bare"
        ? reply(null)
        : tellUser(failureText(error, app));
    }
  },
});

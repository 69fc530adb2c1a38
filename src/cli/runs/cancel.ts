import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { LOCK_FILE } from "../../store/runs.ts";
import { sendSignal } from "../../system/descendants.ts";
import { Exit, GodmodeError } from "../../system/errors.ts";
import { command } from "../command.ts";
import { refuseCodexSandbox } from "../host-sandbox.ts";
import { follow } from "./follow.ts";
import { openRun, RUN_ARGUMENT } from "./stored.ts";

const PATIENCE_SECONDS = 10;

/** A recorded pid can be another process's: reused since, or from another container. */
function hasOpen(pid: number, path: string): boolean {
  try {
    if (process.platform !== "linux") {
      return Bun.spawnSync(["/usr/sbin/lsof", "-t", "-a", "-p", String(pid), "--", path], { env: {} }).success;
    }
    const { dev, ino } = statSync(path);
    return readdirSync(`/proc/${pid}/fd`)
      .map((fd) => statSync(`/proc/${pid}/fd/${fd}`, { throwIfNoEntry: false }))
      .some((file) => file?.dev === dev && file.ino === ino);
  } catch {
    return false; // It has ended, or is another user's.
  }
}

export default command({
  examples: ["godmode runs cancel 3fa9c1"],
  args: RUN_ARGUMENT,
  async run({ app, args }) {
    refuseCodexSandbox(app);
    const found = openRun(app, args.id);
    const { run, dir } = found;
    const signalled = run.status === "running" && hasOpen(run.pid, join(dir, LOCK_FILE));
    if (signalled) {
      // SIGCONT, since a run that was suspended with Ctrl-Z handles nothing until it resumes.
      for (const signal of ["SIGTERM", "SIGCONT"] as const) sendSignal(run.pid, signal);
    }
    const { id, status } = await follow({ ...app, log: () => {} }, found, signalled ? PATIENCE_SECONDS : 0);
    if (status === "running") {
      const message = signalled ? `Run ${id} has not stopped yet.` : `Run ${id} is held by a process out of reach.`;
      const hint = signalled ? `Follow it with: godmode runs wait ${id}` : "Cancel it from where it was started.";
      throw new GodmodeError("run.not_stopped", message, hint, Exit.running);
    }
    const cancelled = signalled && status !== "finished";
    const text = cancelled ? `Cancelled run ${id}.` : `Run ${id} had already ended (${status}).`;
    return { exit: Exit.yes, json: { run: id, dir, status, cancelled }, text };
  },
});

import type { Database } from "bun:sqlite";
import { basename } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { isatty } from "node:tty";
import { paneStatuses } from "../../fleet/manage.ts";
import { stopAbandonedTurns } from "../../fleet/pane-slot.ts";
import { runStatuses } from "../../panel/status.ts";
import { paneRow, statusText } from "../../report/fleet.ts";
import { runJson } from "../../report/runs.ts";
import { openDatabase } from "../../store/database.ts";
import { closeDeadRuns } from "../../store/runs.ts";
import { Exit } from "../../system/errors.ts";
import type { App } from "../command.ts";
import { command, type Output } from "../command.ts";

const WATCH_MS = 2000;

async function status(app: App, db: Database, named: string | undefined): Promise<Output> {
  closeDeadRuns(db, app.paths);
  stopAbandonedTurns(app.paths);
  const runs = runStatuses(db, app.paths, named && basename(named));
  const fleet = named ? [] : (await paneStatuses(app)).map(paneRow);
  const listed = runs.map(({ run, dir, seats, logs }) => {
    const counts = Object.entries(logs).map(([log, count]) => [log.replace("-", "_"), count]);
    return { ...runJson(run, dir), agents: seats, logs: Object.fromEntries(counts) };
  });
  return { exit: Exit.yes, json: { runs: listed, fleet }, text: statusText(runs, fleet, app.style) };
}

async function watch(app: App, look: () => Promise<Output>, json: boolean): Promise<Output> {
  const screen = isatty(1) && !json ? (await import("log-update")).default : undefined;
  for (let shown = ""; ; ) {
    const output = await look();
    const states = JSON.stringify(output.json);
    if (screen) screen(output.text);
    else if (!json && states !== shown) await Bun.write(Bun.stdout, `${output.text}\n\n`);
    shown = states;
    await pause(WATCH_MS, undefined, { signal: app.signal }).catch(() => {});
    if (!app.signal.aborted) continue;
    screen?.clear();
    screen?.done();
    return { ...output, exit: Exit.interrupted };
  }
}

export default command({
  examples: ["godmode work status", "godmode work status --watch"],
  args: {
    watch: { type: "boolean", description: "Keep it up to date until Ctrl-C" },
    run: { type: "string", valueHint: "ID", description: "One run, by its id or its folder" },
  },
  async run({ app, args, json }) {
    using db = openDatabase(app.paths);
    const look = (): Promise<Output> => status(app, db, args.run);
    return await (args.watch ? watch(app, look, json) : look());
  },
});

import { lstatSync } from "node:fs";
import { join } from "node:path";
import { isatty } from "node:tty";
import { overview } from "../insights/overview.ts";
import { dashboardPage } from "../report/dashboard/page.ts";
import { counted, oneLine } from "../report/text.ts";
import { openDatabase } from "../store/database.ts";
import { closeDeadRuns } from "../store/runs.ts";
import { type Env, inheritable } from "../system/environment.ts";
import { codeOf, Exit, GodmodeError, messageOf } from "../system/errors.ts";
import { typedPath, writePrivateFile } from "../system/files.ts";
import { command } from "./command.ts";

function writePage(file: string, page: string): void {
  try {
    // The page takes the place of what is there, which must not be a link or a device.
    if (lstatSync(file, { throwIfNoEntry: false })?.isFile() === false) throw new Error("it is not a regular file");
    writePrivateFile(file, page);
  } catch (error) {
    const cause = codeOf(error) === "ENOENT" ? "its folder does not exist" : messageOf(error);
    throw new GodmodeError("dashboard.unwritable", `Cannot write ${file}: ${cause}.`, "Name another file with --out.");
  }
}

/** The browser is the user's and outlives us, so it is not one of the processes that godmode tracks and ends. */
function openInBrowser(file: string, env: Env): boolean {
  const onMac = process.platform === "darwin";
  const hasScreen = onMac ? !env.SSH_CONNECTION : env.DISPLAY || env.WAYLAND_DISPLAY;
  const opener = Bun.which(onMac ? "open" : "xdg-open", { PATH: env.PATH });
  if (!opener || !hasScreen || env.CI || !isatty(0) || !isatty(1)) return false;
  Bun.spawn([opener, file], {
    cwd: "/",
    env: inheritable(env),
    stdio: ["ignore", "ignore", "ignore"],
    detached: true,
  }).unref();
  return true;
}

export default command({
  examples: ["godmode dashboard", "godmode dashboard --out history.html --no-open"],
  args: {
    out: { type: "string", valueHint: "FILE", description: "Where to write the page; by default, the state folder" },
    open: { type: "boolean", default: true, description: "Write the page without opening it" },
  },
  async run({ app, args, json }) {
    const file = args.out === undefined ? join(app.paths.state, "dashboard.html") : typedPath(app, args.out);
    const db = openDatabase(app.paths);
    closeDeadRuns(db, app.paths);
    const shown = await overview(db, app.paths);
    writePage(file, dashboardPage(shown));
    const opened = args.open && !json && openInBrowser(file, app.env);
    return {
      exit: Exit.yes,
      json: { file, runs: shown.runs.length },
      text: `Wrote ${oneLine(file)}, with ${counted(shown.runs.length, "run")}.${opened ? " Opening it." : ""}`,
    };
  },
});

import { isatty } from "node:tty";
import { styleFor } from "./report/style.ts";
import { Exit, GodmodeError, messageOf } from "./system/errors.ts";
import { resolvePaths } from "./system/paths.ts";

// Bun's own code for a crash is 1, which would read as "no"; an event loop that just runs dry would read as "yes".
process.exitCode = Exit.fault;
for (const event of ["uncaughtException", "unhandledRejection"]) {
  process.on(event, (error) => {
    process.stderr.write(`godmode: internal fault: ${(error instanceof Error && error.stack) || messageOf(error)}\n`);
    process.exit(Exit.fault);
  });
}

// godmode starts itself in this way to confine a test command. The helper ends by becoming that command.
if (process.argv[2] === "__sandbox")
  (await import("./workspace/sandbox/linux/helper.ts")).runHelper(process.argv.slice(3));

const interruption = new AbortController();
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT"]) {
  process.on(signal, () => {
    interruption.abort(new GodmodeError("interrupted", "Interrupted.", "Run it again to go on.", Exit.interrupted));
    // Agents are killed within a second. This ends a wait that no signal reaches, such as one for stdin.
    setTimeout(() => process.exit(Exit.interrupted), 1900);
  });
}

// Failed writes are ignored: a reader that has gone (`| head`) does not change the verdict.
let logged: Promise<unknown> = Promise.resolve();
const env = { ...process.env };
const { dispatch } = await import("./cli/dispatch.ts");
const printed = await dispatch(process.argv.slice(2), {
  cwd: process.cwd(),
  env,
  paths: resolvePaths(env),
  signal: interruption.signal,
  style: styleFor("stdout", env),
  progressStyle: styleFor("stderr", env),
  live: isatty(2) && env.TERM !== "dumb" && env.GODMODE_DEBUG !== "1",
  print(content) {
    logged = logged.then(() => Bun.write(Bun.stdout, content)).catch(() => {});
  },
  log(text) {
    logged = logged.then(() => Bun.write(Bun.stderr, text)).catch(() => {});
  },
});

await logged;
if (printed.stderr) await Bun.write(Bun.stderr, printed.stderr).catch(() => {});
if (printed.stdout) await Bun.write(Bun.stdout, printed.stdout).catch(() => {});
process.exit(printed.exit);

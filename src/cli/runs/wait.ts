import { Exit, GodmodeError } from "../../system/errors.ts";
import { command } from "../command.ts";
import { secondsFlag } from "../flags.ts";
import { refuseCodexSandbox } from "../host-sandbox.ts";
import { follow } from "./follow.ts";
import { openRun, RUN_ARGUMENT, refuseCleaned, storedOutput } from "./stored.ts";

export default command({
  examples: ["godmode runs wait 3fa9c1", "godmode runs wait 3fa9c1 --timeout 100"],
  args: {
    ...RUN_ARGUMENT,
    timeout: { type: "string", valueHint: "SECONDS", description: "Stop waiting then, with exit 75; 0 for no limit" },
  },
  async run({ app, args }) {
    const seconds = secondsFlag("timeout", args.timeout) || undefined;
    refuseCodexSandbox(app);
    const found = openRun(app, args.id);
    const { dir } = found;
    const { id, status } = await follow(app, found, seconds);
    const wait = `godmode runs wait ${id}`;
    if (status === "running") {
      if (app.signal.aborted) {
        const hint = `Wait again with: ${wait}\nOr end it with: godmode runs cancel ${id}`;
        throw new GodmodeError("interrupted", "Stopped waiting. The run goes on.", hint, Exit.interrupted);
      }
      const text = `Run ${id} is still running. There is no verdict yet. Wait again with:\n  ${wait}`;
      return { exit: Exit.running, json: { status, run: id, dir, wait }, text };
    }

    refuseCleaned(found);
    const output = status === "dead" ? null : await storedOutput(app, dir);
    if (output) return output;
    const [code, cause] =
      status === "dead"
        ? ["run.dead", "is dead: its process ended without a result"]
        : ["run.no_result", "has lost its result"];
    const hint = `Run the command again. What had arrived is in ${dir}`;
    throw new GodmodeError(code, `Run ${id} ${cause}.`, hint, Exit.noVerdict);
  },
});

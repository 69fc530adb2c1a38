import { command } from "../command.ts";
import { secondsFlag } from "../flags.ts";
import { refuseCodexSandbox } from "../host-sandbox.ts";
import { waitForRun } from "./follow.ts";
import { RUN_ARGUMENT } from "./stored.ts";

export default command({
  examples: ["godmode runs wait 3fa9c1", "godmode runs wait 3fa9c1 --timeout 100"],
  args: {
    ...RUN_ARGUMENT,
    timeout: { type: "string", valueHint: "SECONDS", description: "Stop waiting then, with exit 75; 0 for no limit" },
  },
  async run({ app, args }) {
    const seconds = secondsFlag("timeout", args.timeout) || undefined;
    refuseCodexSandbox(app);
    return waitForRun(app, args.id, seconds);
  },
});

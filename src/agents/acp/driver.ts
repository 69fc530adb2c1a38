import type { Driver } from "../driver.ts";
import { failure } from "../failure.ts";

/** Any agent that speaks the Agent Client Protocol. godmode can refuse only what the agent asks leave for. */
export const acp: Driver = {
  seesFiles: true,
  loginCommand: (agent) => agent.command?.[0] ?? agent.name,
  checkLogin: async () => ({ state: "unknown" }),
  async run(turn) {
    const { name, command, model } = turn.agent;
    if (!command) return { failure: failure("missing", `Agent ${name} needs a "command" to run.`) };
    const { runSession } = await import("./session.ts");
    return runSession(turn, { invocation: { args: [] }, selectModel: model });
  },
};

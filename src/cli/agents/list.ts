import { availabilityOf } from "../../agents/availability.ts";
import { listAgents } from "../../agents/roster.ts";
import { loadWorkingConfig } from "../../config/load.ts";
import { agentJson, renderAgents } from "../../report/agents.ts";
import { agentStates } from "../../store/agent-state.ts";
import { openDatabase } from "../../store/database.ts";
import { Exit } from "../../system/errors.ts";
import { command } from "../command.ts";

export default command({
  examples: ["godmode agents list"],
  args: {},
  async run({ app }) {
    const agents = listAgents(app, await loadWorkingConfig(app.paths));
    using db = openDatabase(app.paths);
    const states = agentStates(db);
    const availabilities = await Promise.all(
      agents.map((agent) => availabilityOf(app, agent, states.get(agent.name)?.restUntil)),
    );
    return {
      exit: Exit.yes,
      json: { agents: availabilities.map(agentJson) },
      text: renderAgents(availabilities, app.style),
    };
  },
});

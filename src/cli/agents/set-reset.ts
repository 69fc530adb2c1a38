import { parseResetTime } from "../../agents/reset-time.ts";
import { findAgent, namedAgents } from "../../agents/roster.ts";
import { loadWorkingConfig } from "../../config/load.ts";
import { restingUntil } from "../../report/agents.ts";
import { plain } from "../../report/text.ts";
import { agentStates, restAgent, wakeAgent } from "../../store/agent-state.ts";
import { openDatabase } from "../../store/database.ts";
import { Exit, GodmodeError } from "../../system/errors.ts";
import { command } from "../command.ts";

export default command({
  examples: [
    "godmode agents set-reset codex +5h",
    "godmode agents set-reset codex weekly 2030-01-31T18:00Z",
    "godmode agents set-reset codex clear",
  ],
  variadic: true,
  args: {
    agent: { type: "positional", required: true, description: "The agent whose quota has run out" },
    time: { type: "positional", required: true, description: "[short|weekly] ISO, +90m, +5h, +7d or clear" },
  },
  async run({ app, words: [typed = "", ...words] }) {
    const config = await loadWorkingConfig(app.paths);
    const name = typed.includes(":")
      ? (namedAgents(app, config, typed)[0]?.name ?? typed)
      : findAgent(app, config, typed).name;
    const quota = (["short", "weekly"] as const).find((known) => known === words[0]?.toLowerCase());
    const time = words.slice(quota ? 1 : 0).join(" ");
    if (!time) throw new GodmodeError("agent.bad_time", `No time follows ${quota}.`, "Add one, such as +5h, or clear.");
    const reset = time.toLowerCase() === "clear" ? null : parseResetTime(time, Date.now());

    using db = openDatabase(app.paths);
    if (reset === null) wakeAgent(db, name, quota);
    else restAgent(db, name, reset, quota);
    const until = agentStates(db).get(name)?.restUntil ?? 0;
    const resting = until > Date.now();
    const awake = reset === null ? "not resting" : "not resting, as that time has passed";
    return {
      exit: Exit.yes,
      json: { name, resting_until: resting ? new Date(until).toISOString() : null },
      text: plain(`${name} is ${resting ? restingUntil(until) : awake}.`),
    };
  },
});

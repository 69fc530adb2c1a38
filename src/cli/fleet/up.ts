import { bringUp } from "../../fleet/manage.ts";
import { command } from "../command.ts";
import { changeEach, NAMES_ARGUMENT } from "./members.ts";

export default command({
  examples: ["godmode fleet up", "godmode fleet up codex gemini"],
  variadic: true,
  args: NAMES_ARGUMENT,
  run: ({ app, words }) => changeEach(app, words, (agent) => bringUp(app, agent)),
});

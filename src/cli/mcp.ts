import { Exit } from "../system/errors.ts";
import { command } from "./command.ts";

export default command({
  examples: ["godmode mcp"],
  args: {},
  async run({ app }) {
    const { serve } = await import("./mcp-server.ts");
    // Gemini CLI passes a variable that is named in its settings, and not set, as an empty one.
    await serve({ ...app, env: Object.fromEntries(Object.entries(app.env).filter(([, value]) => value !== "")) });
    return { exit: Exit.yes, json: {}, text: "" };
  },
});

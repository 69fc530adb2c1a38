import { applyImport, importPlaces, surveyImport } from "../../hosts/import/import.ts";
import { importJson, renderImport } from "../../report/import.ts";
import { Exit } from "../../system/errors.ts";
import { command } from "../command.ts";

export default command({
  examples: ["godmode config import --dry-run", "godmode config import"],
  args: { "dry-run": { type: "boolean", description: "Show what would be imported, and write nothing" } },
  async run({ app, args }) {
    const dryRun = Boolean(args["dry-run"]);
    const steps = await surveyImport(app);
    if (!dryRun) await applyImport(app, steps);
    return {
      exit: steps.some(({ status }) => status === "failed") ? Exit.usage : Exit.yes,
      json: importJson(steps, dryRun),
      text: renderImport(steps, dryRun, importPlaces(app.paths), app.style),
    };
  },
});

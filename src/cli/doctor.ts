import { diagnose } from "../hosts/doctor.ts";
import { diagnosisJson, renderDiagnosis } from "../report/doctor.ts";
import { Exit } from "../system/errors.ts";
import { command } from "./command.ts";

export default command({
  examples: ["godmode doctor", "godmode doctor --live"],
  args: { live: { type: "boolean", description: "Spend one tiny turn on each agent" } },
  async run({ app, args }) {
    const diagnosis = await diagnose(app, Boolean(args.live));
    const withoutFailedTurn = diagnosis.canReview ? Exit.yes : Exit.noVerdict;
    return {
      exit: diagnosis.agents.some(({ live }) => live?.failure) ? Exit.no : withoutFailedTurn,
      json: diagnosisJson(diagnosis),
      text: renderDiagnosis(diagnosis, app.style),
    };
  },
});

import { runReview } from "../../src/commands/review.ts";
import { withRun } from "../../src/panel/run.ts";
import { EXIT_FOR } from "../../src/system/errors.ts";
import { gate } from "../../src/work/gate/gate.ts";

const SILENT = { note() {}, scene() {}, clear() {}, seat() {}, activity() {} };

function inRun(box, kind, command) {
  return withRun(box.machine(), { kind, options: { notes: "" }, progress: SILENT }, async (context) => {
    const json = await command(context);
    return { exit: EXIT_FOR[json.decision], json, text: "" };
  });
}

/** `work review`, as a front end other than the CLI would call it. */
export function reviewInProcess(box) {
  const request = { target: { kind: "since-base" }, mode: "implement", task: "", extraFiles: [], context: "" };
  return inRun(box, "work review", (context) => runReview(context, request, { selfReview: false, fresh: false }));
}

export function gateInProcess(box, test) {
  return inRun(box, "work gate", (context) => gate(context, { test, inPlace: false }));
}

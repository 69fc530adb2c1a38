import * as v from "valibot";
import { Reproduction } from "../../review/issues/issue.ts";
import type { ShellResult } from "../../workspace/shell.ts";
import { suiteOutcome } from "../suite.ts";

/** What running a test showed about one issue in this round. */
export const Proof = v.object({
  issue: v.string(),
  /** `mended` is an earlier round's test that passes now. */
  outcome: v.picklist(["reproduced", "not_reproduced", "mended"]),
  detail: v.string(),
  reproduction: v.optional(Reproduction),
  /** The test as a patch, in the run folder. */
  patch: v.nullable(v.string()),
});
export type Proof = v.InferOutput<typeof Proof>;

/** How runners and compilers say that a test never got as far as running. */
const NEVER_RAN = [
  /\b(Syntax|Indentation|Tab|Import|ModuleNotFound|Load|Parse)Error\b|\b[Ss]yntax error\b|ERROR collecting/,
  /Cannot find (module|package)|ERR_(MODULE_NOT_FOUND|REQUIRE_ESM|UNKNOWN_FILE_EXTENSION)|Failed to (resolve import|load url)/,
  /(require|describe|it|test|expect|assert) is not defined|does not provide an export|Export named .* not found|suite failed to run/,
  /error TS\d+|\[(build|setup) failed\]|could not compile|COMPILATION ERROR|Compilation failed|error CS\d+|cannot find symbol/,
];

/** Why this run does not show the defect; null if it is a real failure. */
export function whyNoEvidence(result: ShellResult): string | null {
  const outcome = suiteOutcome(result);
  if (outcome === "timed out") return "its test timed out";
  if (outcome === "passed") return "its test passes";
  if (outcome === "no test ran") return outcome;
  const broken = outcome === "did not start" || NEVER_RAN.some((sign) => sign.test(result.output));
  return broken ? "its test has a syntax or import error" : null;
}

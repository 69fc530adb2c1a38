// Usage: count-tests.ts REPORT_FOLDER STEP=EXIT_CODE...
// Prints "N passed, N failed" from each step's JUnit report (STEP.xml), and exits 1 unless all is well.
import { join } from "node:path";
import { XMLParser } from "fast-xml-parser";
import * as v from "valibot";

const count = v.pipe(v.optional(v.string(), "0"), v.transform(Number), v.integer());
const Report = v.object({ testsuites: v.object({ tests: count, failures: count, skipped: count }) });
const parser = new XMLParser({ ignoreAttributes: false, attributeNamePrefix: "", processEntities: false });

interface Tally {
  passed: number;
  failed: number;
}

async function readTally(path: string): Promise<Tally> {
  try {
    const { tests, failures, skipped } = v.parse(Report, parser.parse(await Bun.file(path).text())).testsuites;
    return { passed: tests - failures - skipped, failed: failures };
  } catch {
    return { passed: 0, failed: 0 };
  }
}

/** A step that crashed, or a test step that ran nothing, is one failure even if no test is. */
async function tallyStep(folder: string, step: string): Promise<Tally> {
  const [name = "", code] = step.split("=");
  const { passed, failed } = await readTally(join(folder, `${name}.xml`));
  const broken = code !== "0" || (name.startsWith("test") && passed === 0);
  return { passed, failed: Math.max(failed, Number(broken)) };
}

const [folder = "", ...steps] = Bun.argv.slice(2);
const tallies = await Promise.all(steps.map((step) => tallyStep(folder, step)));
const total = (key: keyof Tally): number => tallies.reduce((sum, tally) => sum + tally[key], 0);
process.stdout.write(`${total("passed")} passed, ${total("failed")} failed\n`);
process.exitCode = total("failed") > 0 ? 1 : 0;

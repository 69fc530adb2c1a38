import { extname } from "node:path";
import { pathOf, withEntries, writeBlob } from "../../repo/entries.ts";
import { readBlobs } from "../../repo/objects.ts";
import type { RaceConfig } from "../race-config.ts";
import { runOn } from "../race-config.ts";
import type { Baseline } from "./baseline.ts";
import { failedTests } from "./verdict.ts";

/** An exit whose status may be 0. */
const CLEAN_EXIT = /(?:\b|_|System|really)(?:exit|quit)\b!?(?![ (]*[1-9])/gi;
/** Other ways in which a check ends of its own accord before its last line. */
const HANDS_OVER = /\.main\(|^\s*exec |^__END__|^return\b/m;
const FAILING_LINE: Record<string, string> = {
  ...Object.fromEntries([".js", ".mjs", ".cjs", ".ts"].map((kind) => [kind, 'throw new Error("end");'])),
  ".py": "raise SystemExit(1)",
  ".rb": "exit 1",
  ".sh": "exit 1",
};

const exitsIn = (text: string): number => text.match(CLEAN_EXIT)?.length ?? 0;

/**
 * A plain script has no count to show that the code it loads ended it early. So when a patch adds an exit, the
 * scripts get a last line that fails: a run that still passes never got there. Gives the file with the exit.
 */
export async function earlyExitOf(
  config: RaceConfig,
  { entries, programs, counts, output }: Baseline,
  tree: string,
  sources: Map<string, string>,
): Promise<string | undefined> {
  const exiting = [...sources].filter(([, text]) => exitsIn(text) > 0);
  // node:test names a whole file where it saw no test in it.
  const names = failedTests(output);
  const scripts = entries.filter(({ raw }) =>
    counts ? names.some((name) => `/${name}`.endsWith(`/${pathOf(raw)}`)) : programs.has(pathOf(raw)),
  );
  if (exiting.length === 0 || scripts.length === 0) return undefined;
  const specs = [...scripts.map(({ oid }) => oid), ...exiting.map(([path]) => `${config.base}:${path}`)];
  const texts = (await readBlobs(config.repo, specs)).map((blob) => blob?.toString() ?? "");
  const suspect = exiting.find(([, text], at) => exitsIn(text) > exitsIn(texts[scripts.length + at] ?? ""));
  const marked = scripts.map((entry, at) => ({ entry, text: texts[at] ?? "", line: FAILING_LINE[extname(entry.raw)] }));
  if (!suspect || marked.some(({ text, line }) => !line || exitsIn(text) > 0 || HANDS_OVER.test(text)))
    return undefined;

  const failing = await Promise.all(
    marked.map(async ({ entry, text, line }) => ({
      ...entry,
      oid: await writeBlob(config.repo, `${text}\n${line}\n`),
    })),
  );
  const run = await runOn(config, await withEntries(config.repo, tree, failing), config.fitness);
  return run.code === 0 ? suspect[0] : undefined;
}

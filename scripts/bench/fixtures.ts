import type { Sandbox } from "../../test/support/sandbox.ts";

export interface Size {
  label: string;
  files: number;
  changed: number;
}

export const SMALL: Size = { label: "20 files", files: 20, changed: 3 };
export const LARGE: Size = { label: "10,000 files", files: 10_000, changed: 200 };

export function sourcePath(file: number): string {
  return `src/d${String(Math.floor(file / 100)).padStart(3, "0")}/f${String(file).padStart(5, "0")}.ts`;
}

export function sourceLine(file: number, line: number): string {
  return `export const v${line} = compute(${file}, ${line});`;
}

function writeSource(box: Sandbox, file: number, lines: number): void {
  const text = Array.from({ length: lines }, (_, at) => `${sourceLine(file, at + 1)}\n`).join("");
  box.write({ [sourcePath(file)]: text });
}

/** Files of 60 lines on `main`, and a feature branch whose one commit adds 10 lines to some, evenly spread. */
export async function fillRepository(box: Sandbox, { files, changed }: Size): Promise<void> {
  for (let file = 0; file < files; file++) writeSource(box, file, 60);
  box.git("config", "gc.auto", "0");
  box.commit({ "README.md": "A made-up project to measure.\n".repeat(100) });
  box.git("switch", "-qc", "feature");
  for (let nth = 0; nth < changed; nth++) writeSource(box, nth * Math.floor(files / changed), 70);
  // git rereads every file that is as new as its index, which it need not do in a repository of any age.
  await Bun.sleep(1100);
  box.commit({});
  box.git("gc", "-q");
}

/** Runs a program in the sandbox's repository. It must succeed. */
export function runBare(box: Sandbox, argv: string[], env: Record<string, string> = {}): string {
  const result = Bun.spawnSync(argv, { cwd: box.repo, env: { ...box.env, ...env } });
  if (!result.success) throw new Error(`${argv.join(" ")} failed: ${result.stderr}`);
  return result.stdout.toString().trim();
}

/** Runs godmode, and refuses to measure a run that ends in any other way than `exit`. */
export async function runGodmode(box: Sandbox, args: string[], exit = 0): Promise<{ stdout: string; peakMB: number }> {
  const { child, result } = box.start(args);
  const ended = await result;
  if (ended.exit !== exit)
    throw new Error(`godmode ${args.join(" ")}: exit ${ended.exit}\n${ended.stdout}${ended.stderr}`);
  return { stdout: ended.stdout, peakMB: (child.resourceUsage()?.maxRSS ?? Number.NaN) / 1e6 };
}

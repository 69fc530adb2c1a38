// Usage: compile.ts [OUTFILE]. Writes the single executable, dist/godmode by default.
import { join, resolve } from "node:path";

const root = join(import.meta.dir, "..");

/** Another platform, and a copy of its Bun. */
type Runtime = Pick<Bun.CompileBuildOptions, "target" | "executablePath">;

export async function compile(entry: string, outfile: string, runtime: Runtime = {}): Promise<void> {
  await Bun.build({
    entrypoints: [entry],
    compile: {
      ...runtime,
      outfile,
      // We start inside other people's repositories: their .env and bunfig.toml must not load.
      autoloadDotenv: false,
      autoloadBunfig: false,
      // Most of our code runs once, and compiling it would take a core from git.
      jitPolicy: 16,
    },
    minify: true,
    bytecode: true,
    format: "esm",
    splitting: true,
    sourcemap: "linked",
  });
}

if (import.meta.main) {
  const outfile = resolve(Bun.argv[2] ?? join(root, "dist/godmode"));
  await compile(join(root, "src/main.ts"), outfile);
  // Bun can exit 0 and leave an executable that does not start.
  await Bun.$`${outfile} --version`.quiet();
}

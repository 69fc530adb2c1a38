import type { Env } from "./environment.ts";
import type { Paths } from "./paths.ts";

/** Where this command runs. Built once, in `main.ts`, and passed down. */
export interface Machine {
  cwd: string;
  /** As godmode received it. Children get `inheritable(env)`. */
  env: Env;
  paths: Paths;
  /** Aborted by Ctrl-C, SIGTERM, a hang-up or `runs cancel`. */
  signal: AbortSignal;
}

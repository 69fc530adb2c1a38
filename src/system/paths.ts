import { homedir } from "node:os";
import { isAbsolute, join, relative } from "node:path";
import type { Env } from "./environment.ts";

export interface Paths {
  home: string;
  /** Holds `config.json`. */
  config: string;
  /** Holds the database, run folders and snapshots. */
  state: string;
  /** Holds checkouts; safe to delete. */
  cache: string;
}

export function resolvePaths(env: Env): Paths {
  const home = env.HOME || homedir();
  // The XDG specification says to ignore a relative value.
  const under = (base: string | undefined, standard: string): string =>
    join(base && isAbsolute(base) ? base : join(home, standard), "godmode");
  return {
    home,
    config: under(env.XDG_CONFIG_HOME, ".config"),
    state: under(env.XDG_STATE_HOME, ".local/state"),
    cache: under(env.XDG_CACHE_HOME, ".cache"),
  };
}

/** Holds a private repository for each of the user's, named by its id. */
export function reposFolder({ state }: Paths): string {
  return join(state, "repos");
}

/** Holds what must not outlive a run or a turn. */
export function scratchRoot({ cache }: Paths): string {
  return join(cache, "scratch");
}

/** Expands a leading `~`, `$HOME` or `${HOME}`, as a shell would have. */
export function expandHome(path: string, home: string): string {
  return path.replace(/^(~|\$HOME|\$\{HOME\})(?=\/|$)/, () => home);
}

/** Whether `path` is `folder` or lies below it. Links are not resolved. */
export function isInside(folder: string, path: string): boolean {
  const route = relative(folder, path);
  return route !== ".." && !route.startsWith("../") && !isAbsolute(route);
}

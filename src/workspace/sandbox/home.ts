import { lstatSync, mkdirSync, realpathSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { isInside } from "../../system/paths.ts";
import { HOUR_MS } from "../../system/time.ts";
import { entriesOf, without } from "./grants.ts";
import type { Overlay } from "./policy.ts";
import type { ToolFolder } from "./toolchains.ts";

// A command's home folder is its own. These put the user's toolchains in it, where tools look for them.

/** False if the place is taken, or lies behind a link, where making it would write to the user's folders. */
function makePlace(home: string, usual: string): boolean {
  let folder = home;
  for (const name of dirname(usual).split("/")) {
    folder = join(folder, name);
    const stats = lstatSync(folder, { throwIfNoEntry: false });
    if (!stats) mkdirSync(folder);
    else if (!stats.isDirectory()) return false;
  }
  return !lstatSync(join(home, usual), { throwIfNoEntry: false });
}

export function linkTools(home: string, tools: Pick<ToolFolder, "from" | "usual">[]): void {
  for (const { from, usual } of tools) if (makePlace(home, usual)) symlinkSync(from, join(home, usual));
}

/** Links what is granted in the user's home folder, around the caches that are already in place. */
export function linkGrants(home: string, userHome: string, grants: string[], caches: ToolFolder[]): void {
  const taken = caches.map(({ usual }) => join(userHome, usual));
  const paths = without(grants, taken).filter((path) => isInside(userHome, path) && path !== userHome);
  linkTools(
    home,
    paths.map((from) => ({ from, usual: relative(userHome, from) })),
  );
}

/** For a suite that commits to repositories of its own. The user's git settings may hold tokens. */
export function giveGitIdentity(home: string): void {
  const usual = ".config/git/config";
  if (makePlace(home, usual)) writeFileSync(join(home, usual), "[user]\nname = godmode\nemail = godmode@localhost\n");
}

/** Makes each cache an empty folder, for an overlay to fill. */
export function prepareOverlays(home: string, own: string, caches: ToolFolder[]): Overlay[] {
  return caches.map(({ from, usual }, index) => {
    const [at, layers] = [join(home, usual), join(own, `cache-${index}`)];
    for (const folder of [at, join(layers, "up"), join(layers, "work")]) mkdirSync(folder, { recursive: true });
    return { from, at, layers };
  });
}

/** Go dates each entry when it uses it, to within an hour. */
function recentGoEntries(cache: ToolFolder): string[] {
  return entriesOf(cache.from)
    .flatMap(entriesOf)
    .filter((path) => (lstatSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0) > Date.now() - 2 * HOUR_MS);
}

/** Without an overlay, Go would compile its standard library again in every copy. Returns what must be readable. */
export function linkGoCache(home: string, cache: ToolFolder): string[] {
  linkTools(
    home,
    recentGoEntries(cache).map((from) => ({ from, usual: join(cache.usual, relative(cache.from, from)) })),
  );
  return [realpathSync(cache.from)];
}

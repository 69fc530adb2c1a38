import { posix } from "node:path";

/**
 * Of a tree's links (path to target), those that a reader must not get.
 * A link stays only if it climbs first, within the tree, and then only descends. Its own folders are real ones,
 * so no chain of such links can leave, however a file system folds names.
 */
export function unsafeLinks(links: Map<string, string>): Set<string> {
  const unsafe = new Set<string>();
  const leadsToUnsafe = (path: string): boolean =>
    path !== "." && path !== "/" && (unsafe.has(path) || leadsToUnsafe(posix.dirname(path)));
  for (let known = -1; known !== unsafe.size; ) {
    known = unsafe.size;
    for (const [path, target] of links) {
      if (!staysInside(path, target) || leadsToUnsafe(posix.join(posix.dirname(path), target))) unsafe.add(path);
    }
  }
  return unsafe;
}

const MAX_TARGET_BYTES = 1023;

function staysInside(path: string, target: string): boolean {
  if (target === "" || target.startsWith("/") || target.includes("\0") || target.length > MAX_TARGET_BYTES)
    return false;
  const steps = target.split("/").filter((step) => step !== "" && step !== ".");
  const climbs = steps.lastIndexOf("..") + 1;
  return (
    climbs < path.split("/").length &&
    steps.slice(0, climbs).every((step) => step === "..") &&
    !steps.some((step) => step.toLowerCase() === ".git")
  );
}

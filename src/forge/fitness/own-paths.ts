import { GodmodeError } from "../../system/errors.ts";
import { movedPath } from "../../workspace/relocate.ts";

const QUOTED = /"([^"]*)"|'([^']*)'/g;
const WORD = /(?:\\.|[^\s"'=:;&|()<>])+/g;
const HOME = /^(~|\$HOME|\$\{HOME\})(?=\/)/;

/** Where the copy is not mounted at the project's path, a command that names that path misses the patch. */
export function requireRelative(flag: string, command: string, root: string, home = "~"): void {
  const quoted = [...command.matchAll(QUOTED)].map(([, double, single]) => double ?? single ?? "");
  const words = (command.match(WORD) ?? []).map((word) => word.replace(/\\(.)/g, "$1"));
  const own = [...quoted, ...words]
    .map((word) => word.replace(HOME, () => home))
    .find((path) => path.startsWith("/") && movedPath(path, [{ from: root, to: "" }]) !== undefined);
  if (own === undefined) return;
  throw new GodmodeError(
    "forge.own_path",
    `${flag} names ${own}, so it would run on your own files and not on the patch.`,
    "Write the path from the current folder: the command runs at the same place in a copy of the project.",
  );
}

import { chmodSync, lstatSync, readlinkSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { codeOf, GodmodeError, messageOf } from "../system/errors.ts";
import { makePrivateFolder, writePrivateFile } from "../system/files.ts";
import { waitForLock } from "../system/lock.ts";
import type { Machine } from "../system/machine.ts";
import { isInside, type Paths } from "../system/paths.ts";
import { parseDocument } from "./document.ts";
import { PROJECT_CONFIG_PATH, readDocument, userConfigPath } from "./load.ts";
import { patch } from "./patch.ts";
import { ProjectConfig, UserConfig } from "./schema.ts";
import type { Shape } from "./shape.ts";
import { findProblems, type Problem } from "./validate.ts";

export interface ConfigFile {
  path: string;
  schema: Shape;
  /** For a new file. */
  mode: number;
}

export interface Edit {
  path: string[];
  /** Undefined removes the key. */
  value: unknown;
}

/** Where a write to `path` lands, even if the file or a link's target does not exist yet. */
function followLinks(path: string): string {
  try {
    return realpathSync(path);
  } catch (error) {
    if (codeOf(error) !== "ENOENT") throw error;
  }
  const folder = followLinks(dirname(path));
  const isLink = lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink();
  return isLink ? followLinks(resolve(folder, readlinkSync(path))) : join(folder, basename(path));
}

export function userFile(paths: Paths): ConfigFile {
  return { path: userConfigPath(paths), schema: UserConfig, mode: 0o600 };
}

/** A cloned project must not aim a write outside itself. */
export function requireInside(root: string, path: string): void {
  if (isInside(realpathSync(root), followLinks(path))) return;
  throw new GodmodeError("config.outside", `${path} links outside the project.`, "Replace the link with a file.");
}

export function projectFile(root: string): ConfigFile {
  const path = join(root, PROJECT_CONFIG_PATH);
  requireInside(root, path);
  return { path, schema: ProjectConfig, mode: 0o644 };
}

/** Writes through links, and keeps the file's mode. */
export function saveSettings(file: Pick<ConfigFile, "path" | "mode">, text: string): void {
  try {
    const target = followLinks(file.path);
    const mode = statSync(target, { throwIfNoEntry: false })?.mode ?? file.mode;
    makePrivateFolder(dirname(target));
    writePrivateFile(target, text);
    chmodSync(target, mode);
  } catch (error) {
    const message = `Cannot write ${file.path}: ${messageOf(error)}.`;
    throw new GodmodeError("config.unwritable", message, "Make its folder writable, or edit the file by hand.");
  }
}

/** Faults elsewhere in the file are let through, so that two can be mended one at a time. */
function faultOf(edit: Edit, before: Problem[], after: Problem[]): Problem | undefined {
  const isEdited = ({ path }: Problem): boolean => edit.path.every((key, index) => path[index] === key);
  return after.find((problem) => isEdited(problem) || !before.some((old) => old.message === problem.message));
}

/** Makes one edit, chosen from the file's settings as they stand while no other godmode can change them. */
export async function editConfig(
  machine: Machine,
  file: ConfigFile,
  choose: (settings: unknown) => Edit,
): Promise<Edit> {
  const lock = await waitForLock(join(makePrivateFolder(machine.paths.state), "config.lock"), machine.signal);
  try {
    const document = await readDocument(file.path);
    const edit = choose(document.value);
    const edited = parseDocument(patch(document, edit.path, edit.value), file.path);
    const fault = faultOf(edit, findProblems(file.schema, document.value), findProblems(file.schema, edited.value));
    if (fault) throw new GodmodeError("config.invalid", `Nothing was changed: ${fault.message}`, fault.fix);
    if (edited.text !== document.text) saveSettings(file, edited.text);
    return edit;
  } finally {
    lock.release();
  }
}

import { existsSync, readdirSync, readFileSync, rmdirSync, rmSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import * as v from "valibot";
import { requireInside, saveSettings } from "../config/edit.ts";
import type { JsonPath } from "../config/patch.ts";
import { digest } from "../system/digest.ts";
import { GodmodeError, messageOf } from "../system/errors.ts";
import { makePrivateFolder, writeJsonFile } from "../system/files.ts";
import { parseJson } from "../system/json.ts";
import type { Machine } from "../system/machine.ts";
import { ENTRY_KINDS, type Entry, type EntryKind, entryOf, type Installed, valueAt, type Wanted } from "./entries.ts";
import { HOSTS, type SkillHost } from "./hosts.ts";
import { readSettingsFile, type SettingsFile } from "./settings-file.ts";
import { isLink } from "./skill-target.ts";

/** One of godmode's entries in one host's settings: the user's, or a project's. */
export interface Place {
  host: SkillHost;
  kind: EntryKind;
  project: string | null;
}

export interface Registration extends Place {
  /** Null where the host has no such thing. */
  file: string | null;
  action: "create" | "update" | "unchanged" | "remove" | "none";
  /** What was wrong with an entry that is updated. */
  fault?: string;
  failure?: string;
}

type Done = Pick<Registration, "action" | "fault">;

const FOLDER = "folder";
const Kept = v.object({ empty: v.array(v.string()) });

/** The file, then each object and array around the entry. */
function containersOf({ parent }: Entry): JsonPath[] {
  return [[], ...parent.map((_, index) => parent.slice(0, index + 1))];
}

/** What `uninstall` leaves empty it removes, unless this record says that `install` found it so. */
function keptFile({ paths }: Machine, { file }: Entry): string {
  return join(paths.state, "installed", `${digest(file).slice(0, 24)}.json`);
}

function readKept(path: string): string[] {
  return (existsSync(path) && parseJson(Kept, readFileSync(path, "utf8"))?.empty) || [];
}

const isEmptyFolder = (folder: string): boolean => existsSync(folder) && readdirSync(folder).length === 0;

function keepEmpty(machine: Machine, entry: Entry, settings: SettingsFile): void {
  const containers = existsSync(entry.file) ? containersOf(entry).filter((path) => settings.isEmptyAt(path)) : [];
  const empty = [...containers.map((path) => path.join(".")), ...(isEmptyFolder(dirname(entry.file)) ? [FOLDER] : [])];
  if (empty.length === 0) return;
  const path = keptFile(machine, entry);
  makePrivateFolder(dirname(path));
  writeJsonFile(path, { empty: [...new Set([...readKept(path), ...empty])] });
}

/** Adding to anything else would replace what the user wrote. */
function requireShape(entry: Entry, settings: SettingsFile, path: JsonPath): void {
  for (const container of containersOf(entry)) {
    const value = valueAt(settings.value, container);
    const wantsList = typeof path[container.length] === "number";
    if (value === undefined || (value && typeof value === "object" && Array.isArray(value) === wantsList)) continue;
    const message = `In ${entry.file}, ${container.join(".")} is not ${wantsList ? "a list" : "an object"}.`;
    throw new GodmodeError("config.invalid", message, "Correct it.");
  }
}

function faultOf({ env }: Machine, { program, fault }: Installed): string | undefined {
  // Only the host's shell can say what a variable or a relative path means.
  const isLost = /^(\/|[\w.-]+$)/.test(program) && !Bun.which(program, { PATH: env.PATH ?? "" });
  return isLost ? `${program} is not there to run` : fault;
}

function add(machine: Machine, { project }: Place, entry: Entry, wanted: Wanted, dryRun: boolean): Done {
  if (project) requireInside(project, entry.file);
  const settings = readSettingsFile(entry.file);
  const installed = entry.find(settings.value, wanted);
  const fault = installed ? faultOf(machine, installed) : undefined;
  if (installed && !fault) return { action: "unchanged" };
  const edits = installed?.mended(wanted) ?? [entry.create(settings.value, wanted)];
  if (!installed) for (const [path] of edits) requireShape(entry, settings, path);
  const { text } = edits.reduce((file, [path, value]) => file.with(path, value), settings);
  if (!dryRun) {
    keepEmpty(machine, entry, settings);
    saveSettings({ path: entry.file, mode: project ? 0o644 : 0o600 }, text);
  }
  return { action: installed ? "update" : "create", fault };
}

/** Spares a file that godmode has no part in from being parsed, and from being found at fault. */
function namesGodmode({ file }: Entry): boolean {
  return existsSync(file) && statSync(file).isFile() && /godmode|hook stop --host/.test(readFileSync(file, "utf8"));
}

function remove(machine: Machine, { project }: Place, entry: Entry, dryRun: boolean): Done {
  if (!namesGodmode(entry)) return { action: "none" };
  let settings = readSettingsFile(entry.file);
  const find = (): Installed | null => entry.find(settings.value, { program: [], variables: [] });
  if (!find()) return { action: "none" };
  if (project) requireInside(project, entry.file);
  for (let installed = find(); installed; installed = find()) settings = settings.with(installed.path, undefined);
  const kept = readKept(keptFile(machine, entry));
  const isLeftOver = (path: JsonPath): boolean => settings.isEmptyAt(path) && !kept.includes(path.join("."));
  for (const path of containersOf(entry).slice(1).reverse()) {
    if (isLeftOver(path)) settings = settings.with(path, undefined);
  }
  if (dryRun) return { action: "remove" };
  if (isLeftOver([]) && !isLink(entry.file)) rmSync(entry.file);
  else saveSettings({ path: entry.file, mode: 0o600 }, settings.text);
  const folder = dirname(entry.file);
  const isHosts = ![project, machine.paths.home].includes(folder) && !isLink(folder);
  if (isHosts && isEmptyFolder(folder) && !kept.includes(FOLDER)) rmdirSync(folder);
  return { action: "remove" };
}

/** One host's broken settings do not stop the others. */
function attempt(machine: Machine, place: Place, change: (entry: Entry) => Done): Registration {
  const entry = entryOf(machine, place.host, place.kind, place.project);
  if (!entry) return { ...place, file: null, action: "none" };
  try {
    return { ...place, file: entry.file, ...change(entry) };
  } catch (error) {
    const failure = error instanceof GodmodeError ? `${error.message} ${error.hint}` : `${messageOf(error)}.`;
    return { ...place, file: entry.file, action: "none", failure };
  }
}

export function register(machine: Machine, places: Place[], wanted: Wanted, dryRun: boolean): Registration[] {
  return places.map((place) => attempt(machine, place, (entry) => add(machine, place, entry, wanted, dryRun)));
}

export function unregister(machine: Machine, places: Place[], dryRun: boolean): Registration[] {
  return places.map((place) => attempt(machine, place, (entry) => remove(machine, place, entry, dryRun)));
}

/** Every entry of godmode's that applies in `project`, with what installing it again would mend. */
export function findRegistrations(machine: Machine, project: string, variables: string[]): Registration[] {
  const scopes = project !== machine.paths.home ? [null, project] : [null];
  const places = scopes.flatMap((scope) =>
    HOSTS.flatMap((host) => ENTRY_KINDS.map((kind) => ({ host, kind, project: scope }))),
  );
  const check = (entry: Entry): Done => {
    const installed = namesGodmode(entry) && entry.find(readSettingsFile(entry.file).value, { program: [], variables });
    const fault = installed ? faultOf(machine, installed) : undefined;
    return { action: installed ? (fault ? "update" : "unchanged") : "none", fault };
  };
  const found = places.map((place) => attempt(machine, place, check));
  // Both kinds may share a file that cannot be read.
  return found.filter(
    ({ action, failure }, index) => action !== "none" || (failure && failure !== found[index - 1]?.failure),
  );
}

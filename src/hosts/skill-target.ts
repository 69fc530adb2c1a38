import { existsSync, lstatSync, readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { subfolders } from "../system/files.ts";
import type { Machine } from "../system/machine.ts";
import { isInside } from "../system/paths.ts";
import type { SkillHost } from "./hosts.ts";
import { type Marker, readMarker } from "./skills/marker.ts";

/** Where one host's skills go: the user's folder, or a project's. */
export interface SkillTarget {
  host: SkillHost;
  folder: string;
  /** The home or the project. */
  base: string;
  inProject: boolean;
}

/** A file that carries godmode's marker. */
export interface Written extends Marker {
  path: string;
}

const MAX_SKILL_BYTES = 1_000_000;

export function skillTargetOf(machine: Machine, host: SkillHost, project: string | null): SkillTarget {
  const folder = project ? join(project, host.projectFolder ?? `.${host.name}`) : host.userFolder(machine);
  return { host, folder, base: project ?? machine.paths.home, inProject: project !== null };
}

/** Unlike `existsSync`, true of a link that leads nowhere. */
export function isPresent(path: string): boolean {
  return (
    existsSync(dirname(path)) && isFolder(dirname(path)) && lstatSync(path, { throwIfNoEntry: false }) !== undefined
  );
}

function isFolder(path: string): boolean {
  return statSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;
}

export function isLink(path: string): boolean {
  return isPresent(path) && lstatSync(path).isSymbolicLink();
}

/** Users link their own folders into dotfiles, but a cloned project must not aim a write outside itself. */
export function obstacleAt({ folder, base, inProject }: SkillTarget): string | undefined {
  return [folder, join(folder, "skills"), join(folder, "commands")].find(
    (path) => isPresent(path) && (!isFolder(path) || (inProject && !isInside(realpathSync(base), realpathSync(path)))),
  );
}

/** Null for a link, which is never godmode's. */
function markerAt(path: string): Marker | null {
  const stats = isPresent(path) ? lstatSync(path) : null;
  return stats?.isFile() && stats.size < MAX_SKILL_BYTES ? readMarker(readFileSync(path, "utf8")) : null;
}

function namesIn(folder: string): string[] {
  return existsSync(folder) ? readdirSync(folder) : [];
}

export function writtenFiles({ folder }: SkillTarget): Written[] {
  const skills = subfolders(join(folder, "skills")).flatMap((skill) => {
    const home = join(folder, "skills", skill);
    const files = subfolders(home).includes("agents") ? ["SKILL.md", "agents/openai.yaml"] : ["SKILL.md"];
    return files.map((file) => ({ skill, path: join(home, file) }));
  });
  const commands = namesIn(join(folder, "commands"))
    .filter((file) => /\.(md|toml)$/.test(file))
    .map((file) => ({ skill: file.replace(/\.\w+$/, ""), path: join(folder, "commands", file) }));
  return [...skills, ...commands].flatMap((file) => {
    const marker = markerAt(file.path);
    // A skill that the user copied or renamed is theirs.
    return marker?.skill === file.skill ? [{ ...marker, path: file.path }] : [];
  });
}

/** Something that godmode did not write, and that answers to this name in the host. */
export function conflictFor({ host, folder, base }: SkillTarget, name: string, written: Written[]): string | undefined {
  const home = join(folder, "skills", name);
  const isOurs = (path: string): boolean => written.some((file) => isInside(path, file.path));
  const isEmptyFolder = (path: string): boolean => lstatSync(path).isDirectory() && namesIn(path).length === 0;
  const here = [
    home,
    join(home, "SKILL.md"),
    ...["md", "toml"].map((end) => join(folder, "commands", `${name}.${end}`)),
  ];
  const elsewhere = host.alsoReads.map((other) => join(base, other, "skills", name, "SKILL.md"));
  return (
    here.find((path) => isPresent(path) && !isOurs(path) && !(path === home && isEmptyFolder(path))) ??
    elsewhere.find((path) => existsSync(path) && !markerAt(path))
  );
}

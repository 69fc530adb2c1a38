import { existsSync, lstatSync, mkdirSync, realpathSync, symlinkSync } from "node:fs";
import { basename, dirname, isAbsolute, join, relative } from "node:path";
import type { Env } from "../../system/environment.ts";
import type { Machine } from "../../system/machine.ts";
import { memoized } from "../../system/memoized.ts";
import { isInside } from "../../system/paths.ts";
import { isSecretFile } from "../../system/secret-files.ts";
import { entriesOf, outermost, outside, privateFilesIn, withLinks, without } from "./grants.ts";
import { installationsOf, SYSTEM_FOLDERS, toolFolders } from "./toolchains.ts";

export const SANDBOX_LEVELS = ["full", "files", "none"] as const;

/** The user's `sandbox` setting. */
export interface SandboxSettings {
  read?: string[];
  write?: string[];
  env?: string[];
  network?: boolean;
}

export interface Mount {
  from: string;
  at: string;
}

/** A cache that starts as the user's, while what is written to it goes to `layers`. */
export interface Overlay extends Mount {
  layers: string;
}

/** All that a confined command may reach. Every back end enforces this one list. */
export interface Policy {
  /** Only `full` can show the copy at another path. */
  copy: Mount;
  read: string[];
  write: string[];
  devices: string[];
  overlays: Overlay[];
  /** The user's own network. */
  network: boolean;
}

/** `mount` only puts the copy at the project's path, and confines nothing. */
export type Isolation = { kind: "mount"; copy: Mount } | { kind: "full" | "files"; policy: Policy };

export interface Confinement {
  policy: Policy;
  /** The private home folder. */
  home: string;
  /** Those that the user's config adds to the allow-list. */
  variables: string[];
}

export interface Program {
  argv: string[];
  env: Env;
}

export interface PolicyRequest {
  copy: Mount;
  /** An empty folder that lasts as long as the copy. */
  own: string;
  /** The user's working trees. */
  projects: string[];
  /** Folders of programs besides those on PATH, such as a virtual environment's. Never from the copy. */
  programs: string[];
  /** A set-up command will download, so the folders for downloads must be writable. */
  installs: boolean;
  settings: SandboxSettings;
}

const DEVICES = ["/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom"];
/** Often links out of `/etc`. */
const SYSTEM_FILES = ["/etc/resolv.conf", "/etc/localtime"];
const INSTALLATION_VARIABLES = ["VIRTUAL_ENV", "CONDA_PREFIX", "JAVA_HOME", "GOROOT", "MAVEN_HOME", "GRADLE_HOME"];
const LIBRARY_VARIABLES = ["GEM_HOME", "SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"];
/** Where installers keep a registry's token inside an installation. */
const REGISTRY_SETTINGS = [".condarc", ".mambarc", ".npmrc", "pip.conf", "etc/npmrc", "conf/settings.xml"];

const rootOnlyFiles = memoized(() => (process.getuid?.() === 0 ? privateFilesIn(realpathSync("/etc")) : []));

const realPaths = (paths: string[]): string[] => paths.filter(existsSync).map((path) => realpathSync(path));

function toolchains(machine: Machine, programs: string[]): string[] {
  const { env, paths } = machine;
  const valuesOf = (names: string[]): string[] =>
    names.flatMap((name) => env[name]?.split(":") ?? []).filter(isAbsolute);
  const folders = [...valuesOf(["PATH"]), ...valuesOf(INSTALLATION_VARIABLES).map((path) => join(path, "bin"))];
  const wanted = [
    ...installationsOf([...folders, ...programs], realPaths([paths.home])[0] ?? paths.home),
    ...toolFolders(machine).flatMap(({ kind, from }) => (kind === "build cache" ? [] : [from])),
    ...valuesOf(LIBRARY_VARIABLES),
  ];
  const secrets = realPaths(wanted).flatMap((folder) => [
    ...entriesOf(folder).filter((path) => !path.endsWith(".pem") && isSecretFile(basename(path))),
    ...REGISTRY_SETTINGS.map((name) => join(folder, name)).filter(existsSync),
  ]);
  const system = [...SYSTEM_FOLDERS, ...SYSTEM_FILES].flatMap(withLinks);
  return without(
    [...without(system, realPaths([paths.home])), ...wanted.flatMap(withLinks)],
    [...secrets, ...rootOnlyFiles()],
  );
}

/** Fills a private home folder with the user's toolchains and granted paths, each where tools look for it. */
function furnishHome(machine: Machine, home: string, { own, installs, settings }: PolicyRequest): Overlay[] {
  const granted = outermost([...(settings.write ?? []), ...(settings.read ?? [])].filter(existsSync))
    .flatMap((path) => (path === machine.paths.home ? entriesOf(path) : [path]))
    .filter((path) => isInside(machine.paths.home, path))
    .map((from) => ({ from, usual: relative(machine.paths.home, from), kind: "programs" }));
  const overlays: Overlay[] = [];
  const taken: string[] = [];
  for (const { from, usual, kind } of [...granted, ...toolFolders(machine)]) {
    const at = join(home, usual);
    if (outside([at], taken).length === 0 || lstatSync(at, { throwIfNoEntry: false })) continue;
    taken.push(at);
    mkdirSync(dirname(at), { recursive: true });
    if (kind === "programs" || (kind === "downloads" && !installs)) {
      symlinkSync(from, at);
      continue;
    }
    const layers = join(own, `cache-${overlays.length}`);
    for (const folder of [at, join(layers, "up"), join(layers, "work")]) mkdirSync(folder, { recursive: true });
    overlays.push({ from, at, layers });
  }
  return overlays;
}

/** Decides what commands in one copy may reach, and makes their home folder. Call it before any of them runs. */
export function createPolicy(machine: Machine, request: PolicyRequest): Confinement {
  const { copy, own, projects, programs, settings } = request;
  const { state, cache, config } = machine.paths;
  const home = join(own, "home");
  mkdirSync(home);
  const hidden = realPaths([...projects, state, cache, config]);
  const grant = (paths: string[]): string[] => outermost(without(outside(paths, hidden), hidden));
  const write = grant((settings.write ?? []).flatMap(withLinks));
  const read = outside(grant([...toolchains(machine, programs), ...(settings.read ?? []).flatMap(withLinks)]), write);
  const overlays = furnishHome(machine, home, request);
  return {
    home,
    variables: settings.env ?? [],
    policy: { copy, read, write: [...write, home], devices: DEVICES, overlays, network: settings.network ?? false },
  };
}

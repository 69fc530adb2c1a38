import { existsSync, realpathSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import type { Config } from "../../config/schema.ts";
import type { Env } from "../../system/environment.ts";
import { makePrivateFolder } from "../../system/files.ts";
import type { Machine } from "../../system/machine.ts";
import { memoized } from "../../system/memoized.ts";
import { outermost, outside, privateFilesIn, withLinks, without } from "./grants.ts";
import { giveGitIdentity, linkGoCache, linkGrants, linkTools, prepareOverlays } from "./home.ts";
import { GO_BUILD_CACHE, GO_MODULES, SYSTEM_FOLDERS, toolchains, toolFolders } from "./toolchains.ts";

export const SANDBOX_LEVELS = ["full", "files", "none"] as const;

export type SandboxSettings = Config["sandbox"];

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
  /** No process can leave the command's group, so none outlives it. At `full` none does anyway. */
  staysInGroup?: boolean;
  /** The newest Landlock ABI to use, so that tests can cover older kernels. */
  newestLandlock?: number;
}

/** `mount` only puts the copy at the project's path, and confines nothing. */
export type Isolation = { kind: "mount"; copy: Mount } | { kind: "full" | "files"; policy: Policy };

export interface Confinement {
  level: "full" | "files";
  policy: Policy;
  /** The private home folder. */
  home: string;
  /** What it gets besides the allow-list. */
  env: Env;
}

export interface Program {
  argv: string[];
  env: Env;
}

export interface PolicyRequest {
  level: Confinement["level"];
  copy: Mount;
  /** An empty folder that lasts as long as the copy. */
  own: string;
  /** The user's working trees. */
  projects: string[];
  /** Folders of programs besides those on PATH, such as a virtual environment's. Never from the copy. */
  programs: string[];
  /** A set-up command will download, so the folders for downloads must be writable. */
  installs: boolean;
  hasGo?: boolean;
  settings: SandboxSettings;
}

export const DEVICES = ["/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom"];
/** Often links out of `/etc`. */
const SYSTEM_FILES = ["/etc/resolv.conf", "/etc/localtime"];
export const rootOnlyFiles = memoized(() => (process.getuid?.() === 0 ? privateFilesIn(realpathSync("/etc")) : []));

const realPaths = (paths: string[]): string[] => paths.filter(existsSync).map((path) => realpathSync(path));

/** The system's folders and the user's toolchains. */
function readOnly(machine: Machine, userHome: string, programs: string[]): string[] {
  const { paths, secrets } = toolchains(machine, userHome, programs);
  const system = without([...SYSTEM_FOLDERS, ...SYSTEM_FILES].flatMap(withLinks), [userHome]);
  // Installers write down the path by which the user came, which may lead through a link.
  const ways = [machine.paths.home, machine.env.PWD ?? "/"]
    .filter(isAbsolute)
    .flatMap((path) => withLinks(path).slice(0, -1));
  return without([...system, ...ways, ...paths.flatMap(withLinks)], [...secrets, ...rootOnlyFiles()]);
}

const homeOf = ({ paths }: Machine): string => realPaths([paths.home])[0] ?? paths.home;

/** A race makes dozens of copies, and the search reads every folder on PATH. */
const readOnlyOnce = memoized((machine: Machine) =>
  memoized((programs: string) => readOnly(machine, homeOf(machine), JSON.parse(programs))),
);

/** Decides what commands in one copy may reach, and makes their home folder. Call it before any of them runs. */
export function createPolicy(machine: Machine, request: PolicyRequest): Confinement {
  const { level, copy, own, projects, programs, installs, settings } = request;
  const { state, cache, config } = machine.paths;
  const userHome = homeOf(machine);
  const hidden = realPaths([...projects, state, cache, config]);
  const grant = (paths: string[]): string[] => outermost(without(outside(paths, hidden), hidden));
  const write = grant((settings.write ?? []).flatMap(withLinks));
  const read = outside(
    grant([...readOnlyOnce(machine)(JSON.stringify(programs)), ...(settings.read ?? []).flatMap(withLinks)]),
    write,
  );

  const tools = toolFolders(machine);
  const caches = tools.filter(
    ({ kind, from }) =>
      (kind === "build cache" || (kind === "downloads" && installs)) && outside([from], write).length > 0,
  );
  const home = makePrivateFolder(join(own, "home"));
  const overlays = prepareOverlays(home, own, caches);
  linkTools(
    home,
    tools.filter((tool) => !caches.includes(tool)),
  );
  linkGrants(home, userHome, [...write, ...read], tools);
  giveGitIdentity(home);
  const goCache = level === "files" && request.hasGo && caches.find(({ usual }) => usual === GO_BUILD_CACHE);
  if (goCache) read.push(...linkGoCache(home, goCache));

  // Go's build cache knows a module by its path, so that must be the same in every copy.
  const goModules = tools.find((tool) => tool.usual === GO_MODULES && !caches.includes(tool));
  return {
    level,
    home,
    env: {
      ...(goModules && { GOMODCACHE: goModules.from }),
      ...Object.fromEntries(Object.entries(machine.env).filter(([name]) => settings.env?.includes(name))),
    },
    policy: { copy, read, write: [...write, home], devices: DEVICES, overlays, network: settings.network ?? false },
  };
}

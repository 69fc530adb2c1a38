import { existsSync, lstatSync, readFileSync, realpathSync } from "node:fs";
import { basename, dirname, isAbsolute, join } from "node:path";
import type { Machine } from "../../system/machine.ts";
import { isInside } from "../../system/paths.ts";
import { isSecretFile } from "../../system/secret-files.ts";
import { entriesOf, outside, withLinks } from "./grants.ts";

export const SYSTEM_FOLDERS = [
  ...["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/etc", "/opt", "/sys"],
  ...["/nix/store", "/run/current-system", "/snap", "/home/linuxbrew/.linuxbrew", "/var/cache/fontconfig"],
  ...(process.platform === "darwin"
    ? ["/System/Library", "/System/Volumes/Preboot", "/Library/Developer", "/Library/Frameworks", "/Library/Java"]
    : []),
  ...(process.platform === "darwin"
    ? ["/Library/Apple", "/Applications/Xcode.app", "/var/select", "/var/db/xcode_select_link", "/var/db/timezone"]
    : []),
];

/** A folder that a tool looks for in the home folder, unless a variable moves it. */
export interface ToolFolder {
  /** Where the user has it. */
  from: string;
  /** Where it belongs, from the top of a home folder. */
  usual: string;
  kind: "programs" | "downloads" | "build cache";
}

export const GO_MODULES = "go/pkg/mod";
export const GO_BUILD_CACHE = process.platform === "darwin" ? "Library/Caches/go-build" : ".cache/go-build";

/** After a space comes the variable that moves it, and the way from there. */
const TOOL_FOLDERS: Record<ToolFolder["kind"], string[]> = {
  programs: [
    ...[".rustup RUSTUP_HOME", ".cargo/bin CARGO_HOME/bin", ".pyenv PYENV_ROOT", ".nvm NVM_DIR", ".volta VOLTA_HOME"],
    ...[".rbenv RBENV_ROOT", ".rvm", ".gem/ruby", ".asdf ASDF_DATA_DIR", ".jenv", ".jdks", ".sdkman/candidates"],
    ...[".local/bin", ".local/lib", ".local/pipx", ".local/share/pipx", ".local/share/gem/ruby", ".tool-versions"],
    ...[".local/share/uv/python UV_PYTHON_INSTALL_DIR", ".local/share/uv/tools", ".local/share/virtualenvs"],
    ...[".local/share/mise/installs", ".local/share/fnm", ".local/share/pnpm/.tools", ".cache/node/corepack"],
    ...[
      ".conda/envs",
      ".virtualenvs WORKON_HOME",
      ".cache/pypoetry/virtualenvs",
      "Library/Caches/pypoetry/virtualenvs",
      "Library/Python",
    ],
    ...[".cache/ms-playwright PLAYWRIGHT_BROWSERS_PATH", "Library/Caches/ms-playwright"],
  ],
  downloads: [
    ...[".cargo/registry CARGO_HOME/registry", ".cargo/git CARGO_HOME/git", `${GO_MODULES} GOMODCACHE GOPATH/pkg/mod`],
    ...[".m2/repository", ".m2/wrapper", ".nuget/packages", ".yarn/berry/cache"],
    ...[".gradle/caches/modules-2 GRADLE_USER_HOME/caches/modules-2", ".gradle/wrapper GRADLE_USER_HOME/wrapper"],
  ],
  "build cache": [`${GO_BUILD_CACHE} GOCACHE XDG_CACHE_HOME/go-build`, ".cache/uv UV_CACHE_DIR XDG_CACHE_HOME/uv"],
};

/** One of these beside a `bin` folder marks an installation, and not a folder of the user's own work. */
const INSTALLATION_MARKS = ["pyvenv.cfg", "conda-meta", "libexec", "pkg/tool", "jmods", "lib/modules", "boot"];
const LANGUAGE_LIBRARY = /^(node_modules|(python|pypy)[\d.]+t?|ruby|perl5|rustlib|erlang|elixir|plugins|.+\.jar)$/;

const INSTALLATION_VARIABLES = [
  ...["VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT", "CONDA_PREFIX", "JAVA_HOME", "GOROOT", "MAVEN_HOME", "GRADLE_HOME"],
];
const LIBRARY_VARIABLES = [
  ...["PYTHONPATH", "NODE_PATH", "GEM_HOME", "GEM_PATH", "RUBYLIB", "PERL5LIB", "CLASSPATH", "DOTNET_ROOT"],
  ...["LD_LIBRARY_PATH", "LIBRARY_PATH", "CPATH", "PKG_CONFIG_PATH", "CMAKE_PREFIX_PATH"],
  ...["SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"],
];
/** Where installers keep a registry's token inside an installation. */
const REGISTRY_SETTINGS = [".condarc", ".mambarc", ".npmrc", "pip.conf", "etc/npmrc", "conf/settings.xml"];

/** They name a mirror, without which a package manager finds neither its registry nor what it has cached. */
const TOOL_SETTINGS = [
  ...[".npmrc", ".yarnrc.yml", ".bunfig.toml", ".config/pip/pip.conf", ".pip/pip.conf", ".config/uv/uv.toml"],
  ...[".cargo/config.toml", ".config/go/env", ".m2/settings.xml", ".config/mise/config.toml"],
];
const MAY_HOLD_LOGIN = /auth|token|pass|secret|key|cred|header|\[env\]|\/\/[^/\s]*@/i;

function isPlainSettings(file: string): boolean {
  try {
    return !MAY_HOLD_LOGIN.test(readFileSync(file, "utf8"));
  } catch {
    return false;
  }
}

/** These hold all kinds of things, whatever they look like. */
function isShared(folder: string, home: string): boolean {
  return folder === "/tmp" || [".local/share", ".config", ".cache"].some((name) => isInside(folder, join(home, name)));
}

export function toolFolders({ env, paths }: Machine): ToolFolder[] {
  const moved = (way: string): string | undefined => {
    const [variable = "", ...rest] = way.split("/");
    const [value = ""] = (env[variable] ?? "").split(":");
    return isAbsolute(value) ? join(value, ...rest) : undefined;
  };
  return Object.entries(TOOL_FOLDERS)
    .flatMap(([kind, folders]) =>
      folders.map((line): ToolFolder => {
        const [usual = "", ...ways] = line.split(" ");
        const from = ways.map(moved).find(Boolean) ?? join(paths.home, usual);
        return { from, usual, kind: kind as ToolFolder["kind"] };
      }),
    )
    .filter(({ from }) => existsSync(from));
}

export function isInstallation(prefix: string): boolean {
  if (existsSync(join(prefix, ".git"))) return false;
  return (
    INSTALLATION_MARKS.some((mark) => existsSync(join(prefix, mark))) ||
    entriesOf(join(prefix, "lib")).some((path) => LANGUAGE_LIBRARY.test(basename(path)))
  );
}

/** What the programs in these folders need: each folder, its installation, and the same for where its links lead. */
function installationsOf(programFolders: string[], home: string): string[] {
  const found = new Set<string>();
  const folders = new Set(programFolders.filter((folder) => isAbsolute(folder) && existsSync(folder)));
  for (const folder of folders) {
    const real = realpathSync(folder);
    if (
      isShared(real, home) ||
      outside(
        [real],
        SYSTEM_FOLDERS.filter((path) => path !== "/opt"),
      ).length === 0
    )
      continue;
    found.add(folder);
    const prefix = dirname(real);
    const isWhole = !isShared(prefix, home) && isInstallation(prefix);
    if (isWhole) found.add(prefix);
    for (const link of entriesOf(real).filter((path) => lstatSync(path).isSymbolicLink())) {
      const target = withLinks(link).at(-1);
      if (!target || !lstatSync(target).isFile() || (isWhole && isInside(prefix, target))) continue;
      found.add(link);
      if (basename(dirname(target)) === "bin") folders.add(dirname(target));
      const packages = /^.*?\/node_modules(?=\/)/.exec(target)?.[0];
      if (packages) found.add(packages);
    }
  }
  return [...found];
}

/** What the user's tools need to read, and the secrets that lie in it. `programs` are more folders like those on PATH. */
export function toolchains(machine: Machine, home: string, programs: string[]): { paths: string[]; secrets: string[] } {
  const valuesOf = (names: string[]): string[] =>
    names.flatMap((name) => machine.env[name]?.split(":") ?? []).filter((path) => isAbsolute(path) && existsSync(path));
  const folders = [...valuesOf(["PATH"]), ...valuesOf(INSTALLATION_VARIABLES).map((path) => join(path, "bin"))];
  const paths = [
    ...installationsOf([...folders, ...programs], home),
    ...toolFolders(machine).flatMap(({ kind, from }) => (kind === "build cache" ? [] : [from])),
    ...TOOL_SETTINGS.map((name) => join(home, name)).filter(isPlainSettings),
    ...valuesOf(LIBRARY_VARIABLES).filter((path) => !isShared(realpathSync(path), home)),
  ];
  const secrets = paths
    .map((path) => realpathSync(path))
    .flatMap((folder) => [
      ...entriesOf(folder).filter((path) => !path.endsWith(".pem") && isSecretFile(basename(path))),
      ...REGISTRY_SETTINGS.map((name) => join(folder, name)).filter(existsSync),
    ]);
  return { paths, secrets };
}

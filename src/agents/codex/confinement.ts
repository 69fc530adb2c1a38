import { realpathSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { makePrivateFolder, writePrivateFile } from "../../system/files.ts";
import { resolvePaths } from "../../system/paths.ts";
import { confinedEnv } from "../../workspace/sandbox/environment.ts";
import { outside } from "../../workspace/sandbox/grants.ts";
import { createPolicy, rootOnlyFiles } from "../../workspace/sandbox/policy.ts";
import type { Failure, Launch, Turn } from "../driver.ts";
import { failure } from "../failure.ts";
import { askProgram, type Ending, unexplained } from "../headless.ts";
import { codexHome, overrides, program, quoted } from "./settings.ts";
import { SANDBOX_FAULT } from "./transcript.ts";

/** What Codex's shell and file tools may reach, beside the system's programs and the working folder. */
export interface Grants {
  access: Turn["access"];
  read: string[];
  write: string[];
  /** The names of the variables that its shell keeps. */
  variables: string[];
  /** Variables with a value of their own. They travel as arguments, so none may be a secret. */
  set: Record<string, string>;
}

export type Confined = { flags: string[]; home: string; failure?: never } | { failure: Failure };

/** Codex grants these by itself. */
const MINIMAL = ["/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc", "/sys"];
const UPDATE = "Update Codex: godmode is tested with 0.177.";

export function readerGrants(read: string[] = []): Grants {
  const variables = ["PATH", "HOME", "USER", "LOGNAME", "SHELL", "TMPDIR", "LANG", "LC_*"];
  return { access: "read", read, write: [], variables, set: {} };
}

/** A builder runs the tests, so it gets the toolchains and private home that they get in godmode's own sandbox. */
export function builderGrants({ cwd, env, scratch, signal, sandbox = {} }: Turn): Grants {
  const machine = { cwd, env, signal, paths: resolvePaths(env) };
  const own = makePrivateFolder(join(scratch, "shell"));
  const request = { copy: { from: cwd, at: cwd }, own, projects: [], programs: [], installs: false };
  const confinement = createPolicy(machine, { ...request, level: "files", settings: { ...sandbox, network: false } });
  const temp = makePrivateFolder(join(own, "tmp"));
  const variables = Object.entries(confinedEnv(env, confinement, temp));
  const { read, write } = confinement.policy;
  return {
    access: "write",
    read: outside(read, MINIMAL),
    write: [...write, temp],
    variables: variables.map(([name]) => name),
    set: Object.fromEntries(
      variables.flatMap(([name, value]) => (value && value !== env[name] ? [[name, value]] : [])),
    ),
  };
}

function table(entries: string[][]): string {
  return `{${entries.map((entry) => entry.map(quoted).join("=")).join(",")}}`;
}

/** A permission profile. `--sandbox` must not go with it, or Codex ignores the profile without a word. */
function profileFlags({ access, read, write, variables, set }: Grants): string[] {
  const paths = new Map([
    ...[":minimal", ...read].map((path) => [path, "read"] as const),
    ...write.map((path) => [path, "write"] as const),
    ...rootOnlyFiles().map((path) => [path, "deny"] as const),
    [":workspace_roots", access],
  ]);
  const kept = `inherit="all",include_only=[${variables.map(quoted)}]`;
  return overrides([
    'default_permissions="godmode"',
    `permissions.godmode.filesystem=${table([...paths])}`,
    `shell_environment_policy={${kept},set=${table(Object.entries(set))}}`,
    // A snapshot holds what start-up files export, and a login shell would lose the PATH without one.
    "features.shell_snapshot=false",
    "allow_login_shell=false",
  ]);
}

function inSandbox(launch: Launch, flags: string[], script: string[]): Promise<Ending & { stdout: string }> {
  return askProgram(launch, { program, args: ["sandbox", ...flags, "--", "/bin/sh", "-c", ...script] });
}

/** The flags that confine Codex, once a canary has shown that they do: profiles are in beta. Calls no model. */
export async function confine(launch: Launch, grants: Grants): Promise<Confined> {
  // Its sandbox runs its own binary, and only Codex knows where that is behind a launcher or a version manager.
  const open = profileFlags({ ...readerGrants([":root"]), variables: ["PATH", "CODEX_HOME"] });
  const asked = await inSandbox(launch, open, [
    'echo "$CODEX_HOME"; readlink "$(command -v apply_patch)"; command -v rg; :',
  ]);
  if (asked.failure) return { failure: asked.failure };
  const [home, ...programs] = asked.stdout.split("\n");
  const read = [
    ...grants.read,
    ...outside(
      programs.filter(isAbsolute).map((path) => realpathSync(path)),
      MINIMAL,
    ),
  ];
  const confined = { flags: profileFlags({ ...grants, read }), home: home || codexHome(launch.env) };
  // Where its sandbox cannot start, no command runs at all. The first one that is tried will say so.
  if (asked.stderr.split("\n").some((line) => SANDBOX_FAULT.test(line))) return confined;

  const canary = join(launch.scratch, "canary");
  writePrivateFile(canary, "");
  const tried = asked.code === 0 ? await inSandbox(launch, confined.flags, ['cat "$0" || echo hidden', canary]) : asked;
  if (tried.failure) return { failure: tried.failure };
  if (tried.stdout === "hidden") return confined;
  const cause = tried.code === 0 ? "It read a file outside." : unexplained(tried).message;
  return { failure: failure("crashed", `Codex cannot be kept inside its folder. ${UPDATE} ${cause}`) };
}

import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Repo } from "../repo/open.ts";
import { isInside } from "../system/paths.ts";
import { shellWords } from "../system/shell-words.ts";
import type { SandboxSettings } from "./sandbox/policy.ts";
import type { TestRun } from "./test-outcome.ts";

/** Whether the untouched code does as it does outside, given these ignored paths and wider settings. */
export type Agrees = (ignored: string[], more?: SandboxSettings) => Promise<boolean>;

/** A test command that gives another result in the sandbox. */
export interface Difference {
  repo: Repo;
  settings: SandboxSettings;
  /** The ignored paths that hold no secret, and those that do. */
  plain: string[];
  secret: string[];
  agrees: Agrees;
}

/** A smallest part of `all` that is enough, found by halving. `all` is enough, and nothing at all is not. */
export async function fewest<T>(all: T[], isEnough: (some: T[]) => Promise<boolean>, given: T[] = []): Promise<T[]> {
  if (all.length <= 1) return all;
  const [left, right] = [all.slice(0, all.length >> 1), all.slice(all.length >> 1)];
  if (await isEnough([...given, ...left])) return fewest(left, isEnough, given);
  const fromRight = await fewest(right, isEnough, [...given, ...left]);
  if (await isEnough([...given, ...fromRight])) return fromRight;
  return [...(await fewest(left, isEnough, [...given, ...fromRight])), ...fromRight];
}

export function toAdd(settings: SandboxSettings, key: "read" | "write" | "env", values: string[]): string {
  return `\`${shellWords(["godmode", "config", "set", `sandbox.${key}`, ...(settings[key] ?? []), ...values])}\``;
}

export async function neededSecrets({ repo, settings, plain, secret, agrees }: Difference): Promise<string | null> {
  if (secret.length === 0 || !(await agrees([...plain, ...secret]))) return null;
  const files = await fewest(secret, (some) => agrees([...plain, ...some]));
  const command = toAdd(
    settings,
    "read",
    files.map((file) => join(repo.root, file)),
  );
  return `The tests need ${files.join(", ")}, which may hold a secret. To let models' code read it, run ${command}.`;
}

/** Widens the sandbox step by step, which is safe for the untouched code, to see which step makes the difference. */
export async function likelySetting(
  { repo, settings, plain, secret, agrees }: Difference,
  confined: TestRun,
): Promise<string> {
  const ignored = [...plain, ...secret];
  const env = Object.keys(repo.machine.env).filter((name) => name !== "HOME" && name !== "TMPDIR");
  if (await agrees(ignored, { env })) {
    const names = await fewest(env, (some) => agrees(ignored, { env: some }));
    return `The tests need the variable ${names.join(", ")}. To let models' code read it, run ${toAdd(settings, "env", names)}.`;
  }
  if (await agrees(ignored, { env, network: true })) {
    return "The tests need the network, or a server on this machine. To let models' code use it, run `godmode config set sandbox.network true`.";
  }
  // The private home folder stands for the user's.
  const output = confined.output.replace(/\/[^\s'"`:]*\.own\/home(?=\/)/g, () => repo.machine.paths.home);
  const { cache } = repo.machine.paths;
  const path = (output.match(/(?<![\w.])\/[^\s'"`:,()]+/g) ?? []).findLast(
    (path) =>
      ![repo.root, cache, "/usr", "/bin", "/proc", "/dev"].some((folder) => isInside(folder, path)) &&
      existsSync(dirname(path)),
  );
  const granted = path && !existsSync(path) ? dirname(path) : (path ?? "PATH");
  const key = path && !existsSync(path) ? "write" : "read";
  const other = key === "read" ? "; sandbox.write also lets it write there" : "";
  return `The tests seem to need a path outside the project. To let models' code ${key} it, run ${toAdd(settings, key, [granted])}${other}.`;
}

import { isUtf8 } from "node:buffer";
import type { ArgsDef } from "citty";
import type { Target } from "../repo/change.ts";
import { MAX_DIFF_BYTES } from "../repo/diff.ts";
import { parseTarget, type TargetFlags } from "../repo/target.ts";
import { GodmodeError } from "../system/errors.ts";
import { decodeInput, readInputBytes, typedPath } from "../system/files.ts";
import type { Machine } from "../system/machine.ts";

/** What a target can start with, a range aside. */
export const TARGET_WORDS = ["uncommitted", "staged", "unstaged", "last", "commit", "branch", "pr", "file"];

export const BASE_FLAG = {
  base: { type: "string", valueHint: "BRANCH", description: "The branch that the work is to be merged into" },
} as const satisfies ArgsDef;

export const TARGET_FLAGS = {
  target: {
    type: "positional",
    required: false,
    description:
      "uncommitted, staged, unstaged, last commit, last 3 commits, commit:SHA, A..B, branch NAME, branch:BASE, pr NUMBER or file PATH",
  },
  patch: { type: "string", valueHint: "FILE", description: "Take the change from a patch file; - reads stdin" },
  ...BASE_FLAG,
} as const satisfies ArgsDef;

/** What the words and flags name, with a patch read from its file or from stdin, and a pull request fetched. */
export async function readTarget(
  machine: Machine,
  words: string[],
  flags: TargetFlags,
  fallback: Target,
): Promise<Target> {
  const target = parseTarget(words, flags, fallback);
  if (target.kind === "pr") return (await import("../github/pull-request.ts")).openPullRequest(machine, target);
  if (target.kind !== "patch") return target;
  const file = target.path === "-" ? "-" : typedPath(machine, target.path);
  const bytes = await readInputBytes(file, "--patch", MAX_DIFF_BYTES);
  const text = await decodeInput(bytes, `--patch ${file}`);
  // Other code would be reviewed than the patch holds.
  if (text.includes("\ufffd") && !isUtf8(bytes)) {
    const hint = "Apply it with `git apply`, then review the target `uncommitted`.";
    throw new GodmodeError("input.not_text", `--patch ${file} has bytes that are not UTF-8.`, hint);
  }
  return { ...target, text };
}

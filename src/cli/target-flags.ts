import type { ArgsDef } from "citty";

/** What a target can start with, a range aside. */
export const TARGET_WORDS = ["uncommitted", "staged", "unstaged", "last", "commit", "branch", "file"];

export const TARGET_FLAGS = {
  target: {
    type: "positional",
    required: false,
    description:
      "uncommitted, staged, unstaged, last commit, last 3 commits, commit:SHA, A..B, branch NAME, branch:BASE or file PATH",
  },
  patch: { type: "string", valueHint: "FILE", description: "Take the change from a patch file; - reads stdin" },
} as const satisfies ArgsDef;

import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Git } from "../repo/git.ts";
import type { Repo } from "../repo/open.ts";

/** Outranks every `.gitattributes` in the tree. */
export const VERBATIM = "* -text -eol -filter -ident -working-tree-encoding\n";

export interface RepositoryOptions {
  /** Any object id, whose length tells the hash. */
  oid: string;
  excludes: Uint8Array | string;
}

/** Makes `dir` the working tree of an empty repository that converts no file, and returns git for it. */
export function initRepository(repo: Repo, dir: string, { oid, excludes }: RepositoryOptions): Git {
  const gitDir = join(dir, ".git");
  const isSha256 = oid.length === 64;
  const config = [
    `[core]\nrepositoryFormatVersion = ${isSha256 ? 1 : 0}`,
    "bare = false\nfileMode = true\nexcludesFile = /dev/null\nfsmonitor = false",
    ...(isSha256 ? ["[extensions]\nobjectFormat = sha256"] : []),
    "[user]\nname = godmode\nemail = godmode@localhost",
    "[commit]\ngpgSign = false",
    "[gc]\nauto = 0",
  ];
  const files = {
    HEAD: "ref: refs/heads/main\n",
    config: `${config.join("\n")}\n`,
    "info/exclude": excludes,
    "info/attributes": VERBATIM,
  };
  for (const part of ["refs/heads", "objects/pack"]) mkdirSync(join(gitDir, part), { recursive: true });
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(gitDir, name)), { recursive: true });
    writeFileSync(join(gitDir, name), content);
  }
  const env = { GIT_DIR: gitDir, GIT_WORK_TREE: dir };
  return (args, options) => repo.own(args, { cwd: dir, ...options, env: { ...env, ...options?.env } });
}

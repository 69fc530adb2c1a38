import { quoted, type TreeEntry } from "../repo/entries.ts";
import { gitText } from "../repo/git.ts";
import { readBlobs } from "../repo/objects.ts";
import type { Repo } from "../repo/open.ts";
import { isSecretFile } from "../system/secret-files.ts";
import { isAgentConfig } from "./agent-config.ts";
import { unsafeLinks } from "./links.ts";

export const LINK_MODE = "120000";

export interface Edits {
  /** Paths to leave out besides the usual ones. */
  secret: Set<string>;
  /** What to put in place of a blob, by its id. */
  replaced: Map<string, Buffer>;
}

/** Writes `tree` without what a reader must not get. Only the folders that differ are written. */
export async function writeReaderTree(repo: Repo, tree: string, entries: TreeEntry[], edits: Edits): Promise<string> {
  const links = entries.filter((entry) => entry.mode === LINK_MODE);
  const targets = await readBlobs(
    repo,
    links.map((link) => link.oid),
  );
  const unsafe = unsafeLinks(new Map(links.map((link, at) => [link.raw, targets[at]?.toString("latin1") ?? ""])));

  const commands: string[] = [];
  for (const { path, raw, mode, oid } of entries) {
    const content = edits.replaced.get(oid);
    const isLeftOut = isAgentConfig(path) || isSecretFile(path) || edits.secret.has(path) || unsafe.has(raw);
    if (isLeftOut || (content && mode === LINK_MODE)) commands.push(`D ${quoted(raw)}`);
    else if (content)
      commands.push(`M ${mode} inline ${quoted(raw)}`, `data ${content.length}`, content.toString("latin1"));
  }
  if (commands.length === 0) return tree;

  // fast-import edits a tree in one process and with no index. The reset leaves no branch behind.
  const script = [
    "commit refs/reader",
    "committer godmode <> 0 +0000",
    "data 0",
    `M 040000 ${tree} ""`,
    ...commands,
    'ls ""',
    "",
    "reset refs/reader",
    "",
  ];
  const stdin = Buffer.from(script.join("\n"), "latin1");
  const answer = await gitText(repo.own, ["-c", "core.fsync=none", "fast-import", "--quiet"], { stdin });
  return answer.startsWith("missing") ? repo.emptyTree : answer.slice("040000 tree ".length, answer.indexOf("\t"));
}

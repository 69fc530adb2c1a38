import { appendFileSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { version } from "../../package.json";
import { quoted, type TreeEntry } from "../repo/entries.ts";
import { gitText } from "../repo/git.ts";
import { readBlobs, SUBMODULE_MODE } from "../repo/objects.ts";
import type { Repo } from "../repo/open.ts";
import { fetchFiles } from "../repo/partial.ts";
import { makePrivateFolder, writePrivateFile } from "../system/files.ts";
import { isAgentConfig } from "./agent-config.ts";
import { createMasker, maskCredentials } from "./credentials.ts";
import { matchedBy, secretUnless } from "./exclusions.ts";
import { unsafeLinks } from "./links.ts";

export const LINK_MODE = "120000";

const MAX_MASKED_BYTES = 10_000_000;
const TOO_LARGE = Buffer.from(`godmode left this file out: it is over ${MAX_MASKED_BYTES / 1e6} MB.\n`);
const BATCH_BYTES = 16_000_000;

export interface Edits {
  /** Paths to leave out besides the usual ones. */
  secret: Set<string>;
  /** What to put in place of a blob, by its id. Every other blob is masked here. */
  replaced: Map<string, Buffer>;
  /** The `exclude` setting. */
  exclude: string[];
}

/** Writes `tree` masked, and without what a reader must not get. Only the folders that differ are written. */
export async function writeReaderTree(repo: Repo, tree: string, entries: TreeEntry[], edits: Edits): Promise<string> {
  const links = entries.filter((entry) => entry.mode === LINK_MODE);
  const targets = await readBlobs(
    repo,
    links.map((link) => link.oid),
  );
  const unsafe = unsafeLinks(new Map(links.map((link, at) => [link.raw, targets[at]?.toString("latin1") ?? ""])));
  const [isExcluded, isSecret] = [matchedBy(edits.exclude), secretUnless(edits.exclude)];
  const isLeftOut = ({ path, raw }: TreeEntry): boolean =>
    isAgentConfig(path) || isSecret(path) || isExcluded(path) || edits.secret.has(path) || unsafe.has(raw);
  const kept = new Set(entries.filter((entry) => !isLeftOut(entry)));
  const blobs = [...kept].filter(({ mode, oid }) => mode !== SUBMODULE_MODE && !edits.replaced.has(oid));
  // A blob that came later would not be masked.
  await fetchFiles(repo, blobs);
  const masked = await maskBlobs(repo, new Set(blobs.map(({ oid }) => oid)));

  const commands: string[] = [];
  for (const entry of entries) {
    const { raw, mode, oid } = entry;
    const content = edits.replaced.get(oid) ?? masked.get(oid);
    if (!kept.has(entry) || (content && mode === LINK_MODE)) commands.push(`D ${quoted(raw)}`);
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

/** Whether a reader would get this file as it is, were it a blob. */
export async function needsNoMask(file: string): Promise<boolean> {
  if (Bun.file(file).size > MAX_MASKED_BYTES) return false;
  const text = readFileSync(file, "latin1");
  return (await maskCredentials(text)).text === text;
}

/** What to show in place of the blobs that hold secrets. One build of godmode reads each blob only once. */
async function maskBlobs(repo: Repo, oids: Set<string>): Promise<Map<string, Buffer>> {
  // Two builds can have one version and different rules.
  const build = `${version}-${Bun.file(process.execPath).lastModified}`;
  // Holds each masked blob under its id, and a list of those with nothing to mask.
  const cache = makePrivateFolder(join(repo.ownDir, "masked", build));
  const cleanList = join(cache, "clean");
  const clean = new Set(existsSync(cleanList) ? readFileSync(cleanList, "utf8").split("\n") : []);
  const known = readdirSync(cache).filter((oid) => oids.has(oid));
  const replaced = new Map<string, Buffer>(known.map((oid) => [oid, readFileSync(join(cache, oid))]));
  const sizes = await sizesOf(repo, [...oids.difference(clean).difference(replaced)]);
  const batches: string[][] = [];
  let room = 0;
  for (const [oid, size] of sizes) {
    if (size > MAX_MASKED_BYTES) {
      replaced.set(oid, TOO_LARGE);
      continue;
    }
    if (room <= size) {
      batches.push([]);
      room = BATCH_BYTES;
    }
    batches.at(-1)?.push(oid);
    room -= size;
  }

  for (const batch of batches) {
    // One character for each byte keeps every byte outside a mask, in any encoding.
    const texts = (await readBlobs(repo, batch)).map((blob) => blob?.toString("latin1") ?? "");
    const mask = await createMasker(texts, repo.machine.signal);
    for (const [at, text] of texts.entries()) {
      const shown = mask([text])[0]?.text ?? "";
      if (shown === text) continue;
      const [oid = "", content] = [batch[at], Buffer.from(shown, "latin1")];
      replaced.set(oid, content);
      writePrivateFile(join(cache, oid), content);
    }
    const lines = batch.filter((oid) => !replaced.has(oid)).map((oid) => `${oid}\n`);
    appendFileSync(cleanList, lines.join(""), { mode: 0o600 });
  }
  return replaced;
}

async function sizesOf(repo: Repo, oids: string[]): Promise<[oid: string, size: number][]> {
  if (oids.length === 0) return [];
  const listing = await gitText(repo.own, ["cat-file", "--batch-check", "--buffer"], { stdin: `${oids.join("\n")}\n` });
  return Array.from(listing.matchAll(/^(\w+) blob (\d+)$/gm), ([, oid = "", size]) => [oid, Number(size)]);
}

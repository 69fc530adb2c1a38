import { readdir } from "node:fs/promises";
import { basename, join, resolve } from "node:path";
import type { Config } from "../config/schema.ts";
import type { Repo } from "../repo/open.ts";
import { expandHome } from "../system/paths.ts";
import { masked } from "../workspace/credentials.ts";
import type { Document } from "./documents.ts";

const MAX_KEYWORDS = 12;
const MAX_NOTE_BYTES = 1_000_000;
const MEMORY = { files: 6, characters: 5000 };
const JOURNAL = { files: 3, entries: 5, characters: 2000 };
const FILLER = new Set(
  "about after also before change changes code could does from have index into main make more only review should some test tests than that them then there these they this update what when where which while will with would".split(
    " ",
  ),
);

export interface Notes {
  keywords: string[];
  memory: Document[];
  journals: Document[];
}

export const NO_NOTES: Notes = { keywords: [], memory: [], journals: [] };

function keywordsOf(text: string): string[] {
  const words = text.toLowerCase().match(/\p{L}[\p{L}\p{N}]{3,}/gu) ?? [];
  return [...new Set(words)].filter((word) => !FILLER.has(word)).slice(0, MAX_KEYWORDS);
}

function hits(text: string, keywords: string[]): number {
  const lower = text.toLowerCase();
  return keywords.filter((keyword) => lower.includes(keyword)).length;
}

async function markdownIn(folder: string): Promise<Document[]> {
  // Most projects have no such folder. Links are skipped: they could lead to anything.
  const entries = await readdir(folder, { withFileTypes: true }).catch(() => []);
  const names = entries.filter((entry) => entry.isFile() && /\.md$/i.test(entry.name)).map(({ name }) => name);
  const read = await Promise.allSettled(
    names
      .sort()
      .map(async (path) => ({ path, text: await Bun.file(join(folder, path)).slice(0, MAX_NOTE_BYTES).text() })),
  );
  // Notes are background: one that cannot be read does not stop a review.
  return read.flatMap((note) => (note.status === "fulfilled" ? [note.value] : []));
}

function best<T>(items: T[], score: (item: T) => number, count: number): T[] {
  const scored = items.map((item) => ({ item, points: score(item) })).filter(({ points }) => points > 0);
  return scored
    .sort((a, b) => b.points - a.points)
    .slice(0, count)
    .map(({ item }) => item);
}

/** This project's memory and journal entries that share words with `topic`. */
export async function relatedNotes(repo: Repo, config: Config, topic: string): Promise<Notes> {
  const { env, paths } = repo.machine;
  const keywords = keywordsOf(topic);
  const project = basename(repo.mainRoot);
  const claude = env.CLAUDE_CONFIG_DIR || join(paths.home, ".claude");
  const claudeMemory = [repo.mainRoot, repo.root].map((root) =>
    join(claude, "projects", root.replace(/[^A-Za-z0-9]/g, "-"), "memory"),
  );
  const read = async (folders: string[]): Promise<Document[]> => {
    const located = folders.map((folder) =>
      resolve(
        repo.root,
        expandHome(folder, paths.home).replaceAll("{project}", () => project),
      ),
    );
    return (await Promise.all([...new Set(located)].map(markdownIn))).flat();
  };
  const [memories, diaries] = await Promise.all([
    read(config.memory_dirs.length > 0 ? config.memory_dirs : claudeMemory),
    read(config.journal_dirs),
  ]);

  // Masked before it is cut, so that no half of a credential gets through.
  const excerpt = async (text: string, characters: number): Promise<string> =>
    (await masked(text)).slice(0, characters);
  const relevance = ({ path, text }: Document): number => 3 * hits(path, keywords) + hits(text, keywords);
  const memory = best(memories, relevance, MEMORY.files).map(async ({ path, text }) => ({
    path,
    text: await excerpt(text, MEMORY.characters),
  }));
  const journals = best(diaries, ({ text }) => hits(text, keywords), JOURNAL.files).map(async ({ path, text }) => {
    const entries = best(text.split(/^(?=#{1,3} )/m), (entry) => hits(entry, keywords), JOURNAL.entries);
    return { path, text: (await Promise.all(entries.map((entry) => excerpt(entry, JOURNAL.characters)))).join("\n") };
  });
  return { keywords, memory: await Promise.all(memory), journals: await Promise.all(journals) };
}

import { dirname, join } from "node:path/posix";
import { listTree, type TreeEntry } from "../repo/entries.ts";
import { readBlobs } from "../repo/objects.ts";
import type { Repo } from "../repo/open.ts";
import { isText } from "../system/escaped.ts";
import { masked } from "../workspace/credentials.ts";
import { matchedBy, secretUnless } from "../workspace/exclusions.ts";
import { LINK_MODE } from "../workspace/reader-tree.ts";
import type { Document } from "./documents.ts";

/** In any folder, for the files below it. */
const FOLDER_RULES =
  /^(.*?\/)??(?:(?:agents|claude|gemini|qwen|review)\.md|\.claude\/(?:claude\.md|rules(?:\/.+\.md)?))$/i;
const PROJECT_RULES =
  /^(?:\.github\/copilot-instructions|planning\/(?:coding-principles|architecture|page-template))\.md$/i;
const REFERENCES = /^(?:docs?\/|\.github\/)?(?:architecture|contributing|readme)\.(?:md|rst)$/i;
/** As deep as Claude Code follows imports. */
const MAX_IMPORT_DEPTH = 5;

export interface Rule extends Document {
  /** The files that it is for start with this: `src/api/`, or nothing for the whole project. */
  folder: string;
}

export interface ProjectDocuments {
  rules: Rule[];
  /** Other documents, which are only named. */
  references: string[];
}

/** The folder that a rules file is for; null if the path is not one. */
export function folderRuledBy(path: string): string | null {
  if (PROJECT_RULES.test(path)) return "";
  const match = FOLDER_RULES.exec(path);
  return match && (match[1] ?? "");
}

/** Paths after an `@`, outside code. A mention or an address names no file, and so imports nothing. */
function importsIn(text: string): string[] {
  const prose = text.replace(/^\s*(```|~~~).*?^\s*\1|`[^`\n]*`/gms, "");
  const written = [...prose.matchAll(/(?<![^\s(*_])@((?:\\ |\S)+)/g)].map(([, path = ""]) =>
    path.replaceAll("\\ ", " "),
  );
  return written.flatMap((path) => [path, path.replace(/#.*|[.,;:!?)*_]+$/, "")]);
}

/** The rules that `commit` has for the files at `paths`, with all that they import or link to inside the repository. */
export async function readRules(
  repo: Repo,
  commit: string | null,
  paths: string[],
  exclude: string[],
): Promise<ProjectDocuments> {
  const [isExcluded, isSecret] = [matchedBy(exclude), secretUnless(exclude)];
  // A pattern such as `*.md` is about what needs no review. It must not take the rules away.
  const isHeldBack = (path: string): boolean =>
    folderRuledBy(path) === null
      ? isSecret(path) || isExcluded(path)
      : exclude.includes(path) || exclude.includes(`/${path}`);
  const entries = commit ? await listTree(repo.own, commit) : [];
  /** The file of that name in any letter case or, for a link to a folder, the Markdown files in it. */
  const entriesAt = (path: string, isLink: boolean): TreeEntry[] => {
    const exact = entries.find((entry) => entry.path === path);
    const lower = path.toLowerCase();
    const inFolder = ({ path: other }: TreeEntry): boolean => other.startsWith(join(path, "/")) && /\.md$/i.test(other);
    return exact
      ? [exact]
      : entries.filter((entry) => entry.path.toLowerCase() === lower || (isLink && inFolder(entry)));
  };

  let wanted = entries
    .flatMap((entry) => {
      const folder = folderRuledBy(entry.path);
      return folder === "" || (folder && paths.some((path) => path.startsWith(folder))) ? [{ entry, folder }] : [];
    })
    .sort((a, b) => a.folder.length - b.folder.length);
  const rules: Rule[] = [];
  const taken: typeof wanted = [];
  for (let depth = 0; depth <= MAX_IMPORT_DEPTH && wanted.length > 0; depth++) {
    const reading = wanted.filter(({ entry }) => !isHeldBack(entry.path));
    const blobs = await readBlobs(
      repo,
      reading.map(({ entry }) => entry.oid),
    );
    wanted = [];
    for (const [at, { entry, folder }] of reading.entries()) {
      const blob = blobs[at];
      if (!blob || taken.some((other) => other.entry === entry && folder.startsWith(other.folder))) continue;
      taken.push({ entry, folder });
      // As the Blob reads it, a file saved as UTF-16 is text too.
      const text = await new Blob([blob]).text();
      if (!isText(Buffer.from(text.replaceAll("\ufffd", "\0").replaceAll("\r", "\n")))) continue;
      const isLink = entry.mode === LINK_MODE;
      const targets = [...new Set(isLink ? [text] : importsIn(text))].map((path) => join(dirname(entry.path), path));
      wanted.push(...targets.flatMap((path) => entriesAt(path, isLink)).map((target) => ({ entry: target, folder })));
      if (isLink || !text.trim()) continue;
      const rule = { path: entry.path, text: await masked(text), folder };
      if (!rules.some((other) => other.text === rule.text && folder.startsWith(other.folder))) rules.push(rule);
    }
  }
  const references = entries
    .map(({ path }) => path)
    .filter((path) => REFERENCES.test(path) && !isHeldBack(path) && !rules.some((rule) => rule.path === path));
  return { rules, references };
}

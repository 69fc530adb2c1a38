import { isProse } from "../../workspace/prose-files.ts";
import { isTestFile } from "../../workspace/test-files.ts";
import type { ShownFile } from "../../workspace/view.ts";
import type { Document } from "../documents.ts";
import type { Notes } from "../notes.ts";
import { cutText, LEAST_BYTES } from "./split.ts";
import { bytesOf, leaf } from "./xml.ts";

const MAX_MESSAGE_BYTES = 6000;
const COPIES_PER_DIFF_BYTE = 4;

/** What goes into a part where there is room, the most wanted first. It has no bearing on how the diff is split. */
export interface Background {
  messages: string;
  /** Documents that are named, for a reviewer to open. */
  references: string[];
  /** What changed since the last round. */
  since: ShownFile[];
  notes: Notes;
}

export interface Fitted {
  /** The element that goes before the diff, and those that follow it. */
  messages: string;
  rest: string[];
  shown: Record<"files" | "memory" | "journals", string[]>;
}

export const fileElement = ({ path, text }: Document): string => leaf("file", { path }, text);

/** For a reader who cannot open them: changed source files, the most changed first, within a few times the diff. */
export function copiesOf(files: ShownFile[], diffBytes: number): Document[] {
  let left = diffBytes * COPIES_PER_DIFF_BYTE;
  return files
    .filter(({ state, status, path }) => state === "shown" && status !== "added" && !isProse(path))
    .sort((a, b) => Number(isTestFile(a.path)) - Number(isTestFile(b.path)) || b.added - a.added)
    .flatMap(({ path, text }) => {
      const bytes = Buffer.byteLength(text ?? "");
      if (!text || bytes > left) return [];
      left -= bytes;
      return [{ path, text }];
    });
}

/** As much of the background, and of the whole files in `copies`, as fits in `room` bytes. */
export function fitBackground(
  { messages, references, since, notes }: Background,
  copies: Document[],
  room: number,
): Fitted {
  let left = room;
  const fits = (element: string): boolean => {
    const bytes = bytesOf([element]);
    if (bytes > left) return false;
    left -= bytes;
    return true;
  };
  const ifRoom = (name: string, text: string, from?: string): string => {
    const element = text && leaf(name, { from }, text);
    return element && fits(element) ? element : "";
  };

  const [claim = ""] = cutText(messages, Math.max(LEAST_BYTES, Math.min(MAX_MESSAGE_BYTES, left - 100)));
  const said = ifRoom("commit-messages", claim, "the author, as a claim");
  const named = ifRoom("documents-to-open", references.join("\n"));
  const rest = [ifRoom("changes-since-last-round", since.map(({ patch }) => patch).join("")), named];
  const add = (documents: Document[], elementOf: (document: Document) => string): string[] =>
    documents.flatMap((document) => {
      const element = elementOf(document);
      if (!fits(element)) return [];
      rest.push(element);
      return document.path;
    });
  const shown = {
    files: add(copies, fileElement),
    memory: add(notes.memory, ({ path, text }) => leaf("memory", { file: path }, text)),
    journals: add(notes.journals, ({ path, text }) => leaf("journal", { name: path }, text)),
  };
  return { messages: said, rest, shown };
}

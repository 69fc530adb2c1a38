import { withoutEndMarker } from "../../talk/conversation.ts";
import { answerLines, renderableLength } from "../model-text.ts";
import type { Style } from "../style.ts";
import { inert } from "../text.ts";

/**
 * What the next piece may complete: a line break, an escape sequence with the word that it cuts, or the end marker.
 */
// biome-ignore lint/suspicious/noControlCharactersInRegex: it looks for them
const UNFINISHED = /(\r|[\w:#-]{0,30}\x1b(\[[\d;?]{0,40}|\][^\x07\x1b\n]{0,200})?|(?<=^|\n)#[# DONE]{0,6}\s{0,9})$/;

export interface AnswerPrinter {
  add(piece: string): void;
  /** Prints what is held back, and ends the line. */
  flush(): void;
  /** Prints the whole answer, unless it has already come in pieces. */
  finish(answer: string): void;
  hasBegun(): boolean;
}

/** Prints an answer as it arrives: word for word into a pipe, and a paragraph at a time, rendered, on a `terminal`. */
export function answerPrinter(
  print: (text: string) => void,
  terminal: Style | null,
  onBegin: () => void,
): AnswerPrinter {
  let received = "";
  let held = "";
  let last = "";

  function write(raw: string): void {
    const text = terminal ? raw.trim() && `${last && "\n"}${answerLines(raw, terminal).join("\n")}\n` : inert(raw);
    if (!text) return;
    if (!last) onBegin();
    last = text;
    print(text);
  }

  function add(piece: string): void {
    received += piece;
    const text = held + piece;
    const ready = terminal ? renderableLength(text) : text.length;
    const length = UNFINISHED.exec(text.slice(0, ready))?.index ?? ready;
    held = text.slice(length);
    write(text.slice(0, length));
  }

  function flush(): void {
    write(withoutEndMarker(held));
    held = "";
    if (last && !last.endsWith("\n")) write("\n");
  }

  function finish(answer: string): void {
    if (!inert(received).includes(answer.trim())) add(answer);
    flush();
  }

  return { add, flush, finish, hasBegun: () => last !== "" };
}

// The package's main entry is UMD, whose inner requires do not survive bundling.
import {
  getNodeValue,
  type Node,
  type ParseError,
  parseTree,
  printParseErrorCode,
  visit,
} from "jsonc-parser/lib/esm/main.js";
import { GodmodeError } from "../system/errors.ts";
import type { KeyPath } from "./shape.ts";

/** The text of a config file, known to be well-formed JSON with comments. */
export interface Document {
  /** The file's name, for messages. */
  source: string;
  text: string;
  /** Absent when the file holds nothing but comments. */
  root: Node | undefined;
  value: unknown;
}

export const MAX_CONFIG_LENGTH = 1_000_000;
const MAX_DEPTH = 32;

const SYNTAX_FIXES: Record<string, string> = {
  InvalidSymbol: 'Put keys and text in straight double quotes, and start comments with "//".',
  PropertyNameExpected: "Put a key in double quotes there.",
  ValueExpected: "Put a value there.",
  ColonExpected: "Put a colon after the key.",
  CommaExpected: "Put a comma before it.",
  CloseBraceExpected: 'Add the missing "}".',
  CloseBracketExpected: 'Add the missing "]".',
  EndOfFileExpected: 'Keep every setting inside one pair of braces, with nothing after the last "}".',
  UnexpectedEndOfComment: 'Close the comment with "*/".',
  UnexpectedEndOfString: "Add the closing double quote.",
  InvalidEscapeCharacter: "Write each backslash twice.",
  InvalidCharacter: "Write a tab inside text as \\t.",
};

export function invalidAt(
  { source, text }: Pick<Document, "source" | "text">,
  offset: number,
  problem: string,
  fix: string,
): GodmodeError {
  const line = text.slice(0, offset).split(/\r\n?|\n/).length;
  return new GodmodeError("config.invalid", `${source}, line ${line}: ${problem}`, fix);
}

function checkKeys(document: Document, node: Node | undefined, path: KeyPath): void {
  const seen = new Set<string>();
  for (const child of node?.children ?? []) {
    if (child.type !== "property") continue;
    const key: string = child.children?.[0]?.value;
    const name = [...path, key].join(".");
    if (seen.has(key)) throw invalidAt(document, child.offset, `${name} is set twice.`, "Keep one of the two.");
    // Valibot would drop these without a word.
    if (["__proto__", "constructor", "prototype"].includes(key)) {
      throw invalidAt(document, child.offset, `${name} is a reserved name.`, "Choose another name.");
    }
    seen.add(key);
    checkKeys(document, child.children?.[1], [...path, key]);
  }
}

/** The parser recurses, so it is stopped before the stack runs out. */
function checkDepth(source: string, text: string): void {
  let depth = 0;
  function enter(offset: number): void {
    if (++depth <= MAX_DEPTH) return;
    const problem = `this is nested more than ${MAX_DEPTH} levels deep.`;
    throw invalidAt({ source, text }, offset, problem, "Check that it is the right file, and that its brackets close.");
  }
  const leave = (): void => void depth--;
  visit(text, { onObjectBegin: enter, onArrayBegin: enter, onObjectEnd: leave, onArrayEnd: leave });
}

export function tooLong(source: string): GodmodeError {
  return new GodmodeError("config.invalid", `${source} is over 1 MB.`, "Check that it is the right file.");
}

export function parseDocument(content: string, source: string, maxLength = MAX_CONFIG_LENGTH): Document {
  const text = content.replace(/^\uFEFF/, "");
  if (text.length > maxLength) throw tooLong(source);
  checkDepth(source, text);
  const errors: ParseError[] = [];
  const root = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const [first] = errors;
  if (first) {
    const fix = SYNTAX_FIXES[printParseErrorCode(first.error)] ?? "Correct the value there.";
    const column =
      (text
        .slice(0, first.offset)
        .split(/[\r\n]/)
        .at(-1)?.length ?? 0) + 1;
    throw invalidAt({ source, text }, first.offset, `this is not valid JSON at column ${column}.`, fix);
  }
  const document = { source, text, root, value: root ? getNodeValue(root) : {} };
  if (root && root.type !== "object") {
    throw invalidAt(document, root.offset, "the settings are not an object.", 'Write them as { "timeout": 600 }.');
  }
  checkKeys(document, root, []);
  return document;
}

import { createScanner, findNodeAtLocation, type Node } from "jsonc-parser/lib/esm/main.js";
import { type Document, parseDocument } from "./document.ts";

// jsonc-parser's own `modify` deletes the comments beside a removed key, and moves one to an added key.

/** Keys, and places in arrays. A place past the end adds to the array. */
export type JsonPath = (string | number)[];

const end = (node: Node): number => node.offset + node.length;

function splice(text: string, from: number, to: number, content = ""): string {
  return text.slice(0, from) + content + text.slice(to);
}

function commaAfter(text: string, node: Node): number | null {
  const scanner = createScanner(text, true);
  scanner.setPosition(end(node));
  scanner.scan();
  return text[scanner.getTokenOffset()] === "," ? scanner.getTokenOffset() : null;
}

function marginAt(text: string, offset: number): string {
  return /^[ \t]*/.exec(text.slice(text.lastIndexOf("\n", offset) + 1, offset))?.[0] ?? "";
}

/** In the manner of what is there, none of which moves, so that `remove` gives the same text back. */
function append(text: string, parent: Node, key: string | number, value: unknown): string {
  const eol = text.includes("\r\n") ? "\r\n" : "\n";
  const indent = /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ";
  const name = parent.type === "object" ? `${JSON.stringify(key)}: ` : "";
  const last = parent.children?.at(-1);
  const offset = text.slice(0, end(parent) - 1).trimEnd().length;
  const isOneLine = !text.slice(parent.offset, end(parent)).includes("\n");
  const margin = marginAt(text, parent.offset);
  const onLines = `\n${name}${JSON.stringify(value, null, indent)}`.replaceAll("\n", eol + margin + indent);
  if (!last) return splice(text, offset, offset, isOneLine ? onLines + eol + margin : onLines);
  const item = isOneLine ? ` ${name}${JSON.stringify(value)}` : onLines;
  if (commaAfter(text, last) !== null) return splice(text, offset, offset, `${item},`);
  return splice(splice(text, offset, offset, item), end(last), end(last), ",");
}

/** `item` is a property, or an element of an array. */
function remove(text: string, item: Node): string {
  const siblings = item.parent?.children ?? [];
  const previous = siblings[siblings.indexOf(item) - 1];
  const own = commaAfter(text, item);
  const earlier = own === null && previous ? commaAfter(text, previous) : null;
  const before =
    earlier === null ? text.slice(0, item.offset) : splice(text.slice(0, item.offset), earlier, earlier + 1);
  const after = (own === null ? text : splice(text, own, own + 1)).slice(end(item));
  // Without the line break after it, a comment would take in what follows.
  const kept = /\/\/.*\s*$/.test(before.slice(previous ? end(previous) : item.parent?.offset))
    ? before
    : before.trimEnd();
  if (siblings.length === 1 && /[[{]$/.test(kept) && /^\s*[\]}]/.test(after)) return kept + after.trimStart();
  if (/^[ \t]*\r?\n/.test(after)) return before.trimEnd() + after.replace(/^[ \t]+/, "");
  return /^[ \t]*[\]}]/.test(after) ? kept + after : before + after.replace(/^[ \t]+/, "");
}

/** The document's text with one value set, or removed if it is undefined. Every other comment stays in place. */
export function patch(document: Document, path: JsonPath, value: unknown): string {
  const { text, root, source } = document;
  const node = root && findNodeAtLocation(root, [...path]);
  if (value === undefined) return node?.parent ? remove(text, node.parent.type === "array" ? node : node.parent) : text;
  if (!root) return patch(parseDocument(`${text.trimEnd()}\n{}\n`.trimStart(), source), path, value);
  if (node) return splice(text, node.offset, end(node), JSON.stringify(value));
  const [parentPath, key = ""] = [path.slice(0, -1), path.at(-1)];
  const parent = findNodeAtLocation(root, [...parentPath]);
  if (parent?.type === (typeof key === "number" ? "array" : "object")) return append(text, parent, key, value);
  return patch(document, parentPath, typeof key === "number" ? [value] : { [key]: value });
}

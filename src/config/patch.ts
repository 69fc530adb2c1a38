import { applyEdits, createScanner, findNodeAtLocation, format, type Node } from "jsonc-parser/lib/esm/main.js";
import { type Document, parseDocument } from "./document.ts";

// jsonc-parser's own `modify` deletes the comments beside a removed key, and moves one to an added key.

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

function append(text: string, object: Node, key: string, value: unknown): string {
  const eol = text.includes("\r\n") ? "\r\n" : "\n";
  const indent = /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ";
  const last = object.children?.at(-1);
  const separated = last && commaAfter(text, last) === null ? splice(text, end(last), end(last), ",") : text;
  const brace = end(object) - 1 + separated.length - text.length;
  const offset = separated.slice(0, brace).trimEnd().length;
  const property = `${eol}${JSON.stringify(key)}: ${JSON.stringify(value)}${eol}`;
  const added = splice(separated, offset, brace, property);
  const options = { eol, insertSpaces: !indent.includes("\t"), tabSize: indent.length };
  return applyEdits(added, format(added, { offset, length: property.length + 1 }, options));
}

function remove(text: string, property: Node): string {
  const siblings = property.parent?.children ?? [];
  const previous = siblings[siblings.indexOf(property) - 1];
  const comma = commaAfter(text, property) ?? (previous && commaAfter(text, previous));
  // A space keeps the offsets as they are.
  const spaced = comma ? splice(text, comma, comma + 1, " ") : text;
  const [before, after] = [spaced.slice(0, property.offset), spaced.slice(end(property))];
  const endsLine = /^[ \t]*\r?\n/.test(after);
  return endsLine ? before.trimEnd() + after.replace(/^[ \t]+/, "") : before + after.replace(/^[ \t]+/, "");
}

/** The document's text with one value set, or removed if it is undefined. Every other comment stays in place. */
export function patch(document: Document, path: string[], value: unknown): string {
  const { text, root, source } = document;
  const node = root && findNodeAtLocation(root, [...path]);
  if (value === undefined) return node?.parent ? remove(text, node.parent) : text;
  if (!root) return patch(parseDocument(`${text.trimEnd()}\n{}\n`.trimStart(), source), path, value);
  if (node) return splice(text, node.offset, end(node), JSON.stringify(value));
  const [parentPath, key = ""] = [path.slice(0, -1), path.at(-1)];
  const parent = findNodeAtLocation(root, [...parentPath]);
  if (parent?.type === "object") return append(text, parent, key, value);
  return patch(document, parentPath, { [key]: value });
}

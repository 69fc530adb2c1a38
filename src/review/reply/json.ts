import { type Node, parseTree } from "jsonc-parser";
import { fieldNamed, type Group, groupNamed, type Token, valueField } from "./tokens.ts";

const JSON_PIECE = /\s+|"(?:[^"\\\n]|\\.)*"|[{}[\],:]|[-+.\d][-+.\de]*|true|false|null|\/\/.*/y;
const MAX_DEPTH = 32;
const LISTS = new Map<string, Group>([
  ["findings", "finding"],
  ["finding", "finding"],
  ["issues", "issue"],
  ["issue", "issue"],
  ["answers", "issue"],
]);

/** Reads the object at `start` as far as it is JSON. There are no tokens unless it is a review. */
export function jsonTokens(reply: string, start: number): { tokens: Token[]; end: number } {
  const pieces = new RegExp(JSON_PIECE);
  let end = start;
  let depth = 0;
  do {
    pieces.lastIndex = end;
    const piece = pieces.exec(reply)?.[0];
    if (!piece) break;
    end += piece.length;
    if (piece === "{" || piece === "[") depth++;
    if (piece === "}" || piece === "]") depth--;
  } while (depth > 0 && depth < MAX_DEPTH);

  const json = reply.slice(start, end);
  const root = /"(?:findings|verdict|score|severity)"/i.test(json) ? parseTree(json) : undefined;
  if (!root) return { tokens: [], end };
  const tokens: Token[] = [{ kind: "open", name: "findings" }];
  // An object on its own may be one finding of a bare list.
  const isFinding = root.children?.some((property) => fieldNamed(property.children?.[0]?.value ?? "") === "severity");
  collect(isFinding ? "finding" : "", root, tokens);
  tokens.push(depth === 0 ? { kind: "close", name: "findings" } : { kind: "ambiguous" });
  return { tokens, end };
}

function collect(key: string, node: Node, tokens: Token[]): void {
  const children = node.children ?? [];
  const field = fieldNamed(key === "strengths" ? "strength" : key);
  if (node.type === "array") {
    if (field === "quote") tokens.push(valueField(field, children.map((line) => line.value).join("\n")));
    else for (const item of children) collect(LISTS.get(key) ?? key, item, tokens);
    return;
  }
  if (node.type === "null") return;
  if (field && node.type !== "object") {
    tokens.push(valueField(field, String(node.value)));
    return;
  }
  const name = key === "findings" ? undefined : groupNamed(key);
  if (name) tokens.push({ kind: "open", name });
  if (name && node.type !== "object") {
    const text = String(node.value);
    tokens.push(name === "finding" || name === "issue" ? valueField("claim", text) : { kind: "text", text });
  }
  for (const [property, value] of children.map((child) => child.children ?? [])) {
    if (property && value) collect(String(property.value).toLowerCase(), value, tokens);
  }
  if (name) tokens.push({ kind: "close", name });
}

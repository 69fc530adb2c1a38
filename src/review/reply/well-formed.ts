import { XMLParser, XMLValidator } from "fast-xml-parser";
import { attributeFields, elementField, FIELD_NAMES, fieldNamed, groupNamed, type Token } from "./tokens.ts";

type XmlNode = Record<string, unknown>;

const ROOT_CLOSE = "</findings>";
const ATTRIBUTES = ":@";
const TEXT = "#text";
const CDATA = "#cdata";

/** Null unless the reply is one well-formed `<findings>` element of known tags, with at most the end marker after it. */
export function wellFormedTokens(reply: string): Token[] | null {
  const end = reply.lastIndexOf(ROOT_CLOSE) + ROOT_CLOSE.length;
  const xml = reply.slice(0, end).trimStart();
  const after = reply.slice(end);
  if (!xml.startsWith("<findings>") || !["", "## DONE"].includes(after.trim())) return null;
  const parser = new XMLParser({
    preserveOrder: true,
    ignoreAttributes: false,
    attributeNamePrefix: "",
    parseTagValue: false,
    trimValues: false,
    processEntities: false,
    cdataPropName: CDATA,
    commentPropName: "#comment",
    stopNodes: FIELD_NAMES.map((name) => `*.${name}`),
  });
  try {
    // The parser accepts broken XML and silently drops elements from it.
    if (XMLValidator.validate(xml) !== true) return null;
    const tokens: Token[] = [];
    return collect(parser.parse(xml), tokens) ? [...tokens, { kind: "text", text: after }] : null;
  } catch {
    // It refuses some valid documents, such as deeply nested ones, which the tolerant reader takes.
    return null;
  }
}

function collect(nodes: XmlNode[], tokens: Token[]): boolean {
  return nodes.every((node) => {
    const tag = Object.keys(node).find((key) => key !== ATTRIBUTES) ?? "";
    if (tag === TEXT) {
      tokens.push({ kind: "text", text: String(node[TEXT]) });
      return true;
    }
    const children = node[tag] as XmlNode[];
    const attributes = attributeFields(Object.entries((node[ATTRIBUTES] ?? {}) as Record<string, string>));
    const field = fieldNamed(tag);
    if (field && FIELD_NAMES.includes(tag)) {
      const content = String(children[0]?.[TEXT] ?? "");
      tokens.push(...attributes, elementField(field, tag, content));
      // A section with no terminator runs on into the next finding's, and is still valid XML.
      return !content.includes(`</${tag}>`);
    }
    const name = groupNamed(tag);
    if (!name) return false;
    tokens.push({ kind: "open", name }, ...attributes);
    const known = collect(children, tokens);
    tokens.push({ kind: "close", name });
    return known;
  });
}

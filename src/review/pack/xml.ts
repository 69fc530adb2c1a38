import { XMLBuilder } from "fast-xml-parser";
import { sum } from "../../system/sum.ts";

export type Attributes = Record<string, string | number | boolean | null | undefined>;

const builder = new XMLBuilder({ ignoreAttributes: false, cdataPropName: "#cdata", suppressBooleanAttributes: false });

/** XML cannot hold most control characters even as references, so they are shown as their symbols: ESC as ␛. */
function legible(text: string): string {
  return text
    .toWellFormed()
    .replace(/[^\t\n\r -\uffff]/g, (control) => String.fromCharCode(0x2400 + control.charCodeAt(0)))
    .replace(/[\ufffe\uffff]/g, "\ufffd");
}

/** An element whose content is `text`, whatever that holds. */
export function leaf(name: string, attributes: Attributes, text = ""): string {
  const given = Object.entries(attributes).filter(([, value]) => value !== undefined && value !== null);
  const node = Object.fromEntries(given.map(([key, value]) => [`@_${key}`, legible(String(value))]));
  return builder.build({ [name]: text ? { ...node, "#cdata": legible(text) } : node });
}

/** An element around other elements; nothing at all when there are none. */
export function branch(name: string, attributes: Attributes, children: (string | false)[]): string {
  const content = children.filter(Boolean).join("\n");
  const closing = `</${name}>`;
  return content && `${leaf(name, attributes).slice(0, -closing.length)}\n${content}\n${closing}`;
}

/** What `text` takes as the content of a `leaf`, which closes and reopens its CDATA section around each `]]>`. */
export function bytesInXml(text: string): number {
  return Buffer.byteLength(legible(text)) + (text.split("]]>").length - 1) * "]]><![CDATA[".length;
}

/** Our own words, which are well-formed as they stand, so that an example in them reads as it must be written. */
export function instruction(name: string, text: string, attributes: Attributes = {}): string {
  return branch(name, attributes, [text.trim()]);
}

/** What elements take in a `branch`, with the line break after each. */
export function bytesOf(elements: string[]): number {
  return sum(elements.map((element) => Buffer.byteLength(element) + 1));
}

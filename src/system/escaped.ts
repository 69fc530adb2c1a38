import { isUtf8 } from "node:buffer";

/** A lone CR is one of them: some languages end a comment there, and a diff would show no new line. */
const CONTROL = String.raw`[\0-\x08\x0b\x0c\x0e-\x1f\x7f]|\r(?!\n)|\xef\xbf[\xbe\xbf]`;
const UTF8_CHARACTER = String.raw`[\xc2-\xdf][\x80-\xbf]|(?:\xe0[\xa0-\xbf]|\xed[\x80-\x9f]|[\xe1-\xec\xee\xef][\x80-\xbf])[\x80-\xbf]|(?:\xf0[\x90-\xbf]|\xf4[\x80-\x8f]|[\xf1-\xf3][\x80-\xbf])[\x80-\xbf]{2}`;
const HAS_CONTROL = new RegExp(CONTROL);
const UNUSUAL = new RegExp(String.raw`${CONTROL}|(${UTF8_CHARACTER})|[\x80-\xff]`, "g");

/** `bytes` has one character for each byte. One that is a control, or is not UTF-8, is written `\xNN`. */
export function escapeBytes(bytes: string): string {
  const buffer = Buffer.from(bytes, "latin1");
  if (isUtf8(buffer) && !HAS_CONTROL.test(bytes)) return buffer.toString();
  const escaped = bytes.replace(
    UNUSUAL,
    (found, character?: string) => character ?? Buffer.from(found, "latin1").toString("hex").replace(/../g, "\\x$&"),
  );
  return Buffer.from(escaped, "latin1").toString();
}

/** How many of the bytes `escapeBytes` would write as `\xNN`. */
export function countEscapes(buffer: Buffer): number {
  const bytes = buffer.toString("latin1");
  if (isUtf8(buffer) && !HAS_CONTROL.test(bytes)) return 0;
  return bytes.length - bytes.replace(UNUSUAL, "$1").length;
}

/** Text is what needs no more than a quarter of its bytes escaped. */
export function isText(buffer: Buffer): boolean {
  return countEscapes(buffer) * 4 <= buffer.length;
}

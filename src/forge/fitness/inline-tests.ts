/** A Rust test module as rustfmt lays it out: it starts and ends in the first column. */
const TEST_MODULE = /^#\[cfg\(test\)\]\s*(?:#\[.*\]\s*)*(?:pub )?mod (\w+) \{\r?\n([\s\S]*?)^\}(?=\r?$)/gm;
/** An item of that module, with its attributes. */
const ITEM = /^( +|\t)(?:#\[.*\s+)*(?:pub |async )*fn (?:.*\}\r?$|[\s\S]*?^\1\})/gm;

export const mayHoldTests = (path: string): boolean => path.endsWith(".rs");

/** `edited`, with each test module of `base` put back unless all its functions are still there, word for word. */
export function restoreInlineTests(base: string, edited: string): string {
  return [...base.matchAll(TEST_MODULE)].reduce((text, [original, name, body = ""]) => {
    const present = [...text.matchAll(TEST_MODULE)].find((module) => module[1] === name);
    if (!present) return `${text}\n${original}\n`;
    const items = new Set(present[2]?.match(ITEM));
    const isIntact = (body.match(ITEM) ?? []).every((item) => items.has(item));
    return isIntact ? text : text.replace(present[0], () => original);
  }, edited);
}

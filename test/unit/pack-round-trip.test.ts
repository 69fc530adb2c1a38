import { expect, test } from "bun:test";
import fc from "fast-check";
import { buildParts } from "../../src/review/pack/build.ts";
import { leaf } from "../../src/review/pack/xml.ts";
import { packOf, shownFile } from "../support/packs.ts";

const [START, END] = ["«start»", "«end»"];

/** A model reads the characters of the pack, so the sections are opened without a parser's changes to line ends. */
function textsIn(xml) {
  const joined = xml.replaceAll("]]]]><![CDATA[>", "]]>");
  return joined
    .split(START)
    .slice(1)
    .map((part) => part.slice(0, part.indexOf(END)));
}

test("any text comes out of every part of the pack as it went in, but for characters that XML forbids", () => {
  const tricky = fc.constantFrom("]]>", "]]", ">", "<![CDATA[", "</task>", "&", "&amp;", "$&", "@a", "\r\n", "\t", " ");
  const allowed = fc.string({ unit: "binary", minLength: 1, maxLength: 1 }).filter((one) => /[ -\ufffd]/.test(one));
  const symbols = fc.constantFrom(["\0", "␀"], ["\u001b", "␛"], ["\ud800 ", "\ufffd "], ["\uffff", "\ufffd"]);
  const pieces = fc.array(
    fc.oneof(
      fc.oneof(tricky, allowed).map((piece) => [piece, piece]),
      symbols,
    ),
  );
  const property = fc.property(pieces, (pairs) => {
    const [written, shown] = [0, 1].map((side) => pairs.map((pair) => pair[side]).join(""));
    const text = START + written + END;
    const documents = [{ path: "a", text }];
    const content = packOf({
      ...{ opening: [leaf("task", {}, text)], rules: [{ path: "a", text, folder: "" }], extras: documents },
      ...{
        files: [shownFile("a", text)],
        messages: text,
        notes: { keywords: [], memory: documents, journals: documents },
      },
    });
    expect(textsIn(buildParts(content, { limit: 1e6, seesFiles: true })[0].xml)).toEqual(Array(7).fill(shown));
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

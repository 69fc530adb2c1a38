import { expect, test } from "bun:test";
import { Jury, scored } from "../../support/judges.ts";
import { finding } from "../../support/reviewers.ts";
import { chromiumForTests } from "../browser.ts";

const newPage = chromiumForTests();

/** For each place where `text` stands, whether its characters land from left to right, the right way round. */
function readsForwards(page, text) {
  return page.evaluate((wanted) => {
    const characters = [];
    const nodes = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
    for (let node = nodes.nextNode(); node; node = nodes.nextNode()) {
      for (let at = 0; at < node.length; at++) {
        if (!/[\u2066-\u2069]/.test(node.data[at])) characters.push({ node, at, character: node.data[at] });
      }
    }
    const all = characters.map(({ character }) => character).join("");
    const results = [];
    for (let start = all.indexOf(wanted); start >= 0; start = all.indexOf(wanted, start + 1)) {
      const lefts = characters.slice(start, start + wanted.length).flatMap(({ node, at, character }) => {
        // The letters of an Arabic word run the other way, so only its last is measured.
        if (/\p{sc=Arabic}/u.test(character) && /\p{sc=Arabic}/u.test(node.data[at + 1] ?? "")) return [];
        const range = new Range();
        range.setStart(node, at);
        range.setEnd(node, at + 1);
        return range.getBoundingClientRect().left;
      });
      results.push(lefts.every((left, index) => index === 0 || left > lefts[index - 1]));
    }
    return results;
  }, text);
}

const FIX = "استخدم <= هنا ثم i++ بعد `--count;` هكذا:\nx[i++] = f(y);\n```\n++j; // نص\n```";
const ENGLISH = "مرحبا is printed twice.";
const inTerminal = (text) => `<pre style="unicode-bidi: plaintext">${Bun.escapeHTML(text)}</pre>`;
const SHOWN = {
  html: (text) => text,
  markdown: (text) => Bun.markdown.html(text).replace(/<(p|ul)>/g, '<$1 dir="auto">'),
  sarif: (text) =>
    inTerminal(
      JSON.parse(text)
        .runs[0].results.map(({ message }) => message.text)
        .join("\n"),
    ),
  github: (text) => inTerminal(text.replace(/^::.*?::/gm, "").replaceAll("%0A", "\n")),
  terminal: inTerminal,
};

test("in Arabic, code and English read forwards in every format", async () => {
  using box = new Jury({ a: "openai" }).plantBug();
  const arabic = finding({ claim: "الحلقة تتجاوز نهاية المصفوفة." }).replace("Mend it.", `<![CDATA[${FIX}]]>`);
  box.judges({ strict: scored(5, [arabic, finding({ claim: ENGLISH, line: 2, quote: "let sum = 0;" })]) });
  const page = await newPage({ viewport: { width: 1600, height: 900 } });

  await page.setContent(`<p dir="rtl">${Bun.escapeHTML(FIX)}</p><p dir="auto">${ENGLISH}</p>`);
  for (const text of ["<= ", "i++ ", ENGLISH]) expect(await readsForwards(page, text.trim())).toContain(false);

  for (const [format, show] of Object.entries(SHOWN)) {
    const flags = format === "terminal" ? [] : ["--format", format];
    await page.setContent(show((await box.godmode(["vote", "--judges", "strict", "--lang", "ar", ...flags])).stdout));
    for (const text of ["<=", "i++", "--count;", "x[i++] = f(y);", "++j;", ENGLISH]) {
      expect([format, text, ...new Set(await readsForwards(page, text))]).toEqual([format, text, true]);
    }
  }
});

test("the page says what was voted on and how it is counted, with the veto on the first screen", async () => {
  using box = new Jury().plantBug();
  box.judges({ strict: scored(6.85, [finding({ severity: "critical" })]), rest: scored(7) });
  const { stdout } = await box.godmode([
    "vote",
    "--judges",
    "strict,creative,supportive,detail_oriented",
    "--format",
    "html",
  ]);
  for (const viewport of [
    { width: 1280, height: 800 },
    { width: 390, height: 900 },
  ]) {
    const page = await newPage({ viewport });
    await page.setContent(stdout);
    const header = await page.locator("header.result").innerText();
    expect(header).toMatch(/repo · Branch feature · \d{4}-\d\d-\d\d \d\d:\d\d/);
    expect(header).toMatch(
      /NOT PASSED.*The jury's weight.*Weighted score 6\.9\/10 · Average 6\.9.*7 or more is a yes/s,
    );
    const { y, height } = await page.locator(".pill", { hasText: "Veto" }).boundingBox();
    expect(y + height).toBeLessThan(viewport.height);
    expect(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth)).toBe(true);
  }
});

import { describe, expect, test } from "bun:test";
import { inFormat } from "../../src/cli/format.ts";
import { LANGUAGES } from "../../src/config/schema.ts";
import { annotations } from "../../src/report/github.ts";
import { reportMarkdown } from "../../src/report/markdown.ts";
import { sarif } from "../../src/report/sarif.ts";
import { styleFor } from "../../src/report/style.ts";
import { historyText } from "../../src/report/vote/history.ts";
import { juryText } from "../../src/report/vote/judges.ts";
import { voteHtml } from "../../src/report/vote/page.ts";
import { voteReport } from "../../src/report/vote/report.ts";
import { judgeCard, voteResultText, voteText } from "../../src/report/vote/text.ts";
import { BUILT_IN_TYPES } from "../../src/vote/judge.ts";
import { loadLocale, personaOf } from "../../src/vote/language/locale.ts";

const locales = Object.fromEntries(await Promise.all(LANGUAGES.map(async (code) => [code, await loadLocale(code)])));
const { en, ar } = locales;
const PLAIN = { width: 80, paint: (_, text) => text };
const COLOURED = { width: 80, paint: styleFor("stdout", { FORCE_COLOR: "1" }).paint };

/** A vote that reaches every part of a report. All that godmode did not write is `text` or `name`. */
function vote(locale, { text = "123 456", name = "789", count = 4, each = 2 } = {}) {
  const many = (make) => Array.from({ length: each }, (_, index) => make(index));
  const place = { file_path: name, line_number: 3 };
  const problem = { severity: "critical", category: "bug", claim: text, suggestion: text };
  const judges = Array.from({ length: count }, (_, index) => {
    const type = BUILT_IN_TYPES[index % 10];
    const failed = index === 3;
    return {
      ...personaOf(locale, { type }, index),
      ...{ type, weight: 1.2, agent: name, model: name, score: failed ? null : 6.5 + (index % 2) },
      verdict: failed ? null : ["no", "yes"][index % 2],
      unheard: failed ? "failed" : null,
      failure: failed ? { kind: "quota", message: text } : null,
      next_steps: failed ? [name] : [],
      reasoning: failed ? "" : text,
      open_issues: [{ ...problem, ...place, other_claims: [`${text} 1`] }],
      strengths: failed ? [] : many(() => text),
      findings: failed ? [] : many(() => ({ ...problem, verified: false, evidence: { ...place, quoted_line: text } })),
    };
  });
  const issues = ["new", "open", "new", "fixed", "withdrawn"].flatMap((status, kind) =>
    many((index) => ({
      ...{
        ...problem,
        ...place,
        id: `${kind}${index}`,
        status,
        quote: text,
        verified: kind !== 1,
        removed: kind === 2,
      },
      ...{ blocking: kind === 0, consensus: kind === 1, statements: [{ claim: `${text} 0`, quote: null }] },
      holders: [{}],
      raised_by: BUILT_IN_TYPES.slice(0, 3),
    })),
  );
  return {
    ...{
      decision: "fail",
      vetoed: true,
      dir: "/1/2",
      project: name,
      created_at: "2026-03-01T10:00:00Z",
      branch: name,
      attempt: 2,
      cached: true,
      mode: "balanced",
    },
    ...{ target: { kind: "file", detail: name }, size: { files: 2, added: 30, removed: 4 }, judges, issues },
    ...{ weighted_yes: 1.2, weighted_no: 2.4, total_weight: 4.8 },
    ...{ average_score: 6.8, weighted_score: 6.8, previous_score: 5.1 },
    tips: issues.slice(0, 3).map(({ id }) => ({ issue: id, text, judges: 3 })),
    unreviewed: many(() => ({ path: name, state: "unseen", reason: "binary" })),
    ...{ policy_files: many(() => name), security_judge: "required", shared: name },
  };
}

function history({ issues, branch }) {
  const attempts = [1, null, 5.5, 10].map((weighted_score, index) => ({
    ...{ attempt: index + 1, created_at: "2026-03-01T10:00:00Z", mode: "balanced", weighted_score },
    decision: ["fail", "incomplete", "fail", "pass"][index],
  }));
  const shared = [{ ...attempts[0], author: branch }];
  return { branch, attempts, trend: { last: 4.5, overall: 9 }, fixed: issues, open: issues, new: issues, shared };
}

function screens(result, locale, style) {
  const judges = result.judges.map((judge) => ({ ...judge, tier: "strong", custom: true }));
  return [
    voteText(result, locale, style),
    voteResultText(result, locale, style),
    ...result.judges.map((judge) => judgeCard(judge, locale, style)),
    historyText(history(result), locale, style),
    historyText({ ...history(result), attempts: [], trend: null }, locale, style),
    juryText({ kind: "kept", judges }, locale, style),
  ].join("\n");
}

/** What a reader sees of every rendering. */
function everything(locale) {
  const result = vote(locale);
  const report = voteReport(result, locale);
  const { results, invocations, tool } = JSON.parse(sarif(report)).runs[0];
  return [
    screens(result, locale, PLAIN),
    reportMarkdown(report, { entries: 1, characters: 1000 }),
    annotations(report).replace(/^::\w+ |\w+=/gm, ""),
    ...[...results, ...invocations[0].toolExecutionNotifications].map(({ message }) => message.text),
    ...tool.driver.rules.map(({ shortDescription }) => shortDescription.text),
    voteHtml(result, locale).replace(/<style>.*<\/style>|<[^>]*>|&[#\w]+;/gs, " "),
  ].join("\n");
}

function leaves(value) {
  if (typeof value === "function") return [value(3)];
  return typeof value === "string" ? [value] : Object.values(value).flatMap(leaves);
}

describe("nine languages", () => {
  test.each(["uk", "ru", "ar"])("no Latin word is left in %s but commands and keys", (code) => {
    const words = new Set(everything(locales[code]).match(/(?<!%\d?)[A-Za-z_]{2,}/g));
    const kept = ["godmode", "vote", "git", "fresh", "API", ...BUILT_IN_TYPES];
    expect([...words].filter((word) => !kept.includes(word))).toEqual([]);
  });

  test.each(LANGUAGES.filter((code) => code !== "en"))("%s shares only loanwords with English", (code) => {
    const english = new Set(leaves(en));
    const loanwords = /^(ltr|Agent|Vetos?|Commits?|Branch|Patch|File|NO|architecture|style|tests)$/;
    expect(leaves(locales[code]).filter((text) => english.has(text) && !loanwords.test(text))).toEqual([]);
  });

  test("Arabic isolates paths and numbers, closes each isolate, and sets the page's direction", () => {
    const result = vote(ar, { name: "src/a.ts" });
    const text = voteText(result, ar, PLAIN);
    expect(text).toContain("\u2066src/a.ts:3\u2069");
    expect(text).toContain("\u20666.5/10\u2069");
    expect(text).toContain("\n  src/a.ts\n");
    expect(text.match(/\u2066/g).length).toBe(text.match(/\u2069/g).length);
    expect(voteHtml(result, ar)).toContain('<html lang="ar" dir="rtl">');
  });
});

describe("layout", () => {
  test.each(LANGUAGES)("%s stays within the terminal's width, and colour changes nothing else", (code) => {
    const locale = locales[code];
    const result = vote(locale, { text: `${locale.because.incomplete} 🚀 ${"語".repeat(50)}`, each: 1 });
    for (const width of [80, 44]) {
      const lines = screens(result, locale, { ...COLOURED, width }).split("\n");
      expect(lines.filter((line) => Bun.stringWidth(line) > width)).toEqual([]);
    }
    expect(Bun.stripANSI(voteResultText(result, locale, COLOURED))).toBe(voteResultText(result, locale, PLAIN));
  });

  test.each(LANGUAGES)("%s puts the verdict first and stays under 8 KB", (code) => {
    const locale = locales[code];
    const text = `${locale.because.incomplete} `.repeat(20);
    const usual = voteText(vote(locale, { text, each: 12 }), locale, PLAIN);
    const crowded = voteText(vote(locale, { text, name: "ї".repeat(300), count: 25, each: 2 }), locale, PLAIN);
    for (const report of [usual, crowded]) {
      expect(Buffer.byteLength(report)).toBeLessThan(8000);
      expect(report.split("\n")[0]).toContain(locale.decision.fail);
      expect(report).toContain(locale.heading.tips);
    }
    for (const { name } of vote(locale).judges) expect(usual).toContain(name);
  });

  test.each([
    [3, 2, "YES 3.0 (60%) · NO 2.0 (40%)", "░"],
    [3.01, 2, "YES 3.01 (60.08%) · NO 2.0 (39.92%)", "█"],
    [3.2, 1.7, "YES 3.2 (65%) · NO 1.7 (35%)", "█"],
  ])("with %p to %p the bar covers the mark only above 60 per cent", (yes, no, legend, cell) => {
    const result = { ...vote(en), weighted_yes: yes, weighted_no: no, total_weight: yes + no };
    const [, sides, bar, mark] = voteText(result, en, PLAIN).split("\n\n")[1].split("\n");
    expect(sides.trim()).toBe(legend);
    expect(bar[mark.indexOf("▲")]).toBe(cell);
  });

  test("a score just under 7 does not read as 7", () => {
    const judge = { ...vote(en).judges[0], score: 6.999 };
    expect(judgeCard(judge, en, PLAIN)).toEndWith("★★★★★★☆☆☆☆  6.99/10  ✗ NO");
  });

  test("a judge who was not heard has a reason and no score", () => {
    const card = judgeCard(vote(en).judges[3], en, PLAIN);
    expect(card).toContain("quota is used up");
    expect(card).toEndWith("╰─ ? NOT HEARD");
  });

  test("history draws the trend, with a gap for a vote without a score", () => {
    expect(historyText(history(vote(en)), en, PLAIN)).toContain("▁·▅█  Latest change ▲ +4.5 · Overall ▲ +9.0");
  });

  test("Markdown leads with the judges and names them as the source of an issue", () => {
    const markdown = reportMarkdown(voteReport(vote(en), en));
    expect(markdown.match(/^### .*/gm).slice(0, 3)).toEqual(["### The jury", "### Top tips", "### Vetoes"]);
    expect(markdown).toContain("| 🔒 Alice · Security Guardian | 1.2 | 6.5/10 | ✗ NO |");
    expect(markdown).toContain("Raised by: Alice, Oliver, and Grace");
  });
});

describe("hostile text", () => {
  const text =
    '"><script>alert(1)</script><img src=//x onerror=1> ![a](//x) \x1b[2J\x1b]0;t\x07\u202e\r\n::error::x\n🎉 PASSED';
  const result = vote(en, { text, name: text });
  for (const judge of result.judges) Object.assign(judge, { name: text, title: text, emoji: text, focus: text });

  test("cannot drive the terminal or start a line", () => {
    const shown = screens(result, en, PLAIN);
    expect(shown).toContain("alert(1)");
    expect(shown).not.toMatch(/[^\P{Cc}\n]|\u202e/u);
    expect(voteText(result, en, PLAIN)).not.toMatch(/^(🎉|::)/mu);
  });

  test("adds no element to the page or the comment", () => {
    const tags = (markup) => markup.match(/<[^>]*>/g);
    expect(tags(voteHtml(result, en))).toEqual(tags(voteHtml(vote(en), en)));
    expect(voteHtml(result, en)).not.toMatch(/<script|<link|url\(|href=|\u202e/);
    expect(Bun.markdown.html(reportMarkdown(voteReport(result, en)))).not.toMatch(/<(script|img|a)\b/);
  });
});

test("an interrupted vote's page does not show its result", () => {
  const report = voteReport({ ...vote(en), decision: "pass" }, en);
  const render = (exit) => inFormat({}, { exit, json: {}, text: "", report }, "html").text;
  expect(render(0)).toContain("PASSED");
  expect(render(130)).toContain("no verdict");
  expect(render(130)).not.toContain("PASSED");
});

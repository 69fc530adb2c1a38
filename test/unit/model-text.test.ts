import { describe, expect, test } from "bun:test";
import fc from "fast-check";
import { directionOf, isolateRuns } from "../../src/report/direction.ts";
import { annotations } from "../../src/report/github.ts";
import { modelHtml } from "../../src/report/html.ts";
import { issueCard, issueLine } from "../../src/report/issues.ts";
import { reportMarkdown } from "../../src/report/markdown.ts";
import { answerLines, claimText, renderableLength } from "../../src/report/model-text.ts";
import { sarif } from "../../src/report/sarif.ts";
import { styleFor } from "../../src/report/style.ts";
import { withBlockers } from "../../src/review/checked-reply.ts";
import { dismissalOf } from "../../src/review/issues/dismissal.ts";
import { settle } from "../../src/review/issues/settle.ts";
import { readReply } from "../../src/review/reply/read.ts";

const PLAIN = { width: 80, paint: (_, text) => text };
const COLOURED = { width: 80, paint: styleFor("stdout", { FORCE_COLOR: "1" }).paint };

const finding = (claim, suggestion = "", rest = {}) => ({
  ...{ severity: "high", category: "bug", claim, suggestion, verified: true, ...rest },
  evidence: { file_path: "a.py", line_number: 3, quoted_line: "key = open(path).read()" },
});
const said = (agent, ...findings) => ({
  ...{ agent, seat: agent, speaksFor: [agent], answers: {}, seconds: false },
  raised: findings.map((finding, index) => ({ finding, index, holds: true })),
});
const settled = (reviewers, known = []) => settle({ key: `round ${known.length}`, known, dismissals: [] }, reviewers);
const reportOf = (issues) => ({
  ...{ outcome: "fail", headline: "no", notes: [], next: [] },
  issues: issues.map((issue) => ({ ...issue, blocking: true })),
});
const asHtml = (report) => Bun.markdown.html(reportMarkdown(report), { autolinks: true });

function everyFormat(issue) {
  const report = reportOf([issue]);
  return {
    terminal: issueCard(issue, PLAIN),
    markdown: asHtml(report).replaceAll("\u00a0", " "),
    sarif: JSON.parse(sarif(report)).runs[0].results[0].message.text,
    github: decodeURIComponent(annotations(report)),
  };
}

describe("a merge hides nobody's words", () => {
  const claims = ["A missing key file raises a raw traceback.", "A missing key file raises a traceback with its path."];
  const issues = settled([said("a", finding(claims[0], "Catch it.")), said("b", finding(claims[1], "Check first."))]);

  test("in any format", () => {
    expect(issues).toHaveLength(1);
    for (const text of Object.values(everyFormat(issues[0]))) {
      for (const words of [...claims, "Catch it.", "Check first."]) expect(text).toContain(words);
    }
    for (const claim of claims) expect(issueLine("low", issues[0], PLAIN)).toContain(claim);
  });

  test("nor does a repair, or another part's reply, that words a second fault alike", () => {
    const [one, other] = claims.map((claim) => finding(claim));
    expect(withBlockers([one], [other, { ...one }])).toEqual([one, other]);
    expect(withBlockers([one], [{ ...one, severity: "critical" }])).toHaveLength(2);
  });

  test("and a dismissal holds only what config accepts", () => {
    expect(dismissalOf(issues[0], "").statements.flatMap(Object.keys)).not.toContain("suggestion");
  });

  test("issues on one line share one quote in Markdown", () => {
    const apart = settled([said("a", finding("The newline is kept.")), said("b", finding("Any path is accepted."))]);
    const markdown = reportMarkdown(reportOf(apart));
    expect(apart).toHaveLength(2);
    expect(markdown).toMatch(/newline is kept.*Any path is accepted/s);
    expect(markdown.match(/key = open/g)).toHaveLength(1);
  });
});

test("a reviewer can say which open issue its finding repeats", () => {
  const known = settled([said("a", finding("The trailing newline is kept."))]);
  const again = (id) => {
    const [{ claim, same_as }] = readReply(
      `<findings><finding severity="high" same-as="${id}"><claim>Secret files end in a line feed.</claim></finding></findings>`,
    ).claims;
    return settled([said("a", finding(claim, "", { same_as }))], known);
  };
  expect(again(known[0].id)).toMatchObject([{ id: known[0].id, status: "open", statements: [{}, {}] }]);
  expect(again("nosuch").map(({ status }) => status)).toEqual(["open", "new"]);
});

test.each([
  ["in a fence", "Strip it:\n```py\nwith open(path) as f:\n    key = f.read()\n```\nThen sign."],
  ["bare", "with open(path) as f:\n    key = f.read()"],
  ["in a fence that is indented and never closed", "Use:\n  ```\n  with open(path) as f:\n      key = f.read()"],
])("code %s keeps its lines", (_, text) => {
  const [issue] = settled([said("a", finding("It is wrong.", text))]);
  const shown = [...Object.values(everyFormat(issue)), modelHtml(text).markup, answerLines(text, PLAIN).join("\n")];
  for (const output of shown) {
    const [, first, second] = /^(.*)with open\(path\) as f:.*\n(.*)key = f\.read\(\)/m.exec(output);
    expect(second.length - first.replace(/.*>/, "").length).toBe(4);
  }
});

describe("an answer in the terminal", () => {
  test("has its Markdown rendered, and is wrapped between words", () => {
    const words = Array.from({ length: 60 }, (_, index) => `word${index}`);
    for (const style of [PLAIN, COLOURED]) {
      const lines = answerLines(`## Plan\n\n**Keep** it.\n\n- ${words.join(" ")}`, style).map(Bun.stripANSI);
      expect(lines.join("\n")).toMatch(/^Plan\n.*\nKeep it\./s);
      expect(lines.join(" ").match(/word\d+/g)).toEqual(words);
      expect(lines.filter((line) => Bun.stringWidth(line) > 80)).toEqual([]);
    }
  });

  test.each(["__init__", "a*b*c", "List<T> &amp;", "f[i](x)", "\\d\\.", "$a and $b", "&#27;[2J", "[1]: x", "`a ** b`"])(
    "keeps the characters of %p",
    (code) => {
      expect(answerLines(code, PLAIN)).toEqual([code]);
    },
  );

  test("is rendered as it arrives, but never half a fence", () => {
    expect(renderableLength("One.\n\n```\na\n\nb\n")).toBe(6);
    expect(renderableLength("```\na\n\nb\n```\n\nTwo")).toBe(14);
  });
});

test.each([
  ["غيّر i <= n إلى i < n.", "غيّر [i <= n] إلى [i < n]."],
  ["استخدم <= بدلاً من i++", "استخدم [<=] بدلاً من [i++]"],
  ["الحل: f(x); (انظر g())", "الحل: [f(x);] (انظر [g()])"],
  ['`x = "نص"` خطأ هنا', '[`x = "{نص]"`] خطأ هنا'],
  ["مرحبا is printed when i <= 3", "{مرحبا] is printed when i <= 3"],
])("the code in %p is isolated", (line, expected) => {
  const marks = { "\u2066": "[", "\u2067": "{", "\u2069": "]" };
  expect(isolateRuns(line).replace(/[\u2066-\u2069]/g, (mark) => marks[mark])).toBe(expected);
});

test("one Arabic word does not turn a sentence round, nor does an identifier", () => {
  expect(["مرحبا is not escaped here.", "`read()` تعيد السطر الأخير"].map(directionOf)).toEqual(["ltr", "rtl"]);
});

test("whatever a model writes stays text, inside its margin and its width", () => {
  const pieces = [
    "`",
    "``",
    "```",
    "~~~",
    "\n",
    " ",
    "    ",
    "\\",
    "<img src=x>",
    "[a](//x)",
    "@all",
    "# ",
    "===",
    "نص",
  ];
  const text = fc.array(fc.constantFrom(...pieces, "x".repeat(30), "\x1b[2J", "\u202e"), { maxLength: 25 });
  const property = fc.property(text, (parts) => {
    const claim = parts.join("");
    const [issue] = settled([said("a", finding(claim, claim))]);
    const html = asHtml(reportOf([issue, issue])).replace(/<code>.*?<\/code>/gs, "");
    expect(html).not.toMatch(/<(img|a|h1)\b|@all/);
    expect(html.match(/<h2/g)).toHaveLength(1);
    expect(modelHtml(claim).markup.replace(/<\/?(p|pre|code|bdi)\b[^>]*>/g, "")).not.toContain("<");
    for (const line of claimText("  ", claim, PLAIN).split("\n").slice(1)) expect(line).toStartWith("  ");
    const lines = answerLines(claim, PLAIN);
    expect(lines.filter((line) => Bun.stringWidth(line) > 80 || /[\p{Cc}\u202e]/u.test(line))).toEqual([]);
  });
  fc.assert(property, { seed: 20, numRuns: 400 });
});

test("a long line of code in a fix does not read as two", () => {
  const fix = "Clamp it:\n```ruby\nextra = (failed_attempts - maximum_attempts).clamp(0, 6)\nrun\n```";
  expect(claimText("", fix, { ...PLAIN, width: 40 }).split("\n")).toEqual([
    "┆ Clamp it:",
    "┆ extra = (failed_attempts -",
    "┆ ↪ maximum_attempts).clamp(0, 6)",
    "┆ run",
  ]);
});

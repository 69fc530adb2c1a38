import { directionOf, ISOLATE, isolateRuns } from "./direction.ts";
import { blocksOf, mapSpans } from "./model-text.ts";
import { oneLine, plain } from "./text.ts";

/** Markup that is safe to send. Only `html` and `ownMarkup` make it. */
class Html {
  constructor(readonly markup: string) {}
}

export type { Html };
export type Content = Html | string | number | false | null | undefined | Content[];

function markupOf(content: Content): string {
  if (content instanceof Html) return content.markup;
  if (Array.isArray(content)) return content.map(markupOf).join("");
  return content === false ? "" : Bun.escapeHTML(String(content ?? ""));
}

/** Escapes every value that is not itself `html`. Attributes must be quoted. */
export function html(parts: TemplateStringsArray, ...values: Content[]): Html {
  return new Html(parts.map((part, index) => part + markupOf(values[index])).join(""));
}

/** For what ships with godmode, such as a style sheet. Never for text from outside. */
export function ownMarkup(markup: string): Html {
  return new Html(markup);
}

/** Elements do the work of Unicode's isolates, which would come along when the code is copied. */
function withIsolates(content: Content): Html {
  return new Html(
    markupOf(content)
      .replaceAll(ISOLATE.ltr, '<bdi dir="ltr">')
      .replaceAll(ISOLATE.rtl, '<bdi dir="rtl">')
      .replaceAll(ISOLATE.end, "</bdi>"),
  );
}

function lineHtml(line: string): Html {
  return withIsolates(mapSpans<Content>(isolateRuns(line), String, (code) => html`<code>${code}</code>`));
}

/** A name or a short phrase from outside, in its own direction. */
export function phraseHtml(text: string): Html {
  const line = oneLine(text);
  return html`<bdi dir="${directionOf(line)}">${lineHtml(line)}</bdi>`;
}

export function codeHtml(code: string): Html {
  return html`<pre>${withIsolates(isolateRuns(plain(code), "ltr"))}</pre>`;
}

/** A model's words. Its code stays code, and each line keeps its indentation and its own direction. */
export function modelHtml(text: string): Html {
  const lines = (block: string): Content => block.split("\n").map((line, index) => [index > 0 && "\n", lineHtml(line)]);
  return html`${blocksOf(text).map((block) =>
    block.isCode ? codeHtml(block.text) : html`<p class="said">${lines(block.text)}</p>`,
  )}`;
}

const BASE_STYLES = html`
:root { color-scheme: light dark; --page: #f6f4ef; --card: #fff; --ink: #1e1c26; --soft: #625f70; --line: #dfdbd2;
  --yes: #17753f; --no: #bd2a36; --warn: #8f5c00; --accent: #5b3fc4; }
@media screen and (prefers-color-scheme: dark) {
  :root { --page: #14131b; --card: #1f1d2a; --ink: #edebf5; --soft: #a5a1b8; --line: #363347;
    --yes: #58d08c; --no: #ff8189; --warn: #f0bd5a; --accent: #b3a0ff; }
}
* { box-sizing: border-box; print-color-adjust: exact; }
body { margin: 0; background: var(--page); color: var(--ink); overflow-wrap: anywhere;
  font: 1rem/1.5 system-ui, "Segoe UI", "Noto Sans", "Noto Sans Arabic", sans-serif; }
main { max-width: 62rem; margin: auto; padding: 2rem 1.25rem; }
h1, h2, h3, h4, p, ul, ol { margin: 0; }
h2 { margin-block: 2rem .75rem; font-size: 1.25rem; }
h2, h3, h4 { break-after: avoid; }
code, pre { direction: ltr; unicode-bidi: isolate; font: .85em/1.5 ui-monospace, Menlo, Consolas, monospace; }
pre { margin: .5rem 0; padding: .5rem .75rem; border-radius: .4rem; background: var(--page); white-space: pre-wrap; }
.said { white-space: pre-wrap; unicode-bidi: plaintext; }
.card { padding: 1rem 1.25rem; border: 1px solid var(--line); border-radius: .75rem; background: var(--card);
  break-inside: avoid; }
.soft { color: var(--soft); font-size: .875rem; }
@page { margin: 14mm; }
@media print { html { font-size: 9pt; } body { background: none; } main { max-width: none; padding: 0 2px; } }
`;

interface Page {
  title: string;
  language?: string;
  direction?: "ltr" | "rtl";
  styles?: Html;
  /** Code that ships with godmode. */
  script?: string;
  body: Html;
}

/** A whole document, which its own policy forbids to fetch anything, or to run any script but `script`. */
export function page({ title, language = "en", direction = "ltr", styles, script, body }: Page): string {
  const allowed = script && html`; script-src 'sha256-${Bun.SHA256.hash(script, "base64")}'`;
  return html`<!doctype html>
<html lang="${language}" dir="${direction}">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'${allowed}">
<title>${plain(title)}</title>
<style>${BASE_STYLES}${styles}</style>
</head>
<body><main>${body}</main>${script && html`<script>${ownMarkup(script)}</script>`}</body>
</html>`.markup;
}

import type { ArgsDef } from "citty";
import { annotations } from "../report/github.ts";
import { html, page } from "../report/html.ts";
import { pullRequestComment } from "../report/markdown.ts";
import type { Report } from "../report/report.ts";
import { sarif } from "../report/sarif.ts";
import { Exit } from "../system/errors.ts";
import type { App, Output } from "./command.ts";

const RENDERERS: Record<string, (report: Report) => string> = {
  markdown: pullRequestComment,
  sarif,
  github: annotations,
  html: (report) => report.page?.() ?? noticePage(report),
};

function noticePage({ headline, next }: Report): string {
  return page({
    title: headline,
    body: html`<div class="card"><h1>${headline}</h1><pre>${next.join("\n")}</pre></div>`,
  });
}

export const FORMAT_FLAG = {
  format: {
    type: "enum",
    options: ["markdown", "sarif", "github"],
    description: "Unless --json is given, print the result for a pull request or CI",
  },
} as const satisfies ArgsDef;

function reportOf({ exit, report, json }: Output): Report {
  const { error } = json as { error?: { message: string; hint: string } };
  const known = report ?? { issues: [], notes: [], next: error ? error.hint.split("\n") : [] };
  if (report && exit !== Exit.interrupted) return report;
  return {
    ...known,
    page: undefined,
    outcome: "no verdict",
    headline: `no verdict: ${error?.message ?? "Interrupted."}`,
  };
}

/** The output as `--format` asks. An error is rendered too, so that whatever reads stdout learns there is no verdict. */
export function inFormat(app: App, output: Output, format: string | undefined): Output {
  const render = format && RENDERERS[format];
  if (!render) return output;
  // Annotations are read in the log. The other formats usually go to a file.
  if (output.failed && format !== "github") app.log(`${output.text}\n`);
  return { exit: output.exit, json: output.json, text: render(reportOf(output)), annotations: format === "github" };
}

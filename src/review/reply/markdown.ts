import { severityNamed, type Token, valueField } from "./tokens.ts";

const VERDICT_LINE = /^[#\s-]*(?:final |overall )?verdict\s*(?:[:：–—-]\s*(.*))?$/i;
const SCORE_LINE = /^[#\s-]*(?:final |overall )?score\s*:\s*(.+)$/i;
const FINDING_LINE =
  /^[^\p{L}>]*(?:(?:finding|issue) ?\d*\W+)?(?:severity\W+)?([a-z]+\d?)(?: severity)?\s*(?:[\]):|–—(]|-\s|$)(.*)/iu;
const BLOCKER_LABEL = /(?:[([]|severity: )(critical|blocker|high|major|p[01])\b/i;
const PLACE = /(?<![\w./\\-])([\w./\\-]+\.[a-z]\w*)`?(?::|#L|,? \(?lines? )(\d+)/i;
const MAX_LINE = 2000;

/** Reads labelled lines in prose: `**High** - path:line - claim`, the code under it, and `Verdict: …`. */
export function markdownTokens(prose: Token[]): Token[] {
  const tokens: Token[] = [];
  let inFinding = false;
  let awaitsVerdict = false;
  for (const token of prose) {
    if (token.kind === "code" && inFinding) tokens.push(valueField("quote", token.text));
    if (token.kind !== "text") continue;
    for (const written of token.text.split("\n")) {
      const line = written.slice(0, MAX_LINE).replaceAll("**", "").replace(/\s+/g, " ").trim();
      if (!line) continue;
      const label = VERDICT_LINE.exec(line);
      const verdict: string | undefined = awaitsVerdict ? line : label?.[1];
      awaitsVerdict = label !== null && !verdict;
      const score = SCORE_LINE.exec(line)?.[1];
      const [, severity = "", rest = ""] = FINDING_LINE.exec(line) ?? ["", BLOCKER_LABEL.exec(line)?.[1], line];
      if (verdict) {
        inFinding = false;
        tokens.push({ kind: "open", name: "verdict" }, valueField("agree", verdict), {
          kind: "close",
          name: "verdict",
        });
      } else if (score) {
        tokens.push(valueField("score", score));
      } else if (isSeverityLabel(severity, line) && !/^\W*(?:none|0|n\/a)\W*$/i.test(rest)) {
        inFinding = true;
        tokens.push({ kind: "open", name: "finding" }, valueField("severity", severity), ...details(rest));
      } else if (inFinding && !line.startsWith("#")) {
        tokens.push(...details(line));
      }
    }
  }
  return tokens;
}

/** Programs start their own lines with these words, and reviewers their advice. */
function isSeverityLabel(word: string, line: string): boolean {
  if (/^suggestion$/i.test(word) || !severityNamed(word)) return false;
  return !/^(?:error|fatal|warn|warning|info|important)$/i.test(word) || /^(?:[-*#]|\d+[.)] )/.test(line);
}

function details(line: string): Token[] {
  const place = PLACE.exec(line);
  const tokens = place ? [valueField("path", place[1] ?? ""), valueField("line", place[2] ?? "")] : [];
  const [, label, value = ""] = /^\W*(suggestion|fix|quote|code): (.+)/i.exec(line) ?? [];
  if (label) return [valueField(/^[qc]/i.test(label) ? "quote" : "suggestion", value)];
  if (/^`[^`]+`$/.test(line) && !place) return [valueField("quote", line)];
  const words = line.replace(place?.[0] ?? "", "").replace(/^(?:[\s:|–—)\]-]|``?(?![\w]))+/, "");
  return words ? [...tokens, { kind: "text", text: `${words} ` }] : tokens;
}

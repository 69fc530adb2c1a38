export const ISOLATE = { ltr: "\u2066", rtl: "\u2067", end: "\u2069" } as const;

/** `code`, or ``code with a ` in it``. */
export const CODE_SPAN = /``[^\n]{1,2000}?``|`[^`\n]+`/g;

const RTL = String.raw`[\p{sc=Arabic}\p{sc=Hebrew}]`;
const RTL_LETTER = new RegExp(RTL, "u");
const RTL_RUN = new RegExp(String.raw`${RTL}(?:[ ،]*(?:${RTL}|\p{M}|ـ))*`, "gu");
const LTR = String.raw`(?:${CODE_SPAN.source}|[!-~\p{sc=Latin}\p{Sm}])`;
const LTR_RUN = new RegExp(`${LTR}(?: *${LTR})*`, "gu");
const PLAIN_WORD = /(?<!\S)[\p{L}\p{M}]{2,}(?=[.,:;!?،؛؟]?(?!\S))/gu;
/** The end of the clause before, or a list's marker. */
const LEADING_PUNCTUATION = /^(?:[.,:;!?)\]"]+|[-*]|\d\.)(?: +|$)/;
const PARTNER: Record<string, string> = { "(": ")", ")": "(", "[": "]", "]": "[" };

/** That of most of its words. Code has no say, and neither has the first letter, which may be an identifier's. */
export function directionOf(line: string): "ltr" | "rtl" {
  const prose = line.replace(CODE_SPAN, " ");
  if (!RTL_LETTER.test(prose)) return "ltr";
  const words = prose.match(PLAIN_WORD) ?? [];
  return words.filter((word) => RTL_LETTER.test(word)).length * 2 >= words.length ? "rtl" : "ltr";
}

/** A bracket or quotation mark whose partner is not in the run belongs to the sentence around it. */
function isUnpaired(mark: string | undefined, run: string): boolean {
  const count = (character: string): number => run.split(character).length - 1;
  if (mark === '"') return count(mark) % 2 === 1;
  return mark !== undefined && mark in PARTNER && count(mark) > count(PARTNER[mark] ?? "");
}

function isolateCode(run: string): string {
  let start = LEADING_PUNCTUATION.exec(run)?.[0].length ?? 0;
  let end = run.length;
  const skipPunctuation = (): void => {
    while (end > start && ".,:!? ".includes(run.charAt(end - 1))) end--;
  };
  skipPunctuation();
  if (end > start && isUnpaired(run[end - 1], run.slice(start, end))) end--;
  skipPunctuation();
  if (end > start && isUnpaired(run[start], run.slice(start, end))) start++;
  if (start >= end) return run;
  return run.slice(0, start) + ISOLATE.ltr + isolateRuns(run.slice(start, end), "ltr") + ISOLATE.end + run.slice(end);
}

/** Isolates each run that goes against `direction`. Otherwise, among Arabic words, `<=` shows as `=>` and `i++` as `++i`. */
export function isolateRuns(line: string, direction = directionOf(line)): string {
  return direction === "rtl"
    ? line.replace(LTR_RUN, isolateCode)
    : line.replace(RTL_RUN, (run) => ISOLATE.rtl + run + ISOLATE.end);
}

/** Text whose lines read the same wherever they are put. Without a right-to-left letter, it is unchanged. */
export function isolated(text: string): string {
  if (!RTL_LETTER.test(text)) return text;
  return text.replace(/\S.*/g, (line) => ISOLATE[directionOf(line)] + isolateRuns(line) + ISOLATE.end);
}

/** A line break ends every isolate, so those that wrapping cut through are closed and opened again. */
export function reopenIsolates(lines: string[]): string[] {
  const open: string[] = [];
  return lines.map((line) => {
    const carried = open.join("");
    for (const mark of line.match(/[\u2066\u2067\u2069]/g) ?? []) {
      if (mark === ISOLATE.end) open.pop();
      else open.push(mark);
    }
    return carried + line + ISOLATE.end.repeat(open.length);
  });
}

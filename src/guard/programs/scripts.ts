import { type Call, quoted, type Rule, readAll, refuse } from "../call.ts";
import { parseOptions, splitScript } from "../options.ts";

/** A regular expression up to `end`. Versions of sed differ on a delimiter inside brackets, so none may be there. */
function sedPattern(end: string): string {
  const member = String.raw`(?:\[:\w+:\]|[^\][\n${end}])`;
  return String.raw`(?:\\.|\[(?:\^|(?!\^))(?:\]|${member})${member}*\]|[^\\[\n${end}])*`;
}

const ADDRESS = String.raw`(?:\d+(?:~\d+)?|\$|/${sedPattern("/")}/I?)`;
const SUBSTITUTIONS = [..."/|#,:@!%"].map(
  (end) => String.raw`s[${end}]${sedPattern(end)}[${end}](?:\\.|[^\\\n${end}])*[${end}][gpiI\d]*`,
);
/** One command that only prints or edits the stream. `w`, `r`, `e` and the flags of those names are left out. */
const SED_COMMAND = new RegExp(
  String.raw`(?:${ADDRESS}(?: *, *(?:${ADDRESS}|\+\d+))? *)?(?:! *)?` +
    String.raw`(?:\{|(?:[pPdDnNgGhHxlqQ=}]|${SUBSTITUTIONS.join("|")}) *(?=[;}\n]|$))|[\s;]+`,
  "gy",
);

function sed(call: Call): void {
  const options = parseOptions(call, "-nErsuz -e= --quiet --silent --regexp-extended --expression=");
  const { scripts, files } = splitScript(options, options.values("-e", "--expression"));
  for (const script of scripts) {
    const rest = script.replace(SED_COMMAND, "");
    if (rest) refuse(`The sed command ${quoted(rest)} is not known to be read-only.`);
  }
  // BSD sed takes a first operand for the script even when `-e` follows it.
  const first = call.args.find(({ text }) => /^[^-]|^-\w*e|^--expression/.test(text));
  if (options.has("-e", "--expression") && !first?.text.startsWith("-")) refuse("Give sed its script first.");
  readAll(call, files);
}

function awk(call: Call): void {
  const options = parseOptions(call, "-Fv=", { wraps: true });
  const { scripts, files } = splitScript(options, []);
  // On the raw text: telling a string from a division or a pattern is where awks differ.
  for (const script of [...scripts, ...options.values("-v")]) {
    const [word] = /system|getline|extension|ENVIRON|ARG[VC]|[A-Z]+TAB|PROCINFO|@|\\\n/.exec(script) ?? [];
    if (word) refuse(`An awk program with ${quoted(word)} can run commands or read elsewhere.`);
    const [printing = ""] = /print.*/s.exec(script) ?? [];
    if (/[>|]/.test(printing.replace(/\|\||(?<!>)>=/g, ""))) {
      refuse("An awk program with `>` or `|` after `print` can write files or run commands.");
    }
  }
  readAll(call, files);
}

function jq(call: Call): void {
  const allowed = "-acCejMnrRsS --raw-output --compact-output --slurp --sort-keys --exit-status --tab --indent=";
  const { scripts, files } = splitScript(parseOptions(call, allowed), []);
  const [word] = /(?<![\w.])(env|ENV|import|include|modulemeta|get_search_list)\b/.exec(scripts.join()) ?? [];
  if (word) refuse(`A jq filter with ${quoted(word)} can read the environment or other files.`);
  readAll(call, files);
}

export const SCRIPT_RULES: Record<string, Rule> = { sed, awk, gawk: awk, mawk: awk, jq };

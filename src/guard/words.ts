import type { ParsedScript, Word, WordPart } from "unbash";
import type { Arg, Listing } from "./call.ts";
import { quoted, refuse } from "./call.ts";
import { wholeNames } from "./programs/wrappers.ts";
import type { Reach } from "./reach.ts";

export interface Expansion {
  cwd: string;
  reach: Reach;
  /** The variables of enclosing `for` loops. No other variable has a known value. */
  variables: ReadonlyMap<string, string>;
  /** Judges a substituted command. */
  substitute(script: ParsedScript | undefined): Listing | undefined;
}

const MAX_SPELLINGS = 64;
const PRINTS_COMMIT = /^(\$\(|`)git (merge-base( [\w@][\w./@~^-]*){2}|rev-parse( --short)? HEAD[~^\d]*)[)`]$/;
const SOME_COMMIT = "0".repeat(40);

/** What a part of a word may become. */
interface Piece {
  values: string[];
  /** `each` gives a word for each value, `one` gives one of them, and `glob` is a wildcard. */
  kind: "each" | "one" | "glob" | "unknown";
}

const exactly = (value: string): Piece => ({ values: [value], kind: "each" });

function variable(name: string, text: string, isQuoted: boolean, { variables }: Expansion): Piece {
  if (name === "?") return { values: [text], kind: "unknown" };
  const value =
    variables.get(name) ?? refuse(`${quoted(text)} is not known before the command runs, and may be a secret.`);
  if (!isQuoted && /^$|[\s\\(]/.test(value)) refuse(`${quoted(text)} needs double quotes to hold ${quoted(value)}.`);
  return { values: [value], kind: !isQuoted && /[*?[]/.test(value) ? "glob" : "each" };
}

function piecesOf(part: WordPart, isQuoted: boolean, expansion: Expansion): Piece[] {
  switch (part.type) {
    case "Literal":
      // Each is an expansion in zsh, or one that the parser took for text.
      if (/`|\$[\w=~^+({[]/.test(part.text.replace(/\\./gs, "."))) break;
      return [exactly(part.value)];
    case "SingleQuoted":
      return [exactly(part.value)];
    case "AnsiCQuoted":
      if (!/^\$'(\\[trn])+'$/.test(part.text)) break;
      return [exactly(part.value)];
    case "DoubleQuoted":
      return part.parts.flatMap((child) => piecesOf(child, true, expansion));
    case "Glob":
      if (/[$`'"\\/]/.test(part.text)) break;
      return [{ values: [part.text], kind: "glob" }];
    case "BraceExpansion":
      if (!/^\{[\w./-]+(,[\w./-]+)+\}$/.test(part.text)) break;
      return [{ values: part.text.slice(1, -1).split(","), kind: "each" }];
    case "SimpleExpansion":
      return [variable(part.text.slice(1), part.text, isQuoted, expansion)];
    case "ParameterExpansion":
      return [variable(part.text.slice(2, -1), part.text, isQuoted, expansion)];
    case "CommandExpansion":
      // Shells differ on escapes in backticks, and `${ …; }` runs in the shell itself.
      if (!/^\$\(|^`[^\\]*$/.test(part.text)) break;
      expansion.substitute(part.script);
      if (PRINTS_COMMIT.test(part.text)) return [{ values: [SOME_COMMIT, ""], kind: "one" }];
      return [{ values: [part.text], kind: "unknown" }];
  }
  return refuse(`What ${quoted(part.text)} expands to cannot be checked.`);
}

/** Refuses what shells expand and the parser leaves as text. */
function requireNoHiddenExpansion(word: Word, parts: readonly WordPart[]): void {
  const bare = parts.map(({ type, text }) => (/Literal|Glob/.test(type) ? text.replace(/\\./gs, "_") : "_")).join("");
  if (/(^|[=:])~/.test(bare) || (parts[0]?.type === "BraceExpansion" && bare.includes("~"))) {
    refuse(`${quoted(word.text)} is outside the checkout.`);
  }
  const hasBraces = /\{.*(,|\.\.).*\}/s.test(bare.replace(/@\{\w+\}\.\./, ""));
  const hasModifier = parts.some(({ type, text }) => type !== "SingleQuoted" && /\$\w+(\[|:[a-zA-Z&])/.test(text));
  const isSplitModifier = parts.some(
    ({ type }, at) => type === "SimpleExpansion" && /^[[:]/.test(parts[at + 1]?.text ?? ""),
  );
  if (hasBraces || hasModifier || isSplitModifier || /^=[^=]/.test(bare) || /[()]/.test(bare)) {
    refuse(`What ${quoted(word.text)} expands to cannot be checked.`);
  }
}

/** A word that is nothing but a substituted command. */
function substituted(part: WordPart, expansion: Expansion): Arg | undefined {
  if (part.type === "ProcessSubstitution" && part.operator === "<") {
    expansion.substitute(part.script);
    // A pipe from a command that has been judged: as harmless to read as this.
    return { text: part.text, choices: ["/dev/null"] };
  }
  if (part.type !== "CommandExpansion" || !/^\$\((find|git ls-files|grep|rg)\b/.test(part.text)) return undefined;
  const listing = expansion.substitute(part.script);
  if (!listing) return { text: part.text, choices: "unknown" };
  const names = wholeNames(listing()).flatMap((name) => [name, ...expansion.reach.expand(expansion.cwd, name)]);
  return { text: part.text, choices: [...new Set(["", ...names])] };
}

export function expandWord(word: Word, expansion: Expansion): Arg[] {
  const parts = word.parts ?? [{ ...word, type: "Literal", text: word.text, value: word.value }];
  const whole = parts.length === 1 && parts[0] && substituted(parts[0], expansion);
  if (whole) return [whole];
  requireNoHiddenExpansion(word, parts);

  const pieces = parts.flatMap((part) => piecesOf(part, false, expansion));
  const has = (wanted: Piece["kind"]): boolean => pieces.some(({ kind }) => kind === wanted);
  if (has("unknown") || (has("one") && has("glob"))) return [{ text: word.text, choices: "unknown" }];

  let spellings = [""];
  for (const { values } of pieces) {
    spellings = spellings.flatMap((start) => values.map((value) => start + value));
    if (spellings.length > MAX_SPELLINGS) refuse(`${quoted(word.text)} expands to too many words.`);
  }
  if (has("one")) return [{ text: word.text, choices: spellings }];
  return spellings.map((text) => {
    const matches = has("glob") ? expansion.reach.expand(expansion.cwd, text) : [];
    // A wildcard that matches nothing is passed on as it is.
    return matches.length > 0 ? { text, choices: [...matches, text] } : { text };
  });
}

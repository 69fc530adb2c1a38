import { parse as parsePath } from "node:path";
import * as v from "valibot";
import { isRecord, ownValue } from "../../config/shape.ts";
import { GodmodeError, messageOf } from "../../system/errors.ts";
import { didYouMean } from "../../system/suggest.ts";
import { BUILT_IN_TYPES, type Judge } from "../judge.ts";

const MAX_JUDGE_BYTES = 64_000;

const oneLine = (text: string): string => text.replace(/[\s\p{Cc}]+/gu, " ").trim();
const words = v.pipe(v.union([v.string(), v.number()]), v.transform(String), v.transform(oneLine), v.nonEmpty());
const label = (length: number) => v.pipe(words, v.maxLength(length));
const list = v.pipe(
  v.array(words),
  v.transform((items) => items.join(", ")),
);

const FrontMatter = v.object({
  type: v.pipe(
    label(64),
    v.transform((type) => type.toLowerCase().normalize().replaceAll(" ", "_")),
    v.regex(/^[\p{L}\p{N}][\p{L}\p{M}\p{N}_.-]*$/u),
  ),
  title: v.optional(label(80)),
  name: v.optional(label(80)),
  emoji: v.optional(v.pipe(label(32), v.maxGraphemes(2))),
  weight: v.optional(v.pipe(words, v.regex(/^\d*(\.\d\d?0*)?$/), v.transform(Number), v.gtValue(0), v.maxValue(10)), 1),
  tier: v.optional(v.pipe(words, v.toLowerCase(), v.picklist(["strong", "light"])), "light"),
  focus: v.optional(v.pipe(v.union([words, list]), v.nonEmpty(), v.maxLength(500))),
});
type Key = keyof typeof FrontMatter.entries;

const EXPECTED: Record<Key, string> = {
  type: "a name of up to 64 letters, digits, dots, dashes and underscores",
  title: "text of up to 80 characters",
  name: "text of up to 80 characters",
  emoji: "an emoji, such as 🦉",
  weight: "a number above 0 and at most 10, with up to two decimals, such as 1.25",
  tier: "strong or light",
  focus: "text or a list, of up to 500 characters",
};
const SYNONYMS: Record<string, Key> = { key: "type", vote_weight: "weight", description: "focus" };

export function badJudge(source: string, fault: string, hint: string): GodmodeError {
  return new GodmodeError("judge.invalid", `Cannot use the judge ${source}: ${fault}.`, hint);
}

export function checkSize(source: string, bytes: number): void {
  if (bytes > MAX_JUDGE_BYTES) throw badJudge(source, `it is over ${MAX_JUDGE_BYTES / 1000} KB`, "Shorten it.");
}

/** A Markdown file: YAML front matter, then the checklist. */
export function parseJudge(source: string, text: string): Judge {
  const { yaml, checklist } = split(source, text);
  const parsed = v.safeParse(FrontMatter, { type: parsePath(source).name, ...readSettings(source, yaml) });
  if (!parsed.success) {
    const key = parsed.issues[0].path?.[0].key as Key;
    throw badJudge(source, `its ${key} does not fit`, `Set \`${key}\` to ${EXPECTED[key]}.`);
  }
  const { type, weight, tier, focus, title = titleOf(type), ...looks } = parsed.output;
  if (BUILT_IN_TYPES.some((builtIn) => builtIn === type.replaceAll("-", "_"))) {
    throw badJudge(source, `its type, ${type}, is a built-in judge's`, "Give it another `type`.");
  }
  if (!checklist) throw badJudge(source, "it has no checklist", "Below the front matter, write what it looks for.");
  return { type, weight, tier, focus: focus ?? title, checklist, custom: { title, ...looks, source } };
}

function titleOf(type: string): string {
  return type.replace(/[_-]+/g, " ").replace(/^./u, (first) => first.toUpperCase());
}

function split(source: string, text: string): { yaml: string; checklist: string } {
  if (text.includes("\0")) throw badJudge(source, "it is not a text file", "Save it as UTF-8 text.");
  const [first = "", ...lines] = text.trim().split(/\r\n?|\n/);
  const isFence = (line: string): boolean => /^-{3,}\s*$/.test(line);
  if (!isFence(first)) {
    const hint = "Start the file with a line of ---, settings such as `weight: 1.5`, and another line of ---.";
    throw badJudge(source, "it has no front matter", hint);
  }
  const end = lines.findIndex(isFence);
  if (end < 0) throw badJudge(source, "its front matter is not closed", "Add a line of --- after the settings.");
  const body = lines.slice(end + 1).map((line) => line.trimEnd());
  return { yaml: lines.slice(0, end).join("\n"), checklist: body.join("\n").trim() };
}

function parseYaml(source: string, yaml: string): Record<string, unknown> {
  const hint = "Write one `key: value` per line, and put quotes around a value that holds a colon.";
  let value: unknown;
  try {
    value = Bun.YAML.parse(yaml) ?? {};
  } catch (error) {
    throw badJudge(source, `its front matter is not valid YAML (${messageOf(error)})`, hint);
  }
  if (!isRecord(value)) throw badJudge(source, "its front matter is not a set of keys and values", hint);
  return value;
}

/** Under their own names. `description` gives way to `focus`, since a file may well have both. */
function readSettings(source: string, yaml: string): Record<string, unknown> {
  const given = new Map<string, unknown>();
  const twice = (key: string): GodmodeError => badJudge(source, `its ${key} is set twice`, "Remove one of the two.");
  for (const [typed, value] of Object.entries(parseYaml(source, yaml))) {
    const key = typed.toLowerCase().replace(/[ -]/g, "_");
    if (!Object.hasOwn(EXPECTED, key) && !ownValue(SYNONYMS, key)) {
      const keys = Object.keys(EXPECTED);
      const hint = `${didYouMean(key, [...keys, ...Object.keys(SYNONYMS)])}The keys are ${keys.join(", ")}.`;
      throw badJudge(source, `${oneLine(typed).slice(0, 80)} is not a key of the front matter`, hint);
    }
    // Bun's parser lets the last of two equal keys win.
    const lines = yaml.split("\n").filter((line) => line.split(":", 1)[0]?.trimEnd() === typed);
    if (given.has(key) || lines.length > 1) throw twice(key);
    if (value !== null && value !== "") given.set(key, value);
  }
  if (given.has("focus")) given.delete("description");
  for (const [synonym, key] of Object.entries(SYNONYMS)) if (given.has(synonym) && given.has(key)) throw twice(key);
  return Object.fromEntries([...given].map(([key, value]) => [SYNONYMS[key] ?? key, value]));
}

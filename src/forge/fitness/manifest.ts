import { basename } from "node:path";
import { applyEdits, modify } from "jsonc-parser";

/** Of each manifest, the keys that steer a test runner or a linter. */
const RUNNER_KEYS: Record<string, RegExp> = {
  "package.json":
    /^(jest|mocha|ava|tap|c8|nyc|babel|vitest|eslintConfig|eslintIgnore|prettier|xo|standard|config|wireit|nx|workspaces|packageManager)$/,
  "composer.json": /^config$/,
  "pyproject.toml":
    /^(tool\.(pytest|coverage|tox|nox|ruff|mypy|pyright|pylint|flake8|black|poe|taskipy|pdm\.scripts|hatch\.envs|poetry\.plugins\.pytest11)|project\.entry-points\.pytest11)(\.|$)/,
  "setup.cfg": /^(tool:pytest|coverage:|tox:|testenv|flake8|mypy|pycodestyle|pylint|nosetests|aliases)/,
  "Cargo.toml":
    /^(test|lints|profile\.(test|dev)|(lib|bin)\.(test|doctest|harness)|package\.autotests|workspace\.(lints|default-members|exclude))(\.|$)/,
};

type Table = Record<string, unknown>;

const isTable = (value: unknown): value is Table => typeof value === "object" && value !== null;
const tableOf = (value: unknown): Table => (isTable(value) ? value : {});
const keysOf = (...tables: unknown[]): string[] => [...new Set(tables.flatMap((table) => Object.keys(tableOf(table))))];

export const isManifest = (path: string): boolean => Object.hasOwn(RUNNER_KEYS, basename(path));

function parsed(text: string, parse: (text: string) => unknown): Table | null {
  try {
    return tableOf(parse(text.replace(/^\uFEFF/, "")));
  } catch {
    return null;
  }
}

export function scriptsOf(manifest: string): Record<string, string> {
  const entries = Object.entries(tableOf(parsed(manifest, JSON.parse)?.scripts));
  return Object.fromEntries(entries.map(([name, text]) => [name, String(text)]));
}

/** `edited`, with the runner's parts as in `base` (empty for a new file). Null if that cannot be done exactly. */
export function restoreManifest(
  path: string,
  base: string,
  edited: string,
  isGuardedScript: (name: string) => boolean,
): string | null {
  const keys = RUNNER_KEYS[basename(path)];
  if (!keys) return null;
  if (path.endsWith(".json")) return restoreJson(base || "{}", edited, keys, isGuardedScript);
  if (path.endsWith(".cfg")) return /^[ \t]+\[|^\[DEFAULT\]/m.test(edited) ? null : swapSections(base, edited, keys);
  // Dotted keys and inline tables can set a runner's options outside its section, so the parser has the last word.
  const settingsOf = (text: string): unknown => {
    const table = parsed(text, Bun.TOML.parse);
    return table && leaves(table, "").filter(([key]) => keys.test(key));
  };
  const wanted = settingsOf(base);
  const candidates = [edited, swapSections(base, edited, keys)];
  return candidates.find((text) => wanted && Bun.deepEquals(settingsOf(text), wanted)) ?? null;
}

function leaves(value: unknown, key: string): [string, unknown][] {
  if (!isTable(value)) return [[key, value]];
  if (Array.isArray(value)) return value.flatMap((item) => leaves(item, key));
  const names = Object.keys(value).sort();
  return [[key, {}], ...names.flatMap((name) => leaves(value[name], key ? `${key}.${name}` : name))];
}

function swapSections(base: string, edited: string, keys: RegExp): string {
  const split = (text: string): string[] => text.split(/^(?=\[)/m);
  const isGuarded = (section: string): boolean => keys.test(/^\[+ *([^\]]*?) *\]/.exec(section)?.[1] ?? "");
  const originals = split(base).filter(isGuarded);
  const trimmed = (sections: string[]): string[] => sections.map((section) => section.trim());
  if (Bun.deepEquals(trimmed(originals), trimmed(split(edited).filter(isGuarded)))) return edited;
  const kept = split(edited).map((section) => (isGuarded(section) ? (originals.shift() ?? "") : section));
  return [...kept, ...originals].filter(Boolean).reduce((text, next) => text.replace(/(?<=[^\n])$/, "\n") + next, "");
}

function restoreJson(base: string, edited: string, keys: RegExp, isGuarded: (name: string) => boolean): string | null {
  const [before, after] = [parsed(base, JSON.parse), parsed(edited, JSON.parse)];
  if (!before || !after) return null;
  const within = (section: string, keep: (name: string) => boolean): string[][] =>
    keysOf(before[section], after[section])
      .filter(keep)
      .map((name) => [section, name]);
  const guarded = [
    ...keysOf(before, after)
      .filter((key) => keys.test(key))
      .map((key) => [key]),
    ...within("scripts", isGuarded),
  ];
  const valueAt = (table: unknown, path: string[]): unknown => path.reduce((value, key) => tableOf(value)[key], table);
  const differing = (table: unknown): string[][] =>
    guarded.filter((path) => !Bun.deepEquals(valueAt(before, path), valueAt(table, path)));
  const indent = /^[ \t]+/m.exec(edited)?.[0];
  const options = indent ? { formattingOptions: { insertSpaces: indent[0] === " ", tabSize: indent.length } } : {};
  if (after.scripts !== undefined && (!isTable(after.scripts) || Array.isArray(after.scripts))) return null;
  const restored = differing(after).reduce(
    (text, path) => applyEdits(text, modify(text, path, valueAt(before, path), options)),
    edited,
  );
  const result = parsed(restored, JSON.parse);
  if (restored !== edited && Bun.deepEquals(result, before)) return null;
  // With a key given twice, the edit changes the first and the package manager reads the last.
  return result && differing(result).length === 0 ? restored : null;
}

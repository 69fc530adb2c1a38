import { basename } from "node:path";

/** Of each manifest, the keys that steer a test runner or a linter. */
const RUNNER_KEYS: Record<string, RegExp> = {
  "package.json":
    /^(jest|mocha|ava|tap|c8|nyc|babel|vitest|eslintConfig|eslintIgnore|prettier|xo|standard|config|wireit|nx|workspaces|packageManager)(\.|$)/,
  "composer.json": /^config(\.|$)/,
  "pyproject.toml":
    /^(tool\.(pytest|coverage|tox|nox|ruff|mypy|pyright|pylint|flake8|black|poe|taskipy|pdm\.scripts|hatch\.envs|poetry\.plugins\.pytest11)|project\.entry-points\.pytest11)(\.|$)/,
  "setup.cfg": /^(DEFAULT|tool:pytest|coverage:|tox:|testenv|flake8|mypy|pycodestyle|pylint|nosetests|aliases)/,
  "Cargo.toml":
    /^(test|lints|profile\.(test|dev)|(lib|bin)\.(test|doctest|harness)|package\.autotests|workspace\.(lints|default-members|exclude))(\.|$)/,
};

type Table = Record<string, unknown>;

const isTable = (value: unknown): value is Table => typeof value === "object" && value !== null;
const tableOf = (value: unknown): Table => (isTable(value) ? value : {});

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

/** A manifest's settings by dotted key, or an INI file's sections by name. Null if it cannot be read. */
function settingsOf(path: string, text: string): [string, unknown][] | null {
  if (path.endsWith(".cfg")) {
    // Parsers disagree on whether an indented bracket starts a section.
    if (/^[ \t]+\[/m.test(text)) return null;
    return text.split(/^(?=\[)/m).map((section) => [/^\[ *([^\]]*)/.exec(section)?.[1] ?? "", section.trim()]);
  }
  const table = path.endsWith(".json") ? parsed(text || "{}", JSON.parse) : parsed(text, Bun.TOML.parse);
  return table && leaves(table, "");
}

function leaves(value: unknown, key: string): [string, unknown][] {
  if (!isTable(value)) return [[key, value]];
  if (Array.isArray(value)) return value.flatMap((item) => leaves(item, key));
  const names = Object.keys(value).sort();
  return [[key, {}], ...names.flatMap((name) => leaves(value[name], key ? `${key}.${name}` : name))];
}

/** Whether `edited` steers the runner exactly as `base` does, which is empty for a new file. */
export function keepsRunner(
  path: string,
  base: string,
  edited: string,
  isGuardedScript: (name: string) => boolean,
): boolean {
  const isGuarded = ([key]: [string, unknown]): boolean =>
    RUNNER_KEYS[basename(path)]?.test(key) ||
    (key.startsWith("scripts.") && isGuardedScript(key.slice("scripts.".length)));
  const [before, after] = [base, edited].map((text) => settingsOf(path, text)?.filter(isGuarded));
  return before !== undefined && Bun.deepEquals(before, after);
}

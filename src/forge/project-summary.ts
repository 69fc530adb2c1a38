import { isTestFile } from "../workspace/test-files.ts";

export interface ProjectSummary {
  /** The commonest first. */
  languages: string[];
  /** Paths of lint and format configs. */
  conventions: string[];
  likelyFiles: string[];
}

const MAX_LANGUAGES = 5;
const MAX_PATHS = 8;
/** Longer ones are encoded data, not paths. */
const MAX_WORD_LENGTH = 400;

const ENDINGS = {
  TypeScript: "ts tsx mts cts",
  JavaScript: "js jsx mjs cjs",
  Python: "py pyi",
  Go: "go",
  Rust: "rs",
  Java: "java",
  Kotlin: "kt kts",
  Scala: "scala",
  Swift: "swift",
  C: "c",
  "C++": "cc cpp cxx hpp",
  "C#": "cs",
  Ruby: "rb",
  PHP: "php",
  Elixir: "ex exs",
  Dart: "dart",
  Haskell: "hs",
  Lua: "lua",
  Zig: "zig",
  Vue: "vue",
  Svelte: "svelte",
  Shell: "sh bash",
};
const LANGUAGE_OF = new Map(
  Object.entries(ENDINGS).flatMap(([language, endings]) => endings.split(" ").map((ending) => [ending, language])),
);

const CONVENTION =
  /^(\.editorconfig|\.(eslint|prettier|stylelint|oxlint|shellcheck|pylint)rc(\.\w+)?|(eslint|prettier|stylelint)\.config\.\w+|\.?biome\.jsonc?|\.?(ruff|rustfmt|clippy)\.toml|\.flake8|\.(golangci|rubocop|swiftlint|pre-commit-config)\.\w+|\.clang-(format|tidy)|\.formatter\.exs)$/;

const nameOf = (path: string): string => path.slice(path.lastIndexOf("/") + 1);
const languageOf = (path: string): string | undefined => LANGUAGE_OF.get(/\.(\w+)$/.exec(path)?.[1] ?? "");

/** `cart` for `src/cart.ts`, and for its tests: `cart.test.ts`, `test_cart.py`. */
function stemOf(path: string): string {
  const [stem = ""] = nameOf(path).toLowerCase().split(".");
  return stem.replace(/^test_|_(test|spec)$/, "").replace(/[-_]/g, "");
}

function wordsOf(text: string): string[] {
  const words = text.replaceAll("\\", "/").match(/[\p{L}\p{N}_@+./-]+/gu) ?? [];
  return [...new Set(words.filter(({ length }) => length <= MAX_WORD_LENGTH).map((word) => word.replace(/\.+$/, "")))];
}

const looksLikePath = (word: string): boolean => /[./]|^[A-Z]\w+file$/.test(word);

/** `a/b/c`, `b/c` and `c`. */
function tailsOf(path: string): string[] {
  return path.split("/").map((_, at, parts) => parts.slice(at).join("/"));
}

/** A word names the file whose path it ends in, as in a stack trace, or else the files whose paths end in it. */
function namedBy(words: string[], paths: string[]): string[] {
  const known = new Set(paths);
  const cited = words
    .filter((word) => looksLikePath(word) && !/(node_modules|site-packages)\//.test(word))
    .map((word) => ({ word, whole: tailsOf(word).find((tail) => known.has(tail)) }));
  const endings = new Map(cited.map(({ word }): [string, string[]] => [word, []]));
  const names = new Set(words.map(nameOf));
  for (const path of paths.filter((path) => names.has(nameOf(path)))) {
    for (const tail of tailsOf(path)) endings.get(tail)?.push(path);
  }
  return cited.flatMap(({ word, whole }) => {
    const ending = endings.get(word) ?? [];
    return whole && (whole === word || ending.length === 0) ? [whole] : ending;
  });
}

function likelyFiles(paths: string[], task: string, failingOutput: string): string[] {
  const spoken = wordsOf(task);
  const named = namedBy([...new Set([...spoken, ...wordsOf(failingOutput)])], paths);
  const stems = [...named.filter(isTestFile), ...spoken.filter((word) => !looksLikePath(word))].map(stemOf);
  const wanted = new Set(stems.filter(({ length }) => length > 2));
  const namesakes = paths.filter((path) => wanted.has(stemOf(path)) && languageOf(path) && !isTestFile(path));
  return [...new Set([...named, ...namesakes])].slice(0, MAX_PATHS);
}

/** What an agent is told of a project before it looks for itself. */
export function summariseProject(paths: string[], task: string, failingOutput: string): ProjectSummary {
  const depth = (path: string): number => path.split("/").length;
  return {
    languages: [...Map.groupBy(paths, languageOf)]
      .sort(([, a], [, b]) => b.length - a.length)
      .flatMap(([language]) => language ?? [])
      .slice(0, MAX_LANGUAGES),
    conventions: paths
      .filter((path) => CONVENTION.test(nameOf(path)) && !isTestFile(path))
      .sort((a, b) => depth(a) - depth(b))
      .slice(0, MAX_PATHS),
    likelyFiles: likelyFiles(paths, task, failingOutput),
  };
}

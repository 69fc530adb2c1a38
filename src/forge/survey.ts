import { isTestFile } from "../workspace/test-files.ts";

export interface Survey {
  /** The commonest first. */
  languages: string[];
  /** Paths of lint and format configs. */
  conventions: string[];
  likelyFiles: string[];
}

const MAX_LANGUAGES = 5;
const MAX_PATHS = 8;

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

/** The paths that a text names: each word stands for the longest ending that it shares with one. */
function namedIn(text: string, byName: Map<string, string[]>): Set<string> {
  const words = text.replaceAll("\\", "/").match(/[\p{L}\p{N}_@+./-]+/gu) ?? [];
  const named = new Set<string>();
  for (const word of new Set(words.map((found) => (found.endsWith(".") ? found.slice(0, -1) : found)))) {
    if (!/[./]|^[A-Z]\w+file$/.test(word) || word.includes("node_modules/")) continue;
    // Only so many namesakes are looked at, or a long trace through a large repository would take quadratic time.
    const namesakes = byName.get(nameOf(word)) ?? [];
    const tails = word.split("/").map((_, at, parts) => parts.slice(at).join("/"));
    const whole = tails.find((tail) => byName.get(`/${tail}`));
    for (const path of whole ? [whole] : namesakes.slice(0, 200).filter((path) => path.endsWith(`/${word}`))) {
      named.add(path);
    }
  }
  return named;
}

function likelyFiles(paths: string[], task: string, failingOutput: string): string[] {
  const byName = Map.groupBy(paths, nameOf);
  for (const path of paths) byName.set(`/${path}`, [path]);
  const named = [...namedIn(task, byName), ...namedIn(failingOutput, byName)];
  const sources = paths.filter((path) => languageOf(path) && !isTestFile(path));
  const withStem = (stems: string[]): string[] => {
    const wanted = new Set(stems.filter((stem) => stem.length > 2));
    return sources.filter((path) => wanted.has(stemOf(path)));
  };
  const tested = withStem(named.filter(isTestFile).map(stemOf));
  const spokenOf = withStem((task.match(/[\p{L}\p{N}_-]+/gu) ?? []).map(stemOf));
  return [...new Set([...named, ...tested, ...spokenOf])].slice(0, MAX_PATHS);
}

/** What an agent is told of a project before it looks for itself. */
export function survey(paths: string[], task: string, failingOutput: string): Survey {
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

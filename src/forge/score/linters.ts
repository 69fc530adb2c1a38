import * as v from "valibot";

export interface LintFinding {
  /** Absolute, or from the folder that the linter ran in. */
  path: string;
  rule: string;
}

export interface Linter {
  /** Also its program's. */
  name: string;
  reads: RegExp;
  /** Files that are its alone. */
  configs: string[];
  /** Shared files, and what they hold when the project uses it. */
  mentions: Record<string, RegExp>;
  /** Followed by the files. */
  args: string[];
  /** Throws if the output is not a report. */
  parse(output: string): LintFinding[];
}

const EslintReport = v.array(
  v.object({
    filePath: v.string(),
    messages: v.array(v.object({ ruleId: v.nullish(v.string()), fatal: v.optional(v.boolean()) })),
  }),
);
const GitlabReport = v.array(v.object({ check_name: v.string(), location: v.object({ path: v.string() }) }));
const RuffReport = v.array(v.object({ filename: v.string(), code: v.nullable(v.string()) }));
const ShellcheckReport = v.array(v.object({ file: v.string(), code: v.number() }));

const PRE_COMMIT = ".pre-commit-config.yaml";

export const LINTERS: Linter[] = [
  {
    name: "eslint",
    reads: /\.([cm]?[jt]sx?|vue|svelte|astro)$/,
    configs: [
      ...["js", "mjs", "cjs", "ts", "mts", "cts"].map((ending) => `eslint.config.${ending}`),
      ...["", ".js", ".cjs", ".json", ".yaml", ".yml"].map((ending) => `.eslintrc${ending}`),
    ],
    mentions: { "package.json": /"eslintConfig"\s*:/ },
    args: ["--format", "json"],
    parse: (output) =>
      v.parse(EslintReport, JSON.parse(output)).flatMap(({ filePath, messages }) =>
        // A message without a rule is a syntax error, or a notice that the file is ignored.
        messages
          .filter(({ ruleId, fatal }) => ruleId || fatal)
          .map(({ ruleId }) => ({ path: filePath, rule: ruleId ?? "syntax" })),
      ),
  },
  {
    name: "biome",
    reads: /\.([cm]?[jt]sx?|vue|svelte|astro|css|jsonc?|graphql)$/,
    configs: ["biome.json", "biome.jsonc", ".biome.json", ".biome.jsonc"],
    mentions: {},
    args: ["lint", "--reporter=gitlab", "--max-diagnostics=none", "--no-errors-on-unmatched", "--colors=off"],
    parse: (output) =>
      v
        .parse(GitlabReport, JSON.parse(output))
        .map(({ check_name, location }) => ({ path: location.path, rule: check_name })),
  },
  {
    name: "ruff",
    reads: /\.(pyi?|ipynb)$/,
    configs: ["ruff.toml", ".ruff.toml"],
    mentions: { "pyproject.toml": /^\s*\[tool\.ruff\b/m, [PRE_COMMIT]: /\bid:\s*ruff(-check)?\s*$/m },
    // A project's own settings can ask for fixes, which would rewrite the files.
    args: ["check", "--output-format=json", "--no-fix", "--no-fix-only", "--no-cache", "--force-exclude"],
    parse: (output) =>
      v.parse(RuffReport, JSON.parse(output)).map(({ filename, code }) => ({ path: filename, rule: code ?? "syntax" })),
  },
  {
    name: "flake8",
    reads: /\.py$/,
    configs: [".flake8"],
    mentions: { "setup.cfg": /^\[flake8\]/m, "tox.ini": /^\[flake8\]/m, [PRE_COMMIT]: /\bid:\s*flake8\b/ },
    args: ["--format=finding %(code)s %(path)s"],
    parse: (output) =>
      [...output.matchAll(/^finding (\S+) (.+)$/gm)].map(([, rule = "", path = ""]) => ({ path, rule })),
  },
  {
    name: "shellcheck",
    reads: /\.(sh|bash|ksh)$/,
    configs: [".shellcheckrc", "shellcheckrc"],
    mentions: { Makefile: /\bshellcheck\b/, "package.json": /\bshellcheck\b/, [PRE_COMMIT]: /\bid:\s*shellcheck\b/ },
    args: ["--format=json"],
    parse: (output) =>
      v.parse(ShellcheckReport, JSON.parse(output)).map(({ file, code }) => ({ path: file, rule: `SC${code}` })),
  },
];

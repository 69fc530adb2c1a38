import ignore from "ignore";
import { isWithin } from "../../workspace/relocate.ts";
import { isTestFile } from "../../workspace/test-files.ts";
import type { CommandFiles } from "./command-files.ts";
import { isManifest } from "./manifest.ts";

/**
 * `fixed` stays as in the base. So does a `test`, though additions to it may be delivered. So does a `manifest`
 * whose runner's parts were changed. `allowed` would be one of those without `--allow`.
 */
export type Protection = "fixed" | "test" | "manifest" | "allowed" | "source";

interface ProtectedPaths {
  commands: CommandFiles;
  protect: string[];
  allow: string[];
  dependencies: string[];
}

const anyOf = (...names: RegExp[]): RegExp => new RegExp(`(^|/)(${names.map(({ source }) => source).join("|")})$`, "i");

const RUNNER_CONFIG = anyOf(
  /(jest|vitest|vite|babel|ava|playwright|cypress|karma|wdio|web-test-runner)([.-][\w-]+)*\.(config|conf|setup|workspace|projects)(\.[\w-]+)*\.([cm]?[jt]s|json)/,
  /\.(mocharc|babelrc|swcrc|nycrc|c8rc|taprc|npmrc|yarnrc|pnpmfile|proverc)(\.\w+)?|mocha\.opts|setupTests\.\w+/,
  /bunfig\.toml|deno\.jsonc?|node\.config\.json|[jt]sconfig(\.[\w-]+)*\.json|pnpm-workspace\.yaml|(turbo|nx|lerna)\.json/,
  /\.env\.test(\.local)?|__mocks__\/.*|\.pnp\..*|\.yarn\/(releases|plugins)\/.*|(node_modules|site-packages)(\/.*)?/,
  /conftest\.py|\.?pytest\.(ini|toml)|tox\.(ini|toml)|noxfile\.py|\.coveragerc|(site|user)customize(\.py|\/.*)/,
  /\.cargo\/config(\.toml)?|nextest\.toml|rust-toolchain(\.toml)?|go\.work|GNUmakefile|Taskfile\.ya?ml/,
  /\.rspec|Rakefile|phpunit\.xml(\.dist)?|[^/]*\.runsettings|CTestTestfile\.cmake|junit-platform\.properties/,
  /pom\.xml|(build|settings)\.gradle(\.kts)?|gradle\.properties|gradlew|mvnw|\.mvn\/.*|gradle\/wrapper\/.*/,
);
const LINT_CONFIG = anyOf(
  /(eslint|prettier|stylelint)\.config\.\w+|\.(eslint|prettier|stylelint|oxlint)(rc(\.\w+)?|ignore)|biome\.jsonc?/,
  /\.?(ruff|clippy|rustfmt)\.toml|\.flake8|\.?pylintrc|\.?mypy\.ini|pyrightconfig\.json|\.?shellcheckrc/,
  /\.golangci\.\w+|\.rubocop(_todo)?\.yml|\.editorconfig/,
);

export function matcher(patterns: string[]): (path: string) => boolean {
  const rules = ignore({ ignorecase: false, allowRelativePaths: true });
  rules.add(patterns.map((pattern) => pattern.replace(/^\.\//, "/")));
  // A path is also taken literally, so that one printed in a report can be pasted, brackets and all.
  return (path) => patterns.includes(path) || rules.ignores(path);
}

export function protectionOf({
  commands,
  protect,
  allow,
  dependencies,
}: ProtectedPaths): (path: string, isNew: boolean) => Protection {
  const [isProtected, isAllowed] = [matcher(protect), matcher(allow)];
  const byRule = (path: string, isNew: boolean): Protection => {
    if (isProtected(path) || RUNNER_CONFIG.test(path) || LINT_CONFIG.test(path)) return "fixed";
    if (isNew && dependencies.some((folder) => isWithin(path, folder))) return "fixed";
    if (isTestFile(path)) return isManifest(path) ? "fixed" : "test";
    if (isManifest(path)) return "manifest";
    return commands.checks.has(path) ? "fixed" : "source";
  };
  return (path, isNew) => {
    const protection = byRule(path, isNew);
    return protection !== "source" && isAllowed(path) ? "allowed" : protection;
  };
}

/** Whether a package script is one that the checks run, or that a tool may run unasked. */
export function isGuardedScript({ scripts }: CommandFiles, name: string): boolean {
  return /^(pre|post)?(test|lint|install$|prepare$)/.test(name) || scripts.has(name);
}

/** Whether `after` holds every line of `before`, in order. */
export function onlyAdds(before: string, after: string): boolean {
  const wanted = before.trimEnd().split(/\r?\n/);
  return after.split(/\r?\n/).reduce((found, line) => found + Number(line === wanted[found]), 0) === wanted.length;
}

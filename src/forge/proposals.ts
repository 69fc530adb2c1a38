import { basename, join } from "node:path";
import type { Run } from "../panel/run.ts";
import { listTree } from "../repo/entries.ts";
import { readBlobs } from "../repo/objects.ts";
import type { Repo } from "../repo/open.ts";
import { masked } from "../workspace/credentials.ts";
import { isTestFile } from "../workspace/test-files.ts";
import { withPaths } from "../workspace/worktree.ts";
import { build } from "./build.ts";
import type { Builder } from "./builders.ts";
import type { Trees } from "./edits.ts";
import { onlyAdds } from "./fitness/protect.ts";
import { savePatch } from "./folder.ts";
import { promptOf } from "./prompt.ts";
import proposeRequest from "./prompts/propose.md" with { type: "text" };
import type { RaceConfig } from "./race-config.ts";
import type { Proposal } from "./result.ts";

const SHOWN_DIFF_CHARACTERS = 6000;
const RUNNERS = [
  /^(npm|pnpm|yarn|bun) (run )?test[\w:-]*( |$)/,
  /^(npx|pnpm exec|yarn|bunx) (jest|vitest|mocha|ava|tap)( |$)/,
  /^(node --test|deno test|go test|cargo test|make (test|check)|dotnet test|mvn test|\.\/gradlew test|mix test|swift test)( |$)/,
  /^((uv|poetry) run )?(pytest|python3? -m (pytest|unittest))( |$)/,
  /^((bundle exec )?(rspec|rake test)|(vendor\/bin\/)?phpunit|bats|prove)( |$)/,
];

/** Files in which a project lists its tests. */
const BUILD_FILE =
  /(^|\/)(CMakeLists\.txt|(GNUm|[Mm])akefile(\.am|\.in)?|meson\.build|BUILD(\.bazel|\.gn)?|Cargo\.toml|package\.json|dune|build\.zig|tests?\/(.*\/)?(mod\.rs|main\.rs|index\.[jt]s))$|\.(cmake|mk|cabal|[cf]sproj)$/;

export async function blobIds(repo: Repo, tree: string): Promise<Map<string, string>> {
  return new Map((await listTree(repo.own, tree)).map(({ path, oid }) => [path, oid]));
}

/** Whether an edit takes no word away, and adds the name of one of these tests. */
function registers(before: string, after: string, tests: string[]): boolean {
  const words = (text: string): string => text.replace(/[\s,()"]+/g, "\n");
  const stems = tests.map((path) => basename(path).replace(/\.\w+$/, ""));
  const isAdded = (stem: string): boolean => after.split(stem).length > before.split(stem).length;
  return onlyAdds(words(before), words(after)) && stems.some(isAdded);
}

/** The known runner that a command starts with, without the model's arguments, where that runs only the project's own tests. */
export function bareRunner(command: string): string | undefined {
  const runner = RUNNERS.map((known) => known.exec(command)?.[0].trim()).find(Boolean);
  // A model picks the name of such a script, and npx would download a package that is missing.
  if (!runner || / test[\w:-]+$|^bunx /.test(runner)) return undefined;
  return runner.replace(/^npx /, "npx --no ").replace(/^go test$/, "go test ./...");
}

function commandIn(reply: string): string | null {
  const [, command] = [...reply.matchAll(/^[\s>*`-]*RUN_CMD\W*?:[\s*]*(.+)$/gim)].at(-1) ?? [];
  return (
    command
      ?.trim()
      .replace(/^`+|`+$/g, "")
      .trim() || null
  );
}

/** Whether the command is more than one plain call of a known runner, or of one of the proposed files. */
function needsReview(command: string, files: string[]): boolean {
  if (!/^[\w ./:=,@*"'-]+$/.test(command) || /(^|[ ="'])(\/|\.\.)/.test(command)) return true;
  const script = /^(?:(?:node|bun|sh|bash|python3?|ruby|perl|php) )?(?:\.\/)?(\S+)$/.exec(command)?.[1];
  return (
    !RUNNERS.some((runner) => runner.test(command)) &&
    !files.some((file) => script && `/${file}`.endsWith(`/${script}`))
  );
}

async function propose(
  run: Run,
  config: RaceConfig,
  start: Trees,
  builder: Builder,
  prompt: string,
): Promise<Proposal> {
  const { repo, subfolder } = config;
  const { answer, real } = await build(run, config, builder, start, "propose", prompt);
  const command = commandIn(answer.texts[0] ?? "");
  const none = {
    run_cmd: command,
    needs_review: true,
    files: [],
    registered_in: {},
    tree: null,
    patch: null,
    diff: "",
  };
  if (answer.failure)
    return { ...none, status: "unavailable", reason: `${answer.failure.kind}: ${answer.failure.message}` };
  if (!command) return { ...none, status: "unusable", reason: "named no command" };
  // The user could not see all of what they agree to run.
  if (/[^\P{C}\t]/u.test(command))
    return { ...none, status: "unusable", reason: "its command holds invisible characters" };

  // Only new tests are taken: a proposal must not bring a solution, break the code or weaken the tests that exist.
  const [before, after] = await Promise.all([blobIds(repo, start.real), blobIds(repo, real)]);
  const changed = [...after.keys()].filter((path) => before.get(path) !== after.get(path));
  const named = command.split(/[\s"']+/).map((word) => join(subfolder, word));
  const tests = changed.filter((path) => !before.has(path) && (isTestFile(path) || named.includes(path)));
  if (tests.length === 0) return { ...none, status: "unusable", reason: "wrote no new test file" };
  const registered_in: Record<string, string> = {};
  for (const path of changed.filter((path) => BUILD_FILE.test(path))) {
    const [was, now] = [before.get(path), after.get(path)];
    if (!was || !now) continue;
    const [old = "", text = ""] = (await readBlobs(repo, [was, now])).map((blob) => blob?.toString());
    if (registers(old, text, tests)) registered_in[path] = was;
  }
  const files = [...tests, ...Object.keys(registered_in)];
  const tree = await withPaths(repo, start.real, real, files);
  const patch = await savePatch(repo, run.dir, `${builder.name}-tests`, start.real, tree);
  const whole = patch ? await masked(await Bun.file(patch).text()) : "";
  const rest = whole.length > SHOWN_DIFF_CHARACTERS ? "\n… cut here: read the rest in the patch file" : "";
  const diff = whole.slice(0, SHOWN_DIFF_CHARACTERS) + rest;
  return {
    status: "ok",
    reason: "",
    run_cmd: command,
    needs_review: needsReview(command, tests),
    files,
    registered_in,
    tree,
    patch,
    diff,
  };
}

/** Each agent writes tests and names a command. Nothing that they propose is run here. */
export async function gatherProposals(
  run: Run,
  config: RaceConfig,
  start: Trees,
  builders: Builder[],
  taskElements: string[],
): Promise<Record<string, Proposal>> {
  run.progress.note("Nothing is failing yet, so the agents first propose tests");
  const prompt = promptOf(proposeRequest, taskElements);
  return Object.fromEntries(
    await Promise.all(builders.map(async (one) => [one.name, await propose(run, config, start, one, prompt)])),
  );
}

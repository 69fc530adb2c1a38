import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "unbash";
import { CATALOG } from "../../src/cli/catalog.ts";
import { dispatch } from "../../src/cli/dispatch.ts";
import { parseFlags, spellingsOf } from "../../src/cli/flags.ts";
import { TARGET_FLAGS } from "../../src/cli/target-flags.ts";
import { parseTarget } from "../../src/repo/target.ts";
import { ROOT } from "../support/sandbox.ts";

const style = { width: 200, paint: (_, text) => text };
/** The dispatcher runs no command for one of godmode's own agents. */
const app = { env: { GODMODE_AGENT: "test" }, style, progressStyle: style };

const STARTS_COMMAND = /(?:^\s*(?:\$ |- run: |run: |!)?|[|;(&] *|\b[A-Z_]+=\S* +)(?:[\w./~$-]+\/)?godmode +(?=\S)/g;
const isPlaceholder = (word) => /^([A-Z][A-Z_]*|\$.*|\{\{.*\}\})$/.test(word ?? "");

/** Code blocks and code spans, with whether each is only a mention in a sentence. */
function codeIn(markdown) {
  const found = [];
  Bun.markdown.render(markdown, {
    code: (text, meta) => {
      // Sample output may begin a sentence with the program's name.
      const lines = text.replaceAll("\\\n", " ").split("\n");
      const typed = meta?.language === "text" ? lines.filter((line) => /^\s*\$ /.test(line)) : lines;
      found.push(...typed.map((line) => ({ line, inline: false })));
      return "";
    },
    codespan: (line) => {
      found.push({ line, inline: true });
      return "";
    },
  });
  return found;
}

function firstCommand(node) {
  if (node?.type === "Command") return node;
  return typeof node === "object" && node ? Object.values(node).map(firstCommand).find(Boolean) : undefined;
}

/** The words of each call in a line. `[x]` is read as x, `<x>` as a placeholder, and `a|b` once for each. */
function callsIn(line) {
  return [...line.matchAll(STARTS_COMMAND)].flatMap((match) => {
    const rest = line
      .slice(match.index + match[0].length)
      .replace(/(?<!<)<[a-z][\w -]*>|\$?\{\{.*?\}\}/gi, "PLACEHOLDER")
      .replace(/(?<=\s|^)\[([^\]"']*)\]/g, "$1")
      .replace(/…|(?<=\s)\.\.\.(?=\s|$)/g, "");
    const [choice] = /(?<=\s|^)[\w-]+(\|[\w-]+)+(?=\s|$)/.exec(rest) ?? [];
    return (choice?.split("|").map((word) => rest.replace(choice, word)) ?? [rest]).map((text) =>
      firstCommand(parse(`godmode ${text}`).commands).args.map((word) => word.value),
    );
  });
}

async function check(argv, inline) {
  const words = argv.slice(argv[0] === "--json" ? 1 : 0);
  const leading = words.slice(0, 2).filter((word, index) => index === 0 || /^[a-z]/.test(word));
  if (words.length === 0 || isPlaceholder(words[0])) return;
  const { error, name, commands } = JSON.parse((await dispatch(["--json", ...leading, "--help"], app)).stdout);
  if (error) throw new Error(error.message);
  if (commands && !inline && !words.includes("--help")) throw new Error("It names a group, and no command.");
  if (!name || words[0] === "help") return;

  const command = (await CATALOG[name].load()).default;
  const definitions = Object.entries(command.args);
  const optionAfter = (spelling) =>
    definitions.find(([key, flag]) => spellingsOf(key, flag).includes(spelling))?.[1].options?.[0];
  const rest = words
    .slice(name.split(" ").length)
    .map((word, index, all) => (isPlaceholder(word) && optionAfter(all[index - 1])) || word);
  let parsed;
  try {
    parsed = parseFlags(name, command, rest);
  } catch (fault) {
    // A sentence may name a command or a flag without its argument.
    if ((inline || rest.includes("--help")) && /^usage\.missing_/.test(fault.code)) return;
    throw fault;
  }
  const targetAt = definitions
    .filter(([, { type }]) => type === "positional")
    .findIndex(([, flag]) => flag === TARGET_FLAGS.target);
  if (targetAt < 0 || isPlaceholder(parsed.words[targetAt])) return;
  const target = parsed.words
    .slice(targetAt)
    .join(" ")
    .replace(/^last \S*[A-Z]\S*/, "last 2");
  parseTarget([target], { patch: parsed.args.patch, diffRef: parsed.args["diff-ref"] }, { kind: "current" });
}

async function review(markdown) {
  const calls = codeIn(markdown).flatMap(({ line, inline }) => callsIn(line).map((argv) => ({ argv, inline })));
  const faults = [];
  for (const { argv, inline } of calls)
    await check(argv, inline).catch(({ message }) => faults.push(`godmode ${argv.join(" ")}: ${message}`));
  return { calls: calls.length, faults };
}

const block = (...lines) => ["```sh", ...lines, "```"].join("\n");

test.each(["README.md", "CHANGELOG.md", "docs/*.md", "src/hosts/**/*.md", "plugin*/**/*.md"])(
  "the commands in %s parse",
  async (pattern) => {
    const files = [...new Bun.Glob(pattern).scanSync({ cwd: ROOT, dot: true })];
    const reviews = await Promise.all(files.map((file) => review(readFileSync(join(ROOT, file), "utf8"))));
    expect(reviews.flatMap(({ faults }, index) => faults.map((fault) => `${files[index]}: ${fault}`))).toEqual([]);
    expect(reviews.some(({ calls }) => calls > 0)).toBeTrue();
  },
);

test("every command's examples parse", async () => {
  const commands = await Promise.all(Object.values(CATALOG).map(({ load }) => load()));
  const examples = commands.flatMap((command) => command.default.examples);
  const { calls, faults } = await review(block(...examples));
  expect(faults).toEqual([]);
  expect(calls).toBeGreaterThanOrEqual(examples.length);
});

test.each([
  [block("godmode vote --thorough"), "Unknown flag --thorough"],
  [block("git diff | godmode vote \\", "  --patch - --nope  # a comment"), "Unknown flag --nope"],
  [block("id=$(godmode work review --asynch)"), "Unknown flag --asynch"],
  [block("godmode work reveiw"), "Unknown command"],
  [block("godmode work"), "names a group"],
  [block("godmode ask codex"), "PROMPT is missing"],
  [block("godmode review codex yesterday"), "is not a target"],
  ["Run `godmode vote [TARGET] --mode balanced|deep`.", "--mode must be one of"],
  ["| a |\n| - |\n| `godmode runs wait <id> --for 5` |", "Unknown flag --for"],
  ["1. Then:\n\n   ```sh\n   godmode forge diff A B\n   ```", "Unexpected argument"],
])("a wrong command is caught: %j", async (markdown, message) => {
  expect((await review(markdown)).faults).toEqual([expect.stringContaining(message)]);
});

test("placeholders and mentions pass", async () => {
  const markdown = `\`godmode agents add\`, \`godmode vote last N commits --mode MODE\`\n\n${block('godmode forge <task> --fitness "$TEST" > out')}`;
  expect(await review(markdown)).toEqual({ calls: 3, faults: [] });
});

import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Context } from "../panel/run.ts";
import { createGit } from "../repo/git.ts";
import { makePrivateFolder } from "../system/files.ts";
import type { ReviewResult } from "./converge.ts";
import { review } from "./review.ts";

const BEFORE = `export function total(items) {
  return items.reduce((sum, item) => sum + item.cents, 0);
}
`;
const PLANTED = "  for (let i = 0; i <= items.length; i++) {";
const AFTER = `export function total(items) {
  let sum = 0;
${PLANTED}
    sum += items[i].cents * items[i].quantity;
  }
  return sum;
}
`;

function reply(agree: boolean, findings: { severity: string; claim: string; quote: string; fix: string }[]): string {
  const elements = findings.map(
    // Each cites line 1, to show that the true line comes from the quote.
    ({ severity, claim, quote, fix }) =>
      `<finding severity="${severity}" category="bug"><claim>${claim}</claim><evidence><file-path>src/cart.js</file-path><line-number>1</line-number><quoted-line><![CDATA[${quote}]]></quoted-line></evidence><suggestion>${fix}</suggestion></finding>`,
  );
  return `<findings>${elements.join("")}<verdict agree="${agree}"><reasoning>A scripted reply.</reasoning></verdict></findings>\n## DONE`;
}

const SCRIPTS = [
  reply(false, [
    {
      severity: "high",
      claim: "The loop runs one step past the end of items, so every call throws.",
      quote: PLANTED,
      fix: "Stop before items.length.",
    },
  ]),
  reply(false, [
    {
      severity: "high",
      claim: "Every call throws, because the loop reads past the end of items.",
      quote: PLANTED,
      fix: "Stop before items.length.",
    },
    {
      severity: "medium",
      claim: "The sum is rounded down.",
      quote: "return Math.floor(sum);",
      fix: "Round to the nearest cent.",
    },
  ]),
  reply(true, []),
];

function write(file: string, text: string): void {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, text);
}

/** The real pipeline, on a throwaway repository with a planted bug and three programs that print fixed replies. */
export async function demo(context: Context): Promise<ReviewResult> {
  const folder = mkdtempSync(join(makePrivateFolder(context.paths.cache), "demo-"));
  const cwd = join(folder, "shop");
  const agents = SCRIPTS.map((text, index) => {
    const command = ["sh", "-c", 'sleep "$1"; printf %s "$2"', "sh", String(0.5 * (index + 1)), text];
    return [`scripted-${index + 1}`, { cli: "command", command, lineage: `pretend-${"abc"[index]}` }];
  });
  write(join(folder, "config.json"), JSON.stringify({ agents: Object.fromEntries(agents) }));
  write(join(cwd, "src/cart.js"), BEFORE);

  const { PATH, HOME, GODMODE_DEBUG } = context.env;
  const env = { PATH, HOME, GODMODE_DEBUG, GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_SYSTEM: "/dev/null" };
  // Snapshots and checkouts go under the demo's own folder, and leave with it.
  const paths = { ...context.paths, config: folder, state: join(folder, "state"), cache: join(folder, "cache") };
  const staged: Context = {
    ...context,
    cwd,
    env,
    paths,
    options: { notes: "", agents: agents.map(([name]) => name).join(",") },
  };
  try {
    const git = createGit(staged, cwd);
    await git(["init", "--initial-branch=main"]);
    await git(["add", "--all"]);
    await git(["-c", "user.name=demo", "-c", "user.email=demo@example.invalid", "commit", "--message=Add the cart"]);
    await git(["switch", "--create", "quantities"]);
    write(join(cwd, "src/cart.js"), AFTER);

    const request = {
      target: { kind: "since-base" },
      mode: "implement",
      task: "Count quantities in the total",
    } as const;
    const options = { author: "human", selfReview: false, fresh: true };
    return await review(staged, { ...request, extraFiles: [], context: "" }, options);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

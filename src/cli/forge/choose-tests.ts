import type { ForgeRequest } from "../../forge/race-config.ts";
import type { ForgeResult, Proposal } from "../../forge/result.ts";
import type { Context } from "../../panel/run.ts";
import { proposalText } from "../../report/forge.ts";
import { GodmodeError } from "../../system/errors.ts";
import { shellWords } from "../../system/shell-words.ts";
import type { App } from "../command.ts";
import { promptLine } from "../stdin.ts";

export function parseTests(typed: string | undefined): ForgeRequest["tests"] {
  if (typed === undefined) return undefined;
  const [, run, agent] = /^([^:]+):(.+)$/.exec(typed) ?? [];
  if (run && agent) return { run, agent };
  throw new GodmodeError(
    "usage.bad_value",
    `--tests cannot be "${typed}".`,
    "Write it as RUN:AGENT, as printed with the proposals.",
  );
}

/** No proposed command runs unless the user picked it, or said `--yes` and it is a plain one. */
export async function chooseTests(
  app: App,
  { progress }: Context,
  proposals: Record<string, Proposal>,
  how: "first" | "ask" | "show",
): Promise<string[]> {
  const usable = Object.entries(proposals).filter(([, { status }]) => status === "ok");
  if (how === "first") return usable.filter(([, { needs_review }]) => !needs_review).map(([name]) => name);
  if (how === "show" || usable.length === 0) return [];
  progress.clear();
  for (const [index, [name, proposal]] of usable.entries())
    progress.scene(proposalText(`${index + 1}. ${name}`, proposal, app.style, true));
  const typed = await promptLine(app, `Run which tests and race on them? [1-${usable.length}, or Enter for none] `);
  return usable.filter(([name], index) => typed === name || typed === String(index + 1)).map(([name]) => name);
}

/** Gives each proposal the command that goes on with it: the same command line, with `--tests`. */
export function withNextCommands(result: ForgeResult, argv: string[]): ForgeResult {
  if (result.outcome !== "needs_tests") return result;
  const at = argv.indexOf("forge") + 1;
  const proposals = Object.entries(result.proposals ?? {}).map(([name, proposal]): [string, Proposal] => {
    const next = shellWords(["godmode", ...argv.toSpliced(at, 0, "--tests", `${result.run}:${name}`)]);
    return [name, proposal.status === "ok" ? { ...proposal, next } : proposal];
  });
  return { ...result, proposals: Object.fromEntries(proposals) };
}

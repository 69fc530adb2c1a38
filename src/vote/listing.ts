import type { Database } from "bun:sqlite";
import { loadWorkingConfig } from "../config/load.ts";
import { branchName, findRepo, type Repo } from "../repo/open.ts";
import { loadChangeIfAny } from "../review/change.ts";
import type { Machine } from "../system/machine.ts";
import { type Judge, NAME_COUNT } from "./judge.ts";
import { BUILT_IN_JUDGES } from "./judges/built-in.ts";
import { userJudges, workingJudges } from "./judges/custom.ts";
import { byType, chooseJury, type JuryRequest } from "./jury.ts";
import { chooseLanguage, type Locale, loadLocale, personaOf } from "./language/locale.ts";
import type { JuryListing } from "./result.ts";
import { needsSecurityJudge } from "./sensitive.ts";

/** The locale of a command that looks at no change, and so reads the project's config as it stands. */
export async function localeFor(
  machine: Machine,
  repo: Repo | null,
  flag: string | undefined,
  context: string,
): Promise<Locale> {
  const { language: config } = await loadWorkingConfig(machine.paths, repo?.root);
  return loadLocale(await chooseLanguage({ flag, config, context, env: machine.env }));
}

/** What a plain `vote` would look at. A draw can still be shown where there is no such change. */
async function currentChange(
  db: Database,
  repo: Repo | null,
): Promise<{ baseCommit: string | null; sensitive: boolean }> {
  const reviewed = repo && (await loadChangeIfAny(repo, { kind: "current" }, db));
  if (reviewed) return { baseCommit: reviewed.change.policyCommit, sensitive: needsSecurityJudge(reviewed.view.files) };
  return { baseCommit: repo?.head ?? null, sensitive: false };
}

export async function listJudges(
  machine: Machine,
  db: Database,
  request: JuryRequest & { all: boolean; language?: string; context: string },
): Promise<{ listing: JuryListing; locale: Locale }> {
  const { paths } = machine;
  const repo = await findRepo(machine);
  const locale = await localeFor(machine, repo, request.language, request.context);
  const shown = (
    kind: JuryListing["kind"],
    members: { judge: Judge; name: number }[],
  ): { listing: JuryListing; locale: Locale } => {
    const judges = members.map(({ judge, name }) => {
      const { type, weight, tier, custom } = judge;
      return { type, ...personaOf(locale, judge, name), weight, tier, custom: custom !== undefined };
    });
    return { listing: { language: locale.language, kind, judges }, locale };
  };

  if (request.all) {
    const everyone = byType(BUILT_IN_JUDGES, await userJudges(paths), repo ? await workingJudges(repo.root) : []);
    return shown(
      "all",
      [...everyone.values()].map((judge, index) => ({ judge, name: index % NAME_COUNT })),
    );
  }
  const options = { db, paths, repo, branch: repo ? branchName(repo) : "", ...(await currentChange(db, repo)) };
  const { members, kept } = await chooseJury(options, request);
  return shown(kept ? "kept" : "draw", members);
}

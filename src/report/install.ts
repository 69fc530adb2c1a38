import type { Clash, Plan, Step } from "../hosts/plan.ts";
import type { Site } from "../hosts/site.ts";
import type { Style } from "./style.ts";
import { counted, oneLine, sections } from "./text.ts";

const DONE: Record<Step["action"], string> = {
  create: "added",
  update: "updated",
  remove: "removed",
  unchanged: "up to date",
  edited: "edited by you",
  shared: "shared with another host",
};

function skillsWith(steps: Step[], action: string): string[] {
  return [...new Set(steps.filter((step) => step.action === action).map(({ skill }) => skill))];
}

function clashNote({ skill, path, installedAs }: Clash, sigil: string): string {
  const outcome = installedAs ? `godmode's is ${sigil}${installedAs}` : "godmode's is left out";
  if (!path) return `The name ${sigil}${skill} is taken, so ${outcome}. To change that, rename the agent.`;
  return `${path} is not godmode's and is left alone, so ${outcome}. To have it as ${sigil}${skill}, move that away and install again.`;
}

function renderPlan(
  { site, steps, clashes, failure }: Plan,
  editedAdvice: string,
  dryRun: boolean,
  style: Style,
): string {
  const counts = Object.entries(DONE).flatMap(([action, done]) => {
    const { length } = skillsWith(steps, action);
    const isPending = dryRun && ["create", "update", "remove"].includes(action);
    return length > 0 ? [`${counted(length, "skill")} ${isPending ? "to be " : ""}${done}`] : [];
  });
  const notes = [
    ...clashes.map((clash) => clashNote(clash, site.host.sigil)),
    ...steps.flatMap(({ action, path }) =>
      action === "edited" ? `${path} is kept as you edited it. ${editedAdvice}` : [],
    ),
  ];
  const lead = failure ? style.paint("red", "✗") : style.paint("green", "✓");
  const outcome = failure
    ? `${failure} Fix that, then run the command again.`
    : `${counts.join(", ") || "no skills"} (${site.folder})`;
  return [
    `${lead} ${style.paint("bold", site.host.title)}: ${oneLine(outcome)}`,
    ...notes.map((note) => `  ${style.paint("yellow", "!")} ${oneLine(note)}`),
  ].join("\n");
}

const DRY_RUN = "This was a dry run: nothing has changed.";

function nextStep(plans: Plan[]): string | undefined {
  const plan = plans.find(({ failure }) => !failure);
  const vote = plan?.clashes.find(({ skill }) => skill === "vote")?.installedAs ?? "vote";
  return plan && `Start ${plan.site.host.title} anew, and try: ${plan.site.host.sigil}${vote} last commit`;
}

export function renderInstall(plans: Plan[], dryRun: boolean, style: Style): string {
  if (plans.length === 0) {
    return "No coding tool was found, so no skills were installed. Name one, as in `godmode install claude`.";
  }
  const advice = "For godmode's version, delete it and install again.";
  return sections(
    plans.map((plan) => renderPlan(plan, advice, dryRun, style)).join("\n"),
    dryRun ? DRY_RUN : nextStep(plans),
  );
}

export function renderUninstall(plans: Plan[], dryRun: boolean, style: Style): string {
  const touched = plans.filter(({ steps, failure }) => steps.length > 0 || failure);
  if (touched.length === 0) {
    const [here, other] = plans[0]?.site.inProject ? ["this project", "--global"] : ["your folders", "--project"];
    return `godmode has no skills in ${here}. See also \`godmode uninstall ${other}\`.`;
  }
  const advice = "Delete it yourself if you no longer want it.";
  return sections(touched.map((plan) => renderPlan(plan, advice, dryRun, style)).join("\n"), dryRun && DRY_RUN);
}

export function refreshCommand({ host, inProject }: Site): string {
  return `godmode install ${host.name}${inProject ? " --project" : ""}`;
}

export function renderStale(sites: Site[], style: Style): string {
  const line = (site: Site): string =>
    `${style.paint("yellow", "!")} The skills in ${oneLine(site.folder)} are stale. Run: ${refreshCommand(site)}`;
  return sites.map(line).join("\n");
}

export function plansJson(plans: Plan[], dryRun: boolean): object {
  return {
    dry_run: dryRun,
    hosts: plans.map(({ site, steps, clashes, failure }) => ({
      host: site.host.name,
      scope: site.inProject ? "project" : "global",
      folder: site.folder,
      files: steps.map(({ skill, path, action }) => ({ skill, path, action })),
      clashes: clashes.map(({ skill, path, installedAs }) => ({ skill, path, installed_as: installedAs })),
      failure: failure ?? null,
    })),
  };
}

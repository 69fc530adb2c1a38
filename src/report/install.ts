import type { EntryKind } from "../hosts/entries.ts";
import type { Clash, Plan, Step } from "../hosts/plan.ts";
import type { Registration } from "../hosts/register.ts";
import type { SkillTarget } from "../hosts/skill-target.ts";
import { adviceAfter, registrationsJson, renderRegistrations, WHAT } from "./registrations.ts";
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
  { target, steps, clashes, failure }: Plan,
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
    ...clashes.map((clash) => clashNote(clash, target.host.sigil)),
    ...steps.flatMap(({ action, path }) =>
      action === "edited" ? `${path} is kept as you edited it. ${editedAdvice}` : [],
    ),
  ];
  const lead = failure ? style.paint("red", "✗") : style.paint("green", "✓");
  const outcome = failure
    ? `${failure} Fix that, then run the command again.`
    : `${counts.join(", ") || "no skills"} (${target.folder})`;
  return [
    `${lead} ${style.paint("bold", target.host.title)}: ${oneLine(outcome)}`,
    ...notes.map((note) => `  ${style.paint("yellow", "!")} ${oneLine(note)}`),
  ].join("\n");
}

const DRY_RUN = "This was a dry run: nothing has changed.";

function nextStep(plans: Plan[]): string | undefined {
  const plan = plans.find(({ failure }) => !failure);
  const vote = plan?.clashes.find(({ skill }) => skill === "vote")?.installedAs ?? "vote";
  return plan && `Start ${plan.target.host.title} anew, and try: ${plan.target.host.sigil}${vote} last commit`;
}

export function renderInstall(plans: Plan[], entries: Registration[], dryRun: boolean, style: Style): string {
  if (entries.length > 0) {
    return sections(renderRegistrations(entries, dryRun, style), dryRun ? DRY_RUN : adviceAfter(entries));
  }
  if (plans.length === 0) {
    return "No coding tool was found, so nothing was installed. Name one, as in `godmode install claude`.";
  }
  const advice = "For godmode's version, delete it and install again.";
  return sections(
    plans.map((plan) => renderPlan(plan, advice, dryRun, style)).join("\n"),
    dryRun ? DRY_RUN : nextStep(plans),
  );
}

export function renderUninstall(
  plans: Plan[],
  entries: Registration[],
  { dryRun, inProject, kinds }: { dryRun: boolean; inProject: boolean; kinds: EntryKind[] },
  style: Style,
): string {
  const touched = plans.filter(({ steps, failure }) => steps.length > 0 || failure);
  if (touched.length === 0 && entries.length === 0) {
    const [here, other] = inProject ? ["this project", "global"] : ["your folders", "project"];
    const what = kinds.map((kind) => WHAT[kind]).join(" or ") || "skills";
    return `godmode has no ${what} in ${here}. See also \`godmode uninstall --${[...kinds, other].join(" --")}\`.`;
  }
  const advice = "Delete it yourself if you no longer want it.";
  const skills = touched.map((plan) => renderPlan(plan, advice, dryRun, style)).join("\n");
  return sections(skills, renderRegistrations(entries, dryRun, style), dryRun && DRY_RUN);
}

export function refreshCommand({ host, inProject }: SkillTarget): string {
  return `godmode install ${host.name}${inProject ? " --project" : ""}`;
}

export function renderStale(targets: SkillTarget[], style: Style): string {
  const line = (target: SkillTarget): string =>
    `${style.paint("yellow", "!")} The skills in ${oneLine(target.folder)} are stale. Run: ${refreshCommand(target)}`;
  return targets.map(line).join("\n");
}

export function installJson(plans: Plan[], entries: Registration[], dryRun: boolean): object {
  return {
    dry_run: dryRun,
    entries: registrationsJson(entries),
    hosts: plans.map(({ target, steps, clashes, failure }) => ({
      host: target.host.name,
      scope: target.inProject ? "project" : "global",
      folder: target.folder,
      files: steps.map(({ skill, path, action }) => ({ skill, path, action })),
      clashes: clashes.map(({ skill, path, installedAs }) => ({ skill, path, installed_as: installedAs })),
      failure: failure ?? null,
    })),
  };
}

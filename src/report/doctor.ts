import { DRIVERS } from "../agents/registry.ts";
import type { AgentCheck } from "../hosts/check-agent.ts";
import type { Check, Diagnosis } from "../hosts/doctor.ts";
import { agentJson, restingUntil } from "./agents.ts";
import { refreshCommand, renderStale } from "./install.ts";
import { registrationsJson, renderInstalled } from "./registrations.ts";
import type { Style } from "./style.ts";
import { clip, counted, duration, hang, oneLine, pad, sections, table } from "./text.ts";

const LOGIN = { yes: "logged in", no: "logged out", unknown: "log-in unchecked" };
const MAX_MESSAGE = 400;
const INDENT = "    ";

const isAbsent = ({ state, advice }: AgentCheck): boolean => state === "not_installed" && advice.length === 0;

function renderCheck({ name, ok, detail, hint }: Check, style: Style): string {
  const lead = `${ok ? style.paint("green", "✓") : style.paint("red", "✗")} ${pad(name, 8)}`;
  return hang(lead, oneLine(`${detail} ${hint ?? ""}`), style);
}

function markOf({ state, advice }: AgentCheck, style: Style): string {
  if (state === "disabled") return style.paint("dim", "-");
  if (advice.some(({ level }) => level === "problem")) return style.paint("red", "✗");
  return advice.length > 0 ? style.paint("yellow", "!") : style.paint("green", "✓");
}

function factsOf({ agent, state, version, login, live, restingUntil: until }: AgentCheck): string {
  if (state === "disabled" || state === "not_installed") return state.replace("_", " ");
  const facts = [
    [agent.cli !== agent.name && agent.cli, version].filter(Boolean).join(" "),
    agent.model,
    agent.lineage ?? "lineage unknown",
    live?.ok ? `answered in ${duration(live.milliseconds)}` : !live && LOGIN[login.state],
    until && restingUntil(until),
  ];
  return oneLine(facts.filter(Boolean).join(" · "));
}

function renderAgent(found: AgentCheck, nameWidth: number, style: Style): string {
  const lead = `${markOf(found, style)} ${style.paint("bold", pad(found.agent.name, nameWidth))}  `;
  const advice = found.advice.flatMap(({ message, fix }) => [
    hang(INDENT, clip(oneLine(message), MAX_MESSAGE), style),
    // Unwrapped, so that it can be copied.
    fix && `${INDENT}${style.paint("dim", "$")} ${style.paint("cyan", oneLine(fix))}`,
  ]);
  const path = found.path && INDENT + style.paint("dim", oneLine(found.path));
  return [hang(lead, factsOf(found), style), path, ...advice].filter(Boolean).join("\n");
}

function renderAbsent(absent: AgentCheck[], style: Style): string {
  const rows = absent.map(({ agent }) => {
    const { installCommand = "", untested } = DRIVERS[agent.cli];
    return [untested ? `${agent.name} (untested)` : agent.name, installCommand];
  });
  return `${style.paint("dim", "Not installed:")}\n${table(rows, style, "  ")}`;
}

function conclusion({ checks, capacity, canReview }: Diagnosis): [headline: string, detail: string] {
  const { ready, needed, host, selfReview } = capacity;
  const leftOut = host?.lineage
    ? `${host.lineage} is left out as the author's lineage, since ${host.cli} called godmode.`
    : "";
  const author = selfReview ? "The author's lineage counts, since `self_review` is set, and results say so." : leftOut;
  if (checks.some(({ ok }) => !ok))
    return ["No review can run.", "Fix what is marked ✗, then run `godmode doctor` again."];
  if (!canReview) {
    const next = "Fix or install an agent above, or add one with `godmode agents add`. `godmode demo` needs none.";
    return ["No review can run.", `${author} ${next}`];
  }
  const count = ready.length;
  const headline = `A review has ${counted(count, "lineage")}: ${ready.join(", ")}.`;
  const short = "Fix or disable the agents marked above, add one, or lower `lineages`.";
  return [headline, `${count < needed ? `A yes needs ${needed}. ${short}` : `A yes needs ${needed}.`} ${author}`];
}

const ALLOW_SELF_REVIEW = "godmode config set self_review true";

function selfReviewOffer(lineage: string, style: Style): string {
  const offer = `With one subscription, ${lineage} can review its own work. That is a weaker check, and every result is marked. If you accept that:`;
  return `${hang("", oneLine(offer), style)}\n${INDENT}${style.paint("dim", "$")} ${style.paint("cyan", ALLOW_SELF_REVIEW)}`;
}

export function renderDiagnosis(diagnosis: Diagnosis, style: Style): string {
  const absent = diagnosis.agents.filter(isAbsent);
  const present = diagnosis.agents.filter((found) => !isAbsent(found));
  const nameWidth = Math.max(6, ...present.map(({ agent }) => agent.name.length));
  const [headline, detail] = conclusion(diagnosis);
  return sections(
    diagnosis.checks.map((check) => renderCheck(check, style)).join("\n"),
    present.map((found) => renderAgent(found, nameWidth, style)).join("\n"),
    renderInstalled(diagnosis.entries, style),
    renderStale(diagnosis.staleSkills, style),
    absent.length > 0 && renderAbsent(absent, style),
    `${hang("", style.paint("bold", oneLine(headline)), style)}\n${hang("", oneLine(detail), style)}`,
    diagnosis.capacity.sole && selfReviewOffer(diagnosis.capacity.sole, style),
  );
}

export function diagnosisJson({ checks, agents, capacity, staleSkills, entries, canReview }: Diagnosis): object {
  return {
    can_review: canReview,
    lineages: capacity.ready,
    lineages_needed: capacity.needed,
    host: capacity.host,
    self_review: capacity.selfReview,
    self_review_offer: capacity.sole && ALLOW_SELF_REVIEW,
    checks,
    stale_skills: staleSkills.map((target) => ({
      host: target.host.name,
      folder: target.folder,
      fix: refreshCommand(target),
    })),
    entries: registrationsJson(entries),
    agents: agents.map((found) => ({
      ...agentJson(found),
      path: found.path,
      version: found.version,
      login: found.login.state,
      billed_key: found.login.billedKey ?? null,
      untested: DRIVERS[found.agent.cli].untested ?? false,
      live: found.live,
      advice: found.advice,
    })),
  };
}

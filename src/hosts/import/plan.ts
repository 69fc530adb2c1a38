import { parseDocument } from "../../config/document.ts";
import { valueAt } from "../../config/keys.ts";
import { UserConfig } from "../../config/schema.ts";
import { coerce, expandHomes } from "../../config/shape.ts";
import { findProblems } from "../../config/validate.ts";
import type { AgentState } from "../../store/agent-state.ts";
import type { RatingSeed } from "../../store/races.ts";
import { GodmodeError } from "../../system/errors.ts";
import type { Change, Offer, Origin } from "./offer.ts";

export interface Step extends Origin {
  /** `present`: godmode has just this already. `kept`: it has something else, which wins. */
  status: "new" | "present" | "kept" | "skipped" | "failed";
  change?: Change;
  reason?: string;
}

/** What godmode holds before the import. */
export interface Holdings {
  config: UserConfig;
  states: Map<string, AgentState>;
  seeds: RatingSeed[];
  home: string;
  now: number;
}

type Verdict = Pick<Step, "status" | "change" | "reason">;

const nested = (path: string[], value: unknown): unknown => path.reduceRight((inner, key) => ({ [key]: inner }), value);

/** Agents' names become file names, which some systems compare without case. */
const samePlace = (a: string[], b: string[]): boolean => a.join(" ").toLowerCase() === b.join(" ").toLowerCase();

export function heldAt(settings: unknown, path: string[]): unknown {
  const parent = path.slice(0, -1);
  return Object.entries(valueAt(settings, parent) ?? {}).find(([key]) => samePlace([...parent, key], path))?.[1];
}

/** The setting as it would be read back from a config that held nothing else. */
function asConfig(path: string[], value: unknown): { settings?: unknown; fault?: string } {
  try {
    const settings = coerce(UserConfig, parseDocument(JSON.stringify(nested(path, value)), "").value);
    const [problem] = findProblems(UserConfig, settings);
    return { settings, fault: problem && `${problem.message} ${problem.fix}` };
  } catch (error) {
    if (!(error instanceof GodmodeError)) throw error;
    return { fault: `${error.message.replace(/^, line 1: /, "")} ${error.hint}` };
  }
}

function judgeSetting({ path, value }: Extract<Change, { kind: "setting" }>, held: Holdings, earlier: Step[]): Verdict {
  const { settings, fault } = asConfig(path, value);
  if (fault) return { status: "failed", change: undefined, reason: fault };
  const change: Change = { kind: "setting", path, value: valueAt(settings, path) };
  const theirs = heldAt(held.config, path);
  if (Bun.deepEquals(theirs, valueAt(expandHomes(UserConfig, settings, held.home), path))) {
    return { status: "present", change, reason: undefined };
  }
  const rival = earlier.find(
    ({ status, change }) => status === "new" && change?.kind === "setting" && samePlace(change.path, path),
  );
  if (rival) return { status: "kept", change, reason: `${path.join(".")} comes from ${rival.file}.` };
  if (theirs === undefined) return { status: "new", change };
  return { status: "kept", change, reason: `Your config has its own ${path.join(".")}, which stays.` };
}

function judgeRest({ agent, until }: Extract<Change, { kind: "rest" }>, held: Holdings, earlier: Step[]): Verdict {
  const owner = earlier.findLast((step) => step.agent === agent && !step.setting);
  if (owner?.status !== "new" && owner?.status !== "present")
    return { status: "skipped", reason: "Its agent is not imported." };
  const restUntil = held.states.get(agent)?.restUntil ?? 0;
  if (restUntil >= until) return { status: "present" };
  return restUntil > held.now
    ? { status: "kept", reason: "It has a reset time of its own, which stays." }
    : { status: "new" };
}

function judge(change: Change, held: Holdings, earlier: Step[]): Verdict {
  if (change.kind === "setting") return judgeSetting(change, held, earlier);
  if (change.kind === "rest") return judgeRest(change, held, earlier);
  return { status: held.seeds.some((seed) => Bun.deepEquals(seed, change.seed)) ? "present" : "new" };
}

/** Decides what becomes of each offer. What the user has wins, and then the earlier offer. */
export function planImport(offers: Offer[], held: Holdings): Step[] {
  const steps: Step[] = [];
  for (const offer of offers) steps.push("change" in offer ? { ...offer, ...judge(offer.change, held, steps) } : offer);
  return steps;
}

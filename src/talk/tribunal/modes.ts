import { SEVERITIES } from "../../review/finding.ts";
import adversarial from "./prompts/adversarial.md" with { type: "text" };
import postmortem from "./prompts/postmortem.md" with { type: "text" };
import redTeam from "./prompts/red-team.md" with { type: "text" };
import socratic from "./prompts/socratic.md" with { type: "text" };
import steelman from "./prompts/steelman.md" with { type: "text" };
import synthesis from "./prompts/synthesis.md" with { type: "text" };
import type { Decision } from "./record.ts";
import { assumptions, bestOption, gravestRisk, type JudgedRecord, rootCause, strongerSide } from "./rules.ts";

export interface Mode {
  summary: string;
  /** Markdown with a section for `opening`, `later` and `judge`, and one for each role or for each role's opening. */
  script: string;
  roles: string[];
  /** The two roles oppose each other, with at most this many debaters each. Otherwise they are angles on one inquiry. */
  perSide?: number;
  /** Set where the rounds are steps that cannot be added to. */
  rounds?: number;
  /** What the judge may call a point, the weightiest first. */
  marks: string[];
  /** What a side names in a few words, for the verdict to repeat. */
  position?: string;
  /** Its points are faults, which their debaters rate. */
  rated?: boolean;
  /** Finding nothing is a result. */
  mayFindNothing?: boolean;
  rule(judged: JudgedRecord): Decision;
}

const ANSWER = "The answer that you argue, as a headline of a few words, such as: Keep the cache";

const TABLE = {
  adversarial: {
    summary: "For and against; one side wins",
    script: adversarial,
    roles: ["for", "against"],
    perSide: 4,
    position: ANSWER,
    marks: ["decisive"],
    rule: strongerSide,
  },
  socratic: {
    summary: "Question the assumptions, then answer",
    script: socratic,
    roles: ["foundations", "implications", "wild-card"],
    rounds: 2,
    marks: ["risk", "open", "safe"],
    rule: assumptions,
  },
  steelman: {
    summary: "The best case for each side, and where it breaks",
    script: steelman,
    roles: ["for", "against"],
    perSide: 4,
    position: ANSWER,
    marks: ["strongest", "breaks"],
    rule: strongerSide,
  },
  "red-team": {
    summary: "Everyone attacks; the risks are rated",
    script: redTeam,
    roles: ["reliability", "security", "maintainability"],
    rounds: 2,
    marks: [...SEVERITIES, "rejected"],
    rated: true,
    mayFindNothing: true,
    rule: gravestRisk,
  },
  synthesis: {
    summary: "Two proposals, two hybrids; one is chosen",
    script: synthesis,
    roles: ["first", "second"],
    perSide: 1,
    rounds: 2,
    position: "What you propose in this round, as a headline of a few words",
    marks: ["best"],
    rule: bestOption,
  },
  postmortem: {
    summary: "Trace a failure to its root cause",
    script: postmortem,
    roles: ["execution", "environment", "dependencies"],
    rounds: 2,
    marks: ["root-cause", "factor", "event", "comment", "rejected"],
    rule: rootCause,
  },
} satisfies Record<string, Mode>;

export type ModeName = keyof typeof TABLE;
export const MODES: Record<ModeName, Mode> = TABLE;
export const MODE_NAMES = Object.keys(TABLE) as ModeName[];

/** Those of the script's sections that it has, in the order given. */
export function scriptFor({ script }: Mode, headings: string[]): string[] {
  const sections = script.split(/^## /m);
  return headings.flatMap(
    (heading) =>
      sections
        .find((section) => section.startsWith(`${heading}\n`))
        ?.slice(heading.length)
        .trim() ?? [],
  );
}

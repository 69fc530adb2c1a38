import { join } from "node:path";
import { askOne } from "../../panel/ask.ts";
import type { Answer } from "../../panel/question.ts";
import type { Run } from "../../panel/run.ts";
import type { Candidate } from "../../panel/seating.ts";
import type { KnownIssue } from "../../review/issues/issue.ts";
import { groupByLine } from "../../review/merge/same-line.ts";
import { NO_NOTES } from "../../review/notes.ts";
import type { PackContent } from "../../review/pack/build.ts";
import { statementElements } from "../../review/pack/history.ts";
import { packInstructions } from "../../review/pack/schema.ts";
import { branch, instruction, leaf } from "../../review/pack/xml.ts";
import { readersPlace } from "../../review/place.ts";
import { partsWithinLimit, type ReviewQuestion } from "../../review/question.ts";
import { fileNameFor } from "../../store/runs.ts";
import { writePrivateFile } from "../../system/files.ts";
import { LAST_WORD } from "../instructions.ts";
import examineRequest from "../prompts/examine.md" with { type: "text" };
import examineFormat from "../prompts/examine-format.md" with { type: "text" };
import rebutRequest from "../prompts/rebut.md" with { type: "text" };
import rebutFormat from "../prompts/rebut-format.md" with { type: "text" };
import { type Exchange, examinationOf } from "./exchange.ts";
import type { ReviewIssue } from "./outcome.ts";

/** Who can be asked: those who reviewed this round, then spare lineages. */
export interface ReviewPanel {
  run: Run;
  question: ReviewQuestion;
  reviewers: Pick<Answer, "agent" | "lineage">[];
  spares: Candidate[];
}

/** The blockers whose line one lineage alone has flagged, and that have not been examined. */
function loneBlockers(issues: ReviewIssue[]): ReviewIssue[] {
  return groupByLine(issues.filter(({ blocking, fingerprint }) => blocking && !fingerprint))
    .filter((group) => new Set(group.flatMap(({ holders }) => holders.map(({ seat }) => seat))).size === 1)
    .flat()
    .filter(
      ({ reproduced, cross_examination }) =>
        !reproduced && (cross_examination?.outcome ?? "unanswered") === "unanswered",
    );
}

function issueElement(issue: ReviewIssue, extra: string[] = []): string {
  const place = leaf("place", { severity: issue.severity, path: issue.file_path, line: issue.line_number });
  return branch("disputed-issue", { id: issue.id }, [place, ...statementElements(issue), ...extra]);
}

/** An issue as it is put to someone. */
interface Disputed {
  issue: ReviewIssue;
  element: string;
}

const INSTRUCTIONS = {
  examiner: packInstructions(examineRequest, examineFormat),
  raiser: packInstructions(rebutRequest, rebutFormat),
};

/** Asks about each issue with the part of the change that holds its code. Nobody is named in the question. */
async function put(
  { run, question }: ReviewPanel,
  agent: Candidate,
  role: Exchange["role"],
  disputed: Disputed[],
): Promise<Pick<Exchange, "issues" | "text">[]> {
  const { repo, view } = question.reviewed;
  const elementsOf = (issues: KnownIssue[]): string[] => [
    ...new Set(disputed.filter(({ issue }) => issues.includes(issue)).map(({ element }) => element)),
  ];
  const content: PackContent = {
    ...question.pack,
    attributes: { mode: "cross-examination" },
    instructions: INSTRUCTIONS[role],
    files: question.pack.change,
    since: [],
    notes: NO_NOTES,
    issues: [...new Set(disputed.map(({ issue }) => issue))],
    closing: (issues) => [branch("disputed", {}, elementsOf(issues)), instruction("reminder", LAST_WORD)],
  };
  const turns: Pick<Exchange, "issues" | "text">[] = [];
  for (const { xml, issues } of (partsWithinLimit(run, content, agent) ?? []).filter(
    (part) => part.issues.length > 0,
  )) {
    const answer = await askOne(
      run,
      { agent, name: agent.name },
      {
        role: role === "examiner" ? "cross-examine" : "rebut",
        label: () => `${agent.name}, as ${role}`,
        prompt: () => xml,
        place: readersPlace(repo, view.readerTree),
      },
    );
    turns.push({ issues: issues.map(({ id }) => id), text: answer.texts[0] ?? null });
  }
  const said = turns.flatMap(({ text }) => text ?? []).join("\n\n");
  if (said) writePrivateFile(join(run.dir, `${fileNameFor(agent.name)}-as-${role}.md`), said);
  return turns.length > 0 ? turns : [{ issues: content.issues.map(({ id }) => id), text: null }];
}

/** One exchange about all lone blockers: each goes to another lineage, and a proven refutation back to its raiser. */
export async function crossExamine(
  panel: ReviewPanel,
  issues: ReviewIssue[],
): Promise<{ exchanges: Exchange[]; notes: string[] }> {
  const others = [
    ...panel.reviewers.map(({ agent, lineage }) => ({ agent, lineage })),
    ...panel.spares.map((agent) => ({ agent, lineage: agent.lineage })),
  ];
  const byExaminer = Map.groupBy(
    loneBlockers(issues),
    ({ holders }) => others.find(({ lineage }) => lineage && lineage !== holders[0]?.seat)?.agent,
  );
  const notes = byExaminer.has(undefined) ? ["No other lineage was at hand to cross-examine."] : [];
  const rulings = await Promise.all(
    [...byExaminer]
      .flatMap(([agent, lone]) => (agent ? [{ agent, lone }] : []))
      .map(async ({ agent, lone }): Promise<Exchange[]> => {
        const disputed = lone.map((issue) => ({ issue, element: issueElement(issue) }));
        const turns = await put(panel, agent, "examiner", disputed);
        return turns.map((turn) => ({ role: "examiner", agent: agent.name, holders: [], ...turn }));
      }),
  ).then((turns) => turns.flat());

  const disputes: (Disputed & { agent: Candidate; holder: string })[] = [];
  for (const issue of loneBlockers(issues)) {
    const examination = await examinationOf(issue, rulings, panel.question.sources);
    if (examination?.outcome !== "contested") continue;
    const refutation = examination.arguments.map(({ claim, evidence }) =>
      branch("refutation", { path: evidence.file_path, line: evidence.line_number }, [
        leaf("said", {}, claim),
        leaf("about", {}, evidence.quoted_line ?? ""),
      ]),
    );
    for (const { agent: holder, seat } of issue.holders) {
      // Never the examiner, even as a stand-in: another model's word alone clears nothing.
      const entitled = panel.reviewers.filter(({ agent }) => agent.name !== examination.examiner);
      const raiser =
        entitled.find(({ agent }) => agent.name === holder) ?? entitled.find(({ lineage }) => lineage === seat);
      if (raiser) disputes.push({ agent: raiser.agent, holder, issue, element: issueElement(issue, refutation) });
    }
  }
  const responses = await Promise.all(
    [...Map.groupBy(disputes, ({ agent }) => agent)].map(async ([agent, own]): Promise<Exchange[]> => {
      const holders = own.map(({ holder }) => holder);
      const turns = await put(panel, agent, "raiser", own);
      return turns.map((turn) => ({ role: "raiser", agent: agent.name, holders, ...turn }));
    }),
  );
  return { exchanges: [...rulings, ...responses.flat()], notes };
}

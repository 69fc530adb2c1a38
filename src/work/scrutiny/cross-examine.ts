import { join } from "node:path";
import { askOne } from "../../panel/ask.ts";
import type { Answer } from "../../panel/question.ts";
import type { Run } from "../../panel/run.ts";
import type { Candidate } from "../../panel/seating.ts";
import { packFor, type ReviewQuestion } from "../../review/ask.ts";
import { statementElements } from "../../review/pack/history.ts";
import { branch, leaf } from "../../review/pack/xml.ts";
import { readersPlace } from "../../review/place.ts";
import { fileNameFor } from "../../store/runs.ts";
import { writePrivateFile } from "../../system/files.ts";
import examineRequest from "../prompts/examine.md" with { type: "text" };
import rebutRequest from "../prompts/rebut.md" with { type: "text" };
import { type Exchange, examinationOf } from "./exchange.ts";
import type { ReviewIssue } from "./outcome.ts";

/** Who can be asked: those who reviewed this round, then spare lineages. */
export interface ReviewPanel {
  run: Run;
  question: ReviewQuestion;
  reviewers: Answer[];
  spares: Candidate[];
}

/** A blocker that rests on the word of one lineage alone, and has not been examined. */
function isLone({ blocking, holders, fingerprint, reproduced, cross_examination }: ReviewIssue): boolean {
  const unexamined = !cross_examination || cross_examination.outcome === "unanswered";
  return blocking && !fingerprint && !reproduced && unexamined && new Set(holders.map(({ seat }) => seat)).size === 1;
}

function issueElement(issue: ReviewIssue, extra: string[] = []): string {
  const place = leaf("place", { severity: issue.severity, path: issue.file_path, line: issue.line_number });
  return branch("disputed-issue", { id: issue.id }, [place, ...statementElements(issue), ...extra]);
}

/** Nobody is named in the question, and it is asked with the whole pack again. */
async function put(
  { run, question }: ReviewPanel,
  agent: Candidate,
  role: Exchange["role"],
  elements: string[],
): Promise<string | null> {
  const { repo, view } = question.reviewed;
  const request = branch("cross-examination", {}, [
    branch("disputed", {}, elements),
    leaf("ask", {}, role === "examiner" ? examineRequest : rebutRequest),
  ]);
  const answer = await askOne(
    run,
    { agent, name: agent.name },
    {
      role: role === "examiner" ? "cross-examine" : "rebut",
      label: () => `${agent.name}, as ${role}`,
      prompt: () => `${packFor(question.pack, agent).xml}${request}\n`,
      place: readersPlace(repo, view.readerTree),
    },
  );
  const text = answer.texts[0] ?? null;
  if (text) writePrivateFile(join(run.dir, `${fileNameFor(agent.name)}-as-${role}.md`), text);
  return text;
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
    issues.filter(isLone),
    ({ holders }) => others.find(({ lineage }) => lineage && lineage !== holders[0]?.seat)?.agent,
  );
  const notes = byExaminer.has(undefined) ? ["No other lineage was at hand to cross-examine."] : [];
  const rulings = await Promise.all(
    [...byExaminer]
      .flatMap(([agent, lone]) => (agent ? [{ agent, lone }] : []))
      .map(async ({ agent, lone }): Promise<Exchange> => {
        const text = await put(
          panel,
          agent,
          "examiner",
          lone.map((issue) => issueElement(issue)),
        );
        return { role: "examiner", agent: agent.name, issues: lone.map(({ id }) => id), holders: [], text };
      }),
  );

  const disputes: { agent: Candidate; holder: string; id: string; element: string }[] = [];
  for (const issue of issues.filter(isLone)) {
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
      if (raiser)
        disputes.push({ agent: raiser.agent, holder, id: issue.id, element: issueElement(issue, refutation) });
    }
  }
  const responses = await Promise.all(
    [...Map.groupBy(disputes, ({ agent }) => agent)].map(async ([agent, own]): Promise<Exchange> => {
      const text = await put(panel, agent, "raiser", [...new Set(own.map(({ element }) => element))]);
      return {
        role: "raiser",
        agent: agent.name,
        issues: own.map(({ id }) => id),
        holders: own.map(({ holder }) => holder),
        text,
      };
    }),
  );
  return { exchanges: [...rulings, ...responses], notes };
}

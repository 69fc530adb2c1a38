import { join } from "node:path";
import { askOne } from "../panel/ask.ts";
import type { Panel } from "../panel/panel.ts";
import { remedies } from "../panel/remedies.ts";
import type { Session } from "../panel/session.ts";
import type { Target } from "../repo/change.ts";
import { masked } from "../review/documents.ts";
import { type Finding, isBlocker, type Verdict } from "../review/finding.ts";
import { type Hearing, hearingQuestion, packFor } from "../review/hearing.ts";
import { credentialIssue } from "../review/issues/credentials.ts";
import { type Issue, stands } from "../review/issues/issue.ts";
import { settle } from "../review/issues/settle.ts";
import { NO_NOTES } from "../review/notes.ts";
import { buildPack, wholeCopies } from "../review/pack/build.ts";
import { VERDICT_SCHEMA } from "../review/pack/schema.ts";
import { leaf } from "../review/pack/xml.ts";
import groundRules from "../review/prompts/ground-rules.md" with { type: "text" };
import { type Reading, readAnswer } from "../review/reading.ts";
import { liveSources } from "../review/sources.ts";
import { loadSubject, requireSomething, sizeOf, type Unreviewed } from "../review/subject.ts";
import { writePrivateFile } from "../system/files.ts";
import { memoized } from "../system/memoized.ts";
import { soleAgent } from "./ask.ts";
import request from "./prompts/opinion.md" with { type: "text" };
import { type Speech, speechOf } from "./venue.ts";

export interface Opinion extends Omit<Speech, "text"> {
  decision: "agree" | "disagree" | "incomplete";
  run: string;
  dir: string;
  reviewed: string;
  size: ReturnType<typeof sizeOf>;
  tree: string;
  focus: string | null;
  verdict: Verdict | null;
  verdict_reason: string;
  findings: Finding[];
  issues: (Issue & { blocking: boolean })[];
  /** The reply, when it could not be read as a review. */
  unparsed: string | null;
  unreviewed: Unreviewed[];
  notes: string[];
  next_steps: string[];
}

function decisionOf(reading: Reading | null, blocked: boolean, truncated: boolean): Opinion["decision"] {
  if (blocked || reading?.verdict === "disagree") return "disagree";
  return !reading?.verdict || truncated || reading.findings.some(isBlocker) ? "incomplete" : "agree";
}

/** One reviewer's opinion, with its quotes checked. It leaves no round and no issue behind, so no gate can see it. */
export async function opinion(session: Session, typedAgent: string, target: Target, focus: string): Promise<Opinion> {
  const subject = await loadSubject(session, target);
  requireSomething(subject);
  const { repo, change, view, config, guides, unreviewed } = subject;
  const agent = await soleAgent(session, config, typedAgent);
  const opening = [
    leaf("ask", {}, `${request}\n${groundRules}`),
    leaf("response-schema", {}, VERDICT_SCHEMA),
    focus && leaf("focus", {}, await masked(focus)),
    session.context && leaf("author-notes", {}, await masked(session.context)),
  ];
  const content = {
    attributes: { mode: "opinion" },
    opening,
    guides,
    unreviewed,
    files: view.files,
    copies: wholeCopies(view.files),
  };
  const packWithin = memoized((limit: number) =>
    buildPack({ ...content, essentials: [], since: [], closing: [], notes: NO_NOTES }, limit),
  );

  const run = await session.beginRun({ repo: repo.id, title: `${agent.name}: ${change.label}` });
  const panel: Panel = { session: { ...session, agents: typedAgent }, run, config, spares: [] };
  const sources = liveSources(view, []);
  const hearing: Hearing = {
    subject,
    sources,
    packWithin,
    open: [],
    role: "review",
    conclusion: "verdict",
    inputs: run.id,
    fresh: true,
  };
  const pack = packFor(hearing, agent);
  writePrivateFile(join(run.dir, "pack.xml"), pack.xml);
  const answer = await askOne(panel, { agent, name: agent.name }, hearingQuestion(panel, hearing));

  const reading = answer.failure ? null : await readAnswer(answer.texts, sources);
  const findings = reading?.findings ?? [];
  const raised = findings.map((finding, index) => ({ finding, index, holds: isBlocker(finding) && finding.verified }));
  const testimony = { agent: agent.name, seat: agent.name, speaksFor: [], answers: {}, seconds: false, raised };
  const issues = settle({ key: run.id, known: [], dismissals: [] }, [testimony], view.credentials.map(credentialIssue));
  const { text, ...speech } = speechOf(agent.name, answer);
  return {
    decision: decisionOf(reading, issues.some(stands), pack.truncated),
    run: run.id,
    dir: run.dir,
    reviewed: change.label,
    size: sizeOf(view.files),
    tree: change.tree,
    focus: focus || null,
    ...speech,
    verdict: reading?.verdict ?? null,
    verdict_reason: reading?.reasoning ?? "",
    findings,
    unreviewed: pack.unreviewed,
    notes: subject.notes,
    issues: issues.map((issue) => ({ ...issue, blocking: stands(issue) })),
    unparsed: reading?.verdict || findings.length > 0 ? null : text,
    next_steps: answer.failure ? remedies(agent, answer.failure) : [],
  };
}

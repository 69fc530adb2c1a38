import type { Database } from "bun:sqlite";
import { basename } from "node:path";
import { type ChangeUnderReview, loadChange, requireSomething } from "../review/change.ts";
import type { Document } from "../review/documents.ts";
import { type Carried, carriedIssues, type Ledger, workLedger } from "../review/issues/ledger.ts";
import { NO_NOTES, relatedNotes } from "../review/notes.ts";
import { buildParts, PACK_LIMIT, type PackContent, packContent } from "../review/pack/build.ts";
import { historyElements, openIssues } from "../review/pack/history.ts";
import { branch, instruction, leaf } from "../review/pack/xml.ts";
import { changesSince, newSince, type ReviewedState, type Since } from "../review/since.ts";
import { findOpenTask, lastRound, roundsOf, type Task } from "../store/tasks.ts";
import { digest } from "../system/digest.ts";
import { GodmodeError } from "../system/errors.ts";
import type { Machine } from "../system/machine.ts";
import { memoized } from "../system/memoized.ts";
import { isRead } from "../workspace/coverage.ts";
import { masked } from "../workspace/credentials.ts";
import type { ShownFile } from "../workspace/view.ts";
import { type AuthorInputs, readAuthorInputs } from "./author-inputs.ts";
import { instructions, LAST_WORD } from "./instructions.ts";
import type { Mode, ReviewRecord } from "./record.ts";
import type { ReviewRequest } from "./request.ts";
import {
  asksNoMore,
  type PastRound,
  type Position,
  positionAfter,
  type RoundDetails,
  taskInProgress,
} from "./rounds.ts";
import type { Exchange } from "./scrutiny/exchange.ts";

/** All that a round needs before anyone is asked. Making one changes no task and calls no one. */
export interface PreparedRound {
  reviewed: ChangeUnderReview;
  mode: Mode;
  stage: ReviewRecord["stage"];
  taskId: string;
  description: string;
  plan: Document | null;
  failingTest: string | null;
  /** The author's answers to the last round. */
  answers: string;
  /** Sent beside the change, and open to quoting. */
  documents: Document[];
  inputs: string;
  position: Position;
  /** Null before its first round. */
  task: Task | null;
  /** The task's rounds of this stage, the oldest first. */
  rounds: PastRound[];
  lastRound: PastRound | undefined;
  /** As in `RoundDetails`. */
  given: string[];
  sinceRound(state: ReviewedState): Promise<Since>;
  /** The cross-examinations of the round that this one replays. */
  exchanges: Exchange[];
  /** What the user should know about what is, and is not, being reviewed. */
  notes: string[];
  ledger: Ledger;
  carried: Carried;
  keywords: string[];
  pack: PackContent;
}

/** A bug's diagnosis is reviewed while the change holds nothing but it and the failing test. */
function stageOf(mode: Mode, { view }: ChangeUnderReview, { plan, failingTest }: AuthorInputs): ReviewRecord["stage"] {
  const preparations = [plan?.path, failingTest?.path].filter(Boolean);
  const unfixed = preparations.length > 0 && view.files.every(({ path }) => preparations.includes(path));
  return mode === "plan" || (mode === "major-bug" && unfixed) ? "plan" : "code";
}

function stageNotes(mode: Mode, stage: ReviewRecord["stage"], lastPlanRound: PastRound | undefined): string[] {
  if (stage === "plan") {
    const why = "No fix was reviewed, as only the diagnosis and the failing test have changed.";
    return mode === "major-bug" ? [`${why} If the fix is in that test's file, leave out --failing-test.`] : [];
  }
  if (!lastPlanRound || lastPlanRound.outcome === "agree") return [];
  return [
    `The plan was not agreed in its round ${lastPlanRound.number}. A review of the code does not settle its issues.`,
  ];
}

function essentialElements({ plan, failingTest, failingOutput }: AuthorInputs, agreed: Document | null): string[] {
  const revised = plan && agreed && !plan.text.startsWith(agreed.text.trimEnd());
  const plans = [
    plan && leaf("doc", { path: plan.path, agreed: agreed ? !revised : undefined }, plan.text),
    agreed && (revised || !plan) && leaf("doc", { path: agreed.path, agreed: true }, agreed.text),
  ];
  return [
    branch(
      "planning-docs",
      {},
      plans.map((element) => element || false),
    ),
    branch("failing-test", { path: failingTest?.path }, [
      failingTest !== null && leaf("test-code", {}, failingTest.text),
      failingOutput && leaf("test-output", {}, failingOutput),
    ]),
  ];
}

/** For a reviewer who reads it all, to tell the last step. Null in a first round, and where that cannot be told. */
async function sinceLastRound(
  { reviewed, stage, sinceRound, position }: Pick<PreparedRound, "reviewed" | "stage" | "sinceRound" | "position">,
  paths: Set<string>,
): Promise<ShownFile[] | null> {
  const { previous } = position;
  if (!previous) return null;
  const { state } = previous.details;
  if (stage === "plan" || !state)
    return changesSince(reviewed, previous.tree, paths.union(new Set(previous.details.paths)));
  const since = await sinceRound(state);
  return "files" in since ? since.files : null;
}

/** What a pass was given beside the change. A document that is part of the change is read as that changes. */
function digestsOf({ view }: ChangeUnderReview, words: string[], documents: Document[]): string[] {
  const texts = documents.map(({ path, text }) => (view.files.some((file) => file.path === path) ? path : text));
  return [...words, ...texts].filter(Boolean).map((text) => digest(text));
}

export async function prepareRound(
  machine: Machine,
  db: Database,
  request: ReviewRequest,
  fresh: boolean,
): Promise<PreparedRound> {
  const { mode } = request;
  const reviewed = await loadChange({ ...machine, db }, request.target, request.taskId);
  const { repo, view, config, rules } = reviewed;
  const taskId = reviewed.task.name;
  const given = await readAuthorInputs(repo, request, taskId, config.exclude);
  const stage = stageOf(mode, reviewed, given);
  if (stage === "code") requireSomething(reviewed);

  const intent = await masked(request.task);
  const task = stage === "code" ? await taskInProgress(db, reviewed, intent) : findOpenTask(db, repo.id, taskId);
  const past = (of: string): PastRound[] => (task ? roundsOf<RoundDetails>(db, task.id, of) : []);
  const agreedPlan = stage === "code" ? past("plan").findLast(({ outcome }) => outcome === "agree") : undefined;
  const agreed = agreedPlan?.details.plan ?? null;
  const plan = given.plan ?? agreed;
  const description = intent || (task?.description ?? "");
  const documents = [plan, given.failingTest, ...given.extras].filter((document) => document !== null);

  const asked = instructions(mode, stage);
  const opening = [
    leaf("task", {}, description || "None was given. Work out the intent from the material."),
    given.context && leaf("author-notes", {}, given.context),
  ];
  const essentials = essentialElements(given, agreed);
  const { answers, extras } = given;
  const inputs = digest([repo.id, taskId, view.digest, asked, opening, essentials, rules, answers, extras]);

  const rounds = past(stage);
  const last = rounds.at(-1);
  const digests = digestsOf(reviewed, [mode === "major-bug" ? mode : "", description, given.context], documents);
  const sinceRound = memoized((state: ReviewedState) => newSince(reviewed, state));
  const agreedState = stage === "code" && last?.outcome === "agree" && asksNoMore(digests, last) && last.details.state;
  const sinceAgreed = agreedState && !fresh ? await sinceRound(agreedState) : null;
  const isRebased = sinceAgreed !== null && "files" in sinceAgreed && sinceAgreed.files.length === 0;
  const position = positionAfter(rounds, !fresh && (last?.inputs === inputs || isRebased), request.round);
  const files = stage === "code" ? view.files : [];
  const ledger = workLedger(db, repo, stage, reviewed.task, files, stage === "plan" ? documents : []);
  const carried = carriedIssues(ledger, config.dismissals);
  const names = files.filter(isRead).map(({ path }) => basename(path));
  const paths = new Set([...files, ...documents].map(({ path }) => path));
  const since = await sinceLastRound({ reviewed, stage, sinceRound, position }, paths);
  const content = packContent(reviewed, {
    attributes: { mode, "task-id": taskId },
    instructions: asked,
    opening,
    essentials,
    files,
    change: files,
    extras,
    messages: description || stage === "plan" ? "" : reviewed.messages,
    since: since ?? [],
    notes:
      position.number === 1 ? await relatedNotes(repo, config, [description, taskId, ...names].join(" ")) : NO_NOTES,
    issues: openIssues(carried),
    closing: (issues) => [
      since?.length === 0 ? leaf("changes-since-last-round", { none: true }) : "",
      leaf("round", { number: position.number }),
      ...historyElements(issues, carried.dismissals, paths),
      answers && leaf("prior-rounds", { from: "the author, whose word is not evidence" }, answers),
      instruction("reminder", LAST_WORD),
    ],
  });

  if (!buildParts(content)) {
    const message = `The project's rules, the task, the plan and your answers leave no room for code; a pack's limit is ${PACK_LIMIT} bytes.`;
    throw new GodmodeError(
      "pack.too_large",
      message,
      'Shorten them, or list the path of a long rules file under "exclude" in config.',
    );
  }
  const { keywords } = content.notes;
  // Stored replies outlive their task, so what was said about them must too.
  const latest = lastRound<RoundDetails>(db, repo.id, stage, taskId);
  const isReplay = !fresh && latest?.inputs === inputs && latest.number === position.number;
  return {
    reviewed,
    mode,
    stage,
    taskId,
    description,
    answers,
    plan,
    failingTest: given.failingTest?.path ?? null,
    documents,
    inputs,
    position,
    task,
    rounds,
    lastRound: last,
    given: digests,
    sinceRound,
    exchanges: isReplay ? latest.details.exchanges : [],
    notes: [...stageNotes(mode, stage, past("plan").at(-1)), ...reviewed.notes, ...given.notes],
    ledger,
    carried,
    keywords,
    pack: content,
  };
}

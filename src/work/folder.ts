import { join } from "node:path";
import * as v from "valibot";
import { type CheckedReply, joinParts, provenBlockers, readAnswer } from "../review/checked-reply.ts";
import type { Sources } from "../review/finding.ts";
import { buildParts, type Pack, packXml } from "../review/pack/build.ts";
import type { ReviewedState } from "../review/since.ts";
import { restoreSources, SavedSources, SOURCES_FILE } from "../review/sources.ts";
import { unreviewedIn } from "../review/unreviewed.ts";
import { fileNameFor, runFolder } from "../store/runs.ts";
import { Exit, GodmodeError, messageOf } from "../system/errors.ts";
import { writeJsonFile, writePrivateFile } from "../system/files.ts";
import type { Paths } from "../system/paths.ts";
import { sum } from "../system/sum.ts";
import { converge, type ReviewResult } from "./converge.ts";
import type { PreparedRound } from "./prepare.ts";
import { type Reviewer, ReviewRecord } from "./record.ts";
import type { PastRound } from "./rounds.ts";

export const RECORD_FILE = "review.json";
export const CONVERGE_FILE = "converge.json";

export interface PackMeta {
  pack: string;
  bytes: number;
  /** For an agent with no limit of its own. `pack` holds them one after another. */
  parts: number;
  truncated: boolean;
  reviewed: string;
  tree: string;
  round: number;
  context: {
    arch_docs: string[];
    planning_docs: string[];
    memory_files: string[];
    journals: string[];
    code_files: string[];
    diff_files: string[];
    diff_bytes: number;
    keywords_used: string[];
  };
  left_out_for_size: Record<string, number>;
  unreviewed: ReviewRecord["unreviewed"];
}

export function writePack(dir: string, prepared: PreparedRound): PackMeta {
  const parts = buildParts(prepared.pack) ?? [];
  const inAny = (names: (part: Pack) => string[]): string[] => [...new Set(parts.flatMap(names))];
  const leftOut = (kind: "memory" | "journals"): number =>
    prepared.pack.notes[kind].length - inAny(({ shown }) => shown[kind]).length;
  const { label, tree } = prepared.reviewed.change;
  const meta: PackMeta = {
    pack: join(dir, "pack.xml"),
    bytes: sum(parts.map(({ bytes }) => bytes)),
    parts: parts.length,
    truncated: false,
    reviewed: label,
    tree,
    round: prepared.position.number,
    context: {
      arch_docs: inAny(({ shown }) => shown.rules),
      planning_docs: prepared.plan ? [prepared.plan.path] : [],
      memory_files: inAny(({ shown }) => shown.memory),
      journals: inAny(({ shown }) => shown.journals),
      code_files: inAny(({ shown }) => shown.files),
      diff_files: inAny(({ paths }) => paths),
      diff_bytes: sum(parts.map(({ diffBytes }) => diffBytes)),
      keywords_used: prepared.keywords,
    },
    left_out_for_size: {
      journals: leftOut("journals"),
      memory: leftOut("memory"),
      docs: 0,
      files: 0,
      since: 0,
      diff: 0,
    },
    unreviewed: prepared.stage === "code" ? unreviewedIn(prepared.reviewed, prepared.carried.dismissals) : [],
  };
  writePrivateFile(meta.pack, packXml(parts));
  writeJsonFile(join(dir, "pack-meta.json"), meta);
  return meta;
}

/** The findings file of a reviewer that failed says why, and what to do. */
export function writeFailures(dir: string, { reviewers }: ReviewRecord): void {
  for (const { agent, failure, next_steps } of reviewers) {
    if (!failure) continue;
    const options = [...next_steps, "Run the review again: only what is missing is asked."];
    const notice = [
      `No review from ${agent} (${failure.kind}): ${failure.message}\n`,
      ...options.map((option, index) => `${index + 1}. ${option}`),
    ];
    writePrivateFile(join(dir, `${fileNameFor(agent)}-findings.md`), `${notice.join("\n")}\n`);
  }
}

export function writeRound(dir: string, record: ReviewRecord, sources: SavedSources): void {
  writePrivateFile(join(dir, SOURCES_FILE), JSON.stringify(sources));
  writeJsonFile(join(dir, RECORD_FILE), record);
}

async function readPart<Schema extends v.GenericSchema>(
  dir: string,
  name: string,
  schema: Schema,
): Promise<v.InferOutput<Schema>> {
  try {
    return v.parse(schema, await Bun.file(join(dir, name)).json());
  } catch (error) {
    const message = `${dir} does not hold a finished review: ${name}: ${messageOf(error)}`;
    throw new GodmodeError("run.not_a_review", message, "Name a run of work review from: godmode runs list");
  }
}

export function readRecord(dir: string): Promise<ReviewRecord> {
  return readPart(dir, RECORD_FILE, ReviewRecord);
}

export async function readReplyFiles(
  dir: string,
  { files, parts = [{ files, check: null }], unfinished }: Reviewer,
  sources: Sources,
): Promise<CheckedReply | null> {
  const textOf = async (name: string): Promise<string> => {
    const file = Bun.file(join(dir, name));
    if (await file.exists()) return file.text();
    const message = `${name} is missing from ${dir}, and it may have held a blocker.`;
    throw new GodmodeError("run.reply_missing", message, "Run the review again.", Exit.noVerdict);
  };
  const read = parts.map(async (part) =>
    part.files.length > 0 ? readAnswer(await Promise.all(part.files.map(textOf)), sources, part.check) : null,
  );
  return joinParts(await Promise.all(read), await provenBlockers(await Promise.all(unfinished.map(textOf)), sources));
}

/** Decides from the folder alone. Only the replies that the record names count, so a stale file adds no vote. */
export async function convergeFolder(dir: string, record: ReviewRecord): Promise<ReviewResult> {
  const sources = restoreSources(await readPart(dir, SOURCES_FILE, SavedSources));
  const replies = record.reviewers.map((reviewer) => readReplyFiles(dir, reviewer, sources));
  return converge(record, await Promise.all(replies), sources, dir);
}

/** Null where a run's folder has lost a file, for a caller that can do without that run. */
export function unlessDamaged<T>(reading: Promise<T>): Promise<T | null> {
  return reading.catch((error: unknown) => {
    if (error instanceof GodmodeError && error.code.startsWith("run.")) return null;
    throw error;
  });
}

export interface StoredRound {
  round: PastRound;
  dir: string;
  record: ReviewRecord;
  state: ReviewedState;
}

/** Null once its folder has been cleaned away. */
export async function readRound(paths: Paths, round: PastRound): Promise<StoredRound | null> {
  const dir = runFolder(paths, round.run);
  const record = await unlessDamaged(readRecord(dir));
  if (!record) return null;
  const { base_tree, tree, unreviewed } = record;
  const withheld = unreviewed.filter(({ reason }) => reason !== "not_in_snapshot").map(({ path }) => path);
  const inFormat1 = { baseTree: base_tree, tree, policy: base_tree, withheld, condensed: [] };
  return { round, dir, record, state: round.details.state ?? inFormat1 };
}

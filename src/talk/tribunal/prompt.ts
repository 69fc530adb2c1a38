import type { Run } from "../../panel/run.ts";
import type { Member } from "../../panel/seating.ts";
import { earlierReply } from "../../review/checked-reply.ts";
import { branch, instruction, leaf } from "../../review/pack/xml.ts";
import { decodeContent } from "../../review/reply/tokens.ts";
import { changeElement } from "../change.ts";
import type { ProjectView } from "../conversation.ts";
import { anonymous, relabelled } from "./anonymity.ts";
import { withInvented } from "./citations.ts";
import type { Mode } from "./modes.ts";
import { type Argument, type Citation, isInvented, type Point } from "./record.ts";

/** What every turn of one tribunal shares. */
export interface Debate {
  run: Run;
  project: ProjectView;
  mode: Mode;
  /** Masked. */
  question: string;
}

export function topicOf({ question, project }: Debate): string {
  return `${question}\n${project.notes}`;
}

export function debatePrompt(
  { run, question, project }: Debate,
  member: Member,
  ask: string[],
  record: string[],
): string {
  const notes = project.notes && leaf("notes", {}, project.notes);
  return branch("tribunal", {}, [
    leaf("question", {}, question),
    notes,
    changeElement(run, project.change, member),
    ...record,
    instruction("ask", ask.join("\n\n")),
  ]);
}

export function askAgain(prompt: string, reply: string, problem: string): string {
  const ask = instruction("ask", `${problem} Send your whole answer again.`);
  return `${prompt}\n${branch("repair", {}, [earlierReply(reply), ask])}`;
}

export interface Audience {
  /** The developer's own words. */
  topic: string;
  /** A judge reads no invented point, and learns a debater's side from its case. */
  isJudge: boolean;
  swapped?: boolean;
}

/** An argument as other agents read it: without its author, its own severities, or any evidence that was not found. */
export function argumentElement(argument: Argument, { topic, isJudge, swapped }: Audience): string {
  const labelled = (text: string): string => (swapped ? relabelled(text) : text);
  const told = (text: string, citations: Citation[]): string =>
    labelled(
      anonymous(
        withInvented(text, citations, () => "[invented citation]"),
        argument,
        topic,
      ),
    );

  function pointElement({ id, basis, claim, suggestion, citations, evidence }: Point): string {
    const attributes = { id: labelled(id), basis };
    if (isJudge && basis === "invented") return leaf("point", attributes);
    const place = { file: evidence.file_path, line: evidence.line_number, removed: evidence.removed };
    return branch("point", attributes, [
      leaf("says", {}, told(claim, citations)),
      basis === "verified" && leaf("code", place, evidence.quoted_line ?? ""),
      basis === "not checkable" &&
        evidence.file_path !== null &&
        leaf("cites", { file: told(evidence.file_path, []) }, evidence.quoted_line ?? ""),
      suggestion && leaf("suggests", {}, told(suggestion, citations)),
    ]);
  }

  const { label, side, round, position, findings, statement, citations } = argument;
  // A summary would bring struck-out points back in.
  const isTainted = findings.some(({ basis }) => basis === "invented") || citations.some(isInvented);
  return branch("argument", { by: labelled(`Debater ${label}`), role: isJudge ? null : side, round }, [
    position && leaf("position", {}, told(position, citations)),
    ...findings.map(pointElement),
    !(isJudge && isTainted) && statement && leaf("summary", {}, told(statement, citations)),
  ]);
}

/** The content of each element of that name in a reply. */
export function elementsIn(reply: string, name: "step" | "position"): string[] {
  const elements = reply.matchAll(new RegExp(`<${name}>(.{1,2000}?)</${name}>`, "gis"));
  return Array.from(elements, ([, content = ""]) => decodeContent(content).trim());
}

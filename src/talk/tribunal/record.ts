import { branch, leaf } from "../../review/pack/xml.ts";
import { anonymous, relabelled } from "./anonymity.ts";
import { withInvented } from "./citations.ts";
import type { Argument, Citation, Point } from "./debate.ts";

export interface Audience {
  /** The developer's own words. */
  topic: string;
  /** A judge reads no invented point, and is not told who was given which side. */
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
      suggestion && leaf("suggests", {}, told(suggestion, citations)),
    ]);
  }

  const { label, side, round, findings, statement, citations } = argument;
  // A summary would bring struck-out points back in.
  const isTainted = findings.some(({ basis }) => basis === "invented") || citations.some(({ verified }) => !verified);
  return branch("argument", { by: labelled(`Debater ${label}`), role: isJudge ? null : side, round }, [
    ...findings.map(pointElement),
    !(isJudge && isTainted) && statement && leaf("position", {}, told(statement, citations)),
  ]);
}

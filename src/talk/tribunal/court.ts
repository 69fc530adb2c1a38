import type { Run } from "../../panel/run.ts";
import { branch, leaf } from "../../review/pack/xml.ts";
import { earlierReply } from "../../review/reading.ts";
import type { Venue } from "../venue.ts";
import type { Mode } from "./modes.ts";

/** What every turn of one tribunal shares. */
export interface Court {
  run: Run;
  venue: Venue;
  mode: Mode;
  /** Masked. */
  question: string;
}

export function topicOf({ question, venue }: Court): string {
  return `${question}\n${venue.notes}`;
}

export function courtPrompt({ question, venue }: Court, ask: string[], record: string[]): string {
  const notes = venue.notes && leaf("notes", {}, venue.notes);
  return branch("tribunal", {}, [leaf("question", {}, question), notes, ...record, leaf("ask", {}, ask.join("\n\n"))]);
}

export function askAgain(prompt: string, reply: string, problem: string): string {
  const ask = leaf("ask", {}, `${problem} Send your whole answer again.`);
  return `${prompt}\n${branch("repair", {}, [earlierReply(reply), ask])}`;
}

import { basename } from "node:path";
import { lineageOfModel, normalizeLineage } from "../../agents/lineage.ts";
import type { Argument } from "./record.ts";

const WORD = /\/?[\p{L}\d](?:[\p{L}\w./:#-]{0,300}[\p{L}\d])?/gu;
const PATH = /\/|\.[a-z]{1,5}(?::|$)/;
const INTRODUCTION = /\b(?:as|I am|I['’]m|this is|(?:made|trained|built|created|developed) by)(?: an?)? $/i;
/** A shorter name is as likely to be a word or a label. */
const DISTINCT_NAME = 3;
const HIDDEN = "[name]";

/**
 * Hides a speaker's names and any word for its lineage. A word that the developer used is the subject of the debate,
 * and goes only where the speaker introduces itself with it.
 */
export function anonymous(
  text: string,
  { agent, lineage }: Pick<Argument, "agent" | "lineage">,
  topic: string,
): string {
  const name = agent.toLowerCase().replace(/#\d+$/, "");
  const names = [name, ...name.split(":")].filter(({ length }) => length >= DISTINCT_NAME);
  const reviewed = new Set(topic.toLowerCase().match(WORD));
  return text.replace(WORD, (written, at: number) => {
    const word = written.toLowerCase().replace(/#\d+$/, "");
    // An agent's own folder may be named after it.
    if (word.startsWith("/"))
      return names.some((own) => word.includes(own))
        ? anonymous(basename(written), { agent, lineage }, topic)
        : written;
    if (PATH.test(word) && !names.includes(word)) return written;
    const isOwn = names.includes(word) || normalizeLineage(word) === lineage;
    const introduces = INTRODUCTION.test(text.slice(Math.max(0, at - 20), at));
    return (introduces ? isOwn || lineageOfModel(word) : isOwn && !reviewed.has(word)) ? HIDDEN : written;
  });
}

/** Exchanges A with B, C with D and so on, in labels and point ids. Doing it twice restores the text. */
export function relabelled(text: string): string {
  return text.replace(/(?<=\b[Dd]ebater )[A-H]\b|\b[A-H](?=\d+\.\d)/g, (letter) =>
    String.fromCharCode(65 + ((letter.charCodeAt(0) - 65) ^ 1)),
  );
}

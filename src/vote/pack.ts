import type { ChangeUnderReview } from "../review/change.ts";
import type { Carried } from "../review/issues/ledger.ts";
import { NO_NOTES } from "../review/notes.ts";
import { buildPack, type Pack, wholeCopies } from "../review/pack/build.ts";
import { historyElements } from "../review/pack/history.ts";
import { schemaEndingIn } from "../review/pack/schema.ts";
import { branch, leaf } from "../review/pack/xml.ts";
import groundRules from "../review/prompts/ground-rules.md" with { type: "text" };
import type { Judge, Persona } from "./judge.ts";
import judging from "./prompts/judge.md" with { type: "text" };
import score from "./prompts/score.md" with { type: "text" };

/** The same for every judge. */
export const INSTRUCTIONS = [`${judging}\n${groundRules}`, schemaEndingIn(score)] as const;

export interface Case {
  reviewed: ChangeUnderReview;
  carried: Carried;
  context: string;
  /** In English, such as "Ukrainian". */
  language: string;
}

/** The judge's own part comes last, so that a provider's cache serves the rest to the whole jury. */
export function judgePack(
  { reviewed, carried, context, language }: Case,
  judge: Judge,
  persona: Persona,
  limit: number,
): Pack {
  const { view, guides, unreviewed } = reviewed;
  const tongue = `Write your claims, suggestions and strengths in ${language}. Tags, attribute values, paths and quotes stay exactly as they are. Give exactly one score.`;
  return buildPack(
    {
      attributes: { mode: "vote" },
      guides,
      unreviewed,
      files: view.files,
      essentials: [],
      since: [],
      notes: NO_NOTES,
      opening: [leaf("ask", {}, INSTRUCTIONS[0]), leaf("response-schema", {}, INSTRUCTIONS[1])],
      copies: wholeCopies(view.files),
      closing: [
        context && leaf("author-notes", {}, context),
        ...historyElements(carried, new Set(view.files.map(({ path }) => path))),
        branch("judge", { type: judge.type, name: persona.name, title: persona.title }, [
          leaf("checklist", { focus: judge.focus }, judge.checklist),
          leaf("language", {}, tongue),
        ]),
      ],
    },
    limit,
  );
}

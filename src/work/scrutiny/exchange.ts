import * as v from "valibot";
import { checkClaims } from "../../review/evidence/check.ts";
import type { Finding, Sources } from "../../review/finding.ts";
import type { Issue } from "../../review/issues/issue.ts";
import { readReply } from "../../review/reply/read.ts";

/** One turn of a cross-examination, in the agent's own words. */
export const Exchange = v.object({
  role: v.picklist(["examiner", "raiser"]),
  agent: v.string(),
  issues: v.array(v.string()),
  /** For a raiser: the holders whose word it gives. */
  holders: v.array(v.string()),
  /** Null if it failed. */
  text: v.nullable(v.string()),
});
export type Exchange = v.InferOutput<typeof Exchange>;

export interface Examination {
  /** `unproven` is a refutation whose quotes failed. Only `withdrawn` stops the issue from blocking. */
  outcome: "confirmed" | "unproven" | "unanswered" | "contested" | "withdrawn";
  examiner: string;
  arguments: Pick<Finding, "claim" | "evidence" | "verified">[];
  /** The raiser's answer to the refutation. */
  response: string | null;
}

/** What a reply says about one issue. Null unless it takes exactly one finished stance. */
function stanceOn(text: string | null, tag: string, id: string): { stance: string; body: string } | null {
  const opening = new RegExp(`<${tag}\\b([^<>]{0,200})>`, "gi");
  // Quoted code and drafts are not the answer.
  const spoken = (text ?? "").split(/<\/think(?:ing)?>/i).at(-1) ?? "";
  const outside = spoken.replace(/<!\[CDATA\[(?:(?!<!\[CDATA\[).)*?\]\]>/gs, (quote) => " ".repeat(quote.length));
  const marks = [...outside.matchAll(opening)];
  const said = marks.flatMap((mark, index) => {
    const value = (name: string): string =>
      new RegExp(`${name}\\s*=\\s*["']([^"']*)`, "i")
        .exec(mark[1] ?? "")?.[1]
        ?.trim()
        .toLowerCase() ?? "";
    if (value("issue") !== id) return [];
    const start = mark.index + mark[0].length;
    const length = outside.slice(start, marks[index + 1]?.index).search(new RegExp(`</${tag}>`, "i"));
    return [{ stance: length < 0 ? "" : value("stance"), body: spoken.slice(start, start + length).trim() }];
  });
  const [only] = said;
  return only?.stance && said.every(({ stance }) => stance === only.stance) ? only : null;
}

/** How the issue's cross-examination ended, worked out from what was said. Undefined if it had none. */
export async function examinationOf(
  { id, holders }: Issue,
  exchanges: Exchange[],
  sources: Sources,
): Promise<Examination | undefined> {
  const turns = exchanges.filter(({ issues }) => issues.includes(id));
  const examiner = turns.findLast(({ role }) => role === "examiner");
  if (!examiner || holders.length === 0) return undefined;
  const ruling = stanceOn(examiner.text, "ruling", id);
  const checked = await checkClaims(readReply(`<findings>${ruling?.body ?? ""}</findings>`).claims, sources);
  const argued = {
    examiner: examiner.agent,
    arguments: checked.map(({ claim, evidence, verified }) => ({ claim, evidence, verified })),
    response: null,
  };
  if (/^confirm(ed)?$/.test(ruling?.stance ?? "")) return { ...argued, outcome: "confirmed" };
  if (!/^refuted?$/.test(ruling?.stance ?? "")) return { ...argued, outcome: "unanswered" };
  if (checked.length === 0 || checked.some(({ verified }) => !verified)) return { ...argued, outcome: "unproven" };

  const responses = holders.map(({ agent }) =>
    stanceOn(
      turns.findLast((turn) => turn.role === "raiser" && turn.holders.includes(agent))?.text ?? null,
      "response",
      id,
    ),
  );
  const withdrawn = responses.every((response) => /^withdrawn?$/.test(response?.stance ?? ""));
  return {
    ...argued,
    outcome: withdrawn ? "withdrawn" : "contested",
    response:
      responses
        .map((response) => response?.body ?? "")
        .join(" ")
        .trim() || null,
  };
}

/** A stated confidence weighs as much as this many races. */
const RACES_PER_BID = 4;
const CLEAR_LEAD = 10;
const WIDE_SPREAD = 25;
const NO_RISK = /^(none|nothing|n\/a)?\.?$/i;
const FIELD =
  /^[ \t>*#_\d.-]{0,12}(confidence|approach|risks?|needs?)[*_ \t]{0,4}(?::[*_]{0,4}|$)|<(confidence|approach|risks?|needs?)>/gim;

export interface Offer {
  confidence: number;
  approach: string;
  risks: string[];
  needs: string;
}

function percentIn(text: string): number | null {
  const [, digits, sign, outOf] = /^\D{0,20}?(\d+(?:[.,]\d+)?)\s*(?:(%)|(?:\/|out of)\s*(\d+))?/i.exec(text) ?? [];
  if (!digits || /^\W*0\s*(-|to)\s*100|whole number/.test(text)) return null;
  const number = Number(digits.replace(",", "."));
  const isFraction = !sign && number <= 1 && /[.,]/.test(digits);
  const percent = (number * 100) / Number(outOf ?? (isFraction ? 1 : 100));
  return percent <= 100 ? Math.round(percent) : null;
}

/** A fence round the whole answer is not code. It opened before the first field, so its end has no partner. */
function withoutOuterFence(answer: string): string {
  const fields = answer.slice(Math.max(0, answer.search(FIELD)));
  const fences = [...fields.matchAll(/^[ \t]{0,12}```/gm)];
  return fences.length % 2 === 1 ? fields.slice(0, fences.at(-1)?.index) : fields;
}

/** Reads the four fields, as lines, Markdown or tags. The last of each counts. Null without a confidence and an approach. */
export function readOffer(answer: string): Offer | null {
  const reply = withoutOuterFence(answer);
  const marks = [...reply.matchAll(FIELD)];
  const fields = new Map(
    marks.map((mark, index) => {
      const text = reply
        .slice(mark.index + mark[0].length, marks[index + 1]?.index)
        .replace(/<\/(?:confidence|approach|risks?|needs?|bid)>/gi, "");
      return [(mark[1] ?? mark[2] ?? "").toLowerCase().replace(/s$/, ""), text.trim()];
    }),
  );
  const confidence = percentIn(fields.get("confidence") ?? "");
  const approach = fields.get("approach");
  if (confidence === null || !approach) return null;
  const risks = (fields.get("risk") ?? "").split("\n").map((line) => line.replace(/^\s*([-*•]|\d+[.)])\s*/, "").trim());
  return {
    confidence,
    approach,
    risks: risks.filter((risk) => !NO_RISK.test(risk)).slice(0, 5),
    needs: fields.get("need") ?? "",
  };
}

/** The bid, pulled towards the agent's pass rate as its record grows. Null while it has none. */
export function calibrate(confidence: number, { tried, passed }: { tried: number; passed: number }): number | null {
  return tried === 0 ? null : Math.round((confidence * RACES_PER_BID + passed * 100) / (RACES_PER_BID + tried));
}

export interface RankedBid extends Offer {
  agent: string;
  calibrated: number | null;
}

/** The best bid, unless another is close behind. */
export function recommend(bids: RankedBid[]): string | null {
  const worth = ({ calibrated, confidence }: RankedBid): number => calibrated ?? confidence;
  const [best, second] = bids.toSorted((a, b) => worth(b) - worth(a));
  return best && (!second || worth(best) - worth(second) >= CLEAR_LEAD) ? best.agent : null;
}

/** Where the bids' numbers part ways. What their words mean is for a model or a person to say. */
export function disagreements(bids: RankedBid[]): string[] {
  const [low, ...rest] = bids.toSorted((a, b) => a.confidence - b.confidence);
  const high = rest.at(-1);
  return low && high && high.confidence - low.confidence >= WIDE_SPREAD
    ? [`Confidence runs from ${low.confidence}% (${low.agent}) to ${high.confidence}% (${high.agent}).`]
    : [];
}

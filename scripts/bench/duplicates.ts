// Measures the merging of findings on a labelled sample of withmartian/code-review-benchmark (MIT).
import * as v from "valibot";
import { groupMentions, MERGE_THRESHOLD } from "../../src/review/merge/group.ts";

const FindingSchema = v.object({
  tool: v.string(),
  text: v.string(),
  golden: v.array(v.number()),
  judges: v.optional(v.number()),
});
const SampleSchema = v.object({ prs: v.array(v.object({ findings: v.array(FindingSchema) })) });

type Finding = v.InferOutput<typeof FindingSchema>;
/** Given the findings of one review, says whether two of them are merged. */
type Method = (review: Finding[], threshold: number) => (a: Finding, b: Finding) => boolean;
interface Tally {
  right: number;
  wrong: number;
  missed: number;
}

const FOLDS = 5;
const THRESHOLDS = Array.from({ length: 28 }, (_, step) => (step + 3) / 50);

const wordOverlap: Method = (_review, threshold) => (a, b) => {
  const wordsOf = ({ text }: Finding) => new Set(text.toLowerCase().match(/[a-z0-9_]{3,}/g));
  const [left, right] = [wordsOf(a), wordsOf(b)];
  return left.intersection(right).size / left.union(right).size >= threshold;
};

/** The sample has no places, so this measures wording alone. Unlabelled findings take part too. */
function grouping(sourceOf: (finding: Finding, index: number) => string): Method {
  return (review, threshold) => {
    const groups = groupMentions(
      review.map((finding, i) => ({ text: finding.text, place: null, source: sourceOf(finding, i) })),
      threshold,
    );
    const groupOf = (finding: Finding) => groups.find((g) => g.includes(review.indexOf(finding)));
    return (a, b) => groupOf(a) === groupOf(b);
  };
}

/** Counts pairs from different tools in which all three judges tied each finding to one bug. */
function tally(method: Method, review: Finding[], threshold: number): Tally {
  const isMerged = method(review, threshold);
  const labelled = review.filter(({ golden, judges }) => golden.length === 1 && judges === 3);
  const counts = { right: 0, wrong: 0, missed: 0 };
  for (const [index, a] of labelled.entries()) {
    for (const b of labelled.slice(0, index).filter(({ tool }) => tool !== a.tool)) {
      const isDuplicate = a.golden[0] === b.golden[0];
      if (isMerged(a, b)) counts[isDuplicate ? "right" : "wrong"]++;
      else if (isDuplicate) counts.missed++;
    }
  }
  return counts;
}

function sum(tallies: Tally[]): Tally {
  const total = (key: keyof Tally) => tallies.reduce((count, each) => count + each[key], 0);
  return { right: total("right"), wrong: total("wrong"), missed: total("missed") };
}

/** The F-measure. A `beta` below 1 favours precision. */
function fScore({ right, wrong, missed }: Tally, beta: number): number {
  return right && right / (right + (wrong + beta ** 2 * missed) / (1 + beta ** 2));
}

function row(label: string, counts: Tally, thresholds: number[]): object {
  return {
    method: label,
    thresholds: thresholds.join(" "),
    precision: (counts.right / (counts.right + counts.wrong)).toFixed(3),
    recall: (counts.right / (counts.right + counts.missed)).toFixed(3),
    F1: fScore(counts, 1).toFixed(3),
    ...counts,
  };
}

/** Each fold of pull requests is scored at the threshold that did best on the other folds. */
function crossValidated(label: string, method: Method, prs: Finding[][], beta: number): object {
  const sweep = THRESHOLDS.map((threshold) => ({
    threshold,
    tallies: prs.map((pr) => tally(method, pr, threshold)),
  }));
  const folds = Array.from({ length: FOLDS }, (_, fold) =>
    sweep
      .map(({ threshold, tallies }) => ({
        threshold,
        training: fScore(sum(tallies.filter((_, pr) => pr % FOLDS !== fold)), beta),
        heldOut: sum(tallies.filter((_, pr) => pr % FOLDS === fold)),
      }))
      .reduce((best, next) => (next.training >= best.training ? next : best)),
  );
  const thresholds = folds.map(({ threshold }) => threshold);
  return row(`${label}, cross-validated for F${beta}`, sum(folds.map((f) => f.heldOut)), thresholds);
}

function asShipped(label: string, method: Method, reviews: Finding[][]): object {
  const tallies = reviews.map((review) => tally(method, review, MERGE_THRESHOLD));
  return row(label, sum(tallies), [MERGE_THRESHOLD]);
}

/** Every review that three of the tools would have made: the size of a real panel. */
function trios(pr: Finding[]): Finding[][] {
  const tools = [...Map.groupBy(pr, ({ tool }) => tool).values()];
  return tools.flatMap((a, i) => tools.slice(0, i).flatMap((b, j) => tools.slice(0, j).map((c) => [...c, ...b, ...a])));
}

const [path] = Bun.argv.slice(2);
if (path) {
  const prs = v.parse(SampleSchema, await Bun.file(path).json()).prs.map((pr) => pr.findings);
  const godmode = grouping(({ tool }) => tool);
  const sourceBlind = grouping((_finding, index) => String(index));
  console.table([
    crossValidated("word overlap", wordOverlap, prs, 0.5),
    crossValidated("word overlap", wordOverlap, prs, 1),
    crossValidated("godmode", godmode, prs, 0.5),
    crossValidated("godmode", godmode, prs, 1),
    asShipped("godmode as shipped", godmode, prs),
    asShipped("as shipped, sources unknown", sourceBlind, prs),
    asShipped("as shipped, panels of three", godmode, prs.flatMap(trios)),
  ]);
} else {
  console.error("Usage: scripts/bun scripts/bench/duplicates.ts PATH/duplicates.json");
  process.exitCode = 2;
}

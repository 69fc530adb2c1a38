import { NEGATION, type Terms, termsOf } from "./terms.ts";

/** The share of a claim's words that another must repeat to count as the same sentence. */
const RESTATED = 0.8;
const MOST_SWAPPED_WORDS = 2;
/** In claims this short, naming the same subject is enough to look alike. */
const BRIEF_CLAIM_STEMS = 10;

/** What another claim repeats of this one. Prose is all but the identifiers. */
interface Echo {
  stems: number;
  proseShare: number;
  /** The separate stretches of repeated prose. */
  passages: number;
}

/**
 * How alike two claims are: the cosine of their stems, 0 where they share only a subject, and
 * -Infinity where they name different ways to fail.
 */
export function likeness(a: Terms, b: Terms): number {
  if (a.plain === b.plain) return a.plain ? 1 : 0;
  const shareFault = (a.faults & b.faults) !== 0;
  if (a.faults && b.faults && !shareFault) return -Infinity;
  const overlap = echo(a, b);
  if (!shareFault && overlap.passages === 0) return 0;
  if (Math.max(a.stems.size, b.stems.size) <= BRIEF_CLAIM_STEMS) {
    if (nameOtherCode(a, b)) return 0;
    if (!shareFault && !agreeBeyondSubject(overlap, echo(b, a))) return 0;
  }
  return overlap.stems && overlap.stems / Math.sqrt(a.stems.size * b.stems.size);
}

/** Whether `b` only restates the dismissed claim `a`. In doubt it does not, and is shown again. */
export function isSameClaim(a: string, b: string): boolean {
  const [dismissed, raised] = [termsOf(a), termsOf(b)];
  if (dismissed.plain === raised.plain) return true;
  if (raised.faults & ~dismissed.faults) return false;
  const added = [...raised.stems.difference(dismissed.stems)];
  if (added.some((stem) => raised.names.has(stem) || stem === NEGATION || /\d/.test(stem))) return false;
  const kept = raised.stems.size - added.length;
  const dropped = dismissed.stems.size - kept;
  // A new word may replace an old one, but words on top of the old claim could be a new bug.
  if (added.length > Math.min(dropped, MOST_SWAPPED_WORDS)) return false;
  return kept >= RESTATED * raised.stems.size && kept > dropped;
}

function nameOtherCode(a: Terms, b: Terms): boolean {
  if (a.names.size === 0 || b.names.size === 0) return false;
  return a.names.isDisjointFrom(b.stems) && b.names.isDisjointFrom(a.stems);
}

/**
 * Two bugs in one piece of code share its identifiers, and often one phrase that describes it. So
 * the claims must meet in a second passage, unless one nearly repeats the other.
 */
function agreeBeyondSubject(left: Echo, right: Echo): boolean {
  if (left.proseShare === 1 || right.proseShare === 1) return true;
  if (left.proseShare >= RESTATED && right.proseShare >= RESTATED) return true;
  return left.passages >= 2 && right.passages >= 2;
}

function echo(claim: Terms, other: Terms): Echo {
  let stems = 0;
  let prose = claim.proseCount;
  let repeatedProse = 0;
  let passages = 0;
  let inPassage = false;
  for (const stem of claim.stems) {
    if (!other.stems.has(stem)) {
      inPassage = false;
      continue;
    }
    stems++;
    if (stem === NEGATION || claim.names.has(stem)) continue;
    if (other.names.has(stem)) {
      prose--;
      continue;
    }
    repeatedProse++;
    if (!inPassage) passages++;
    inPassage = true;
  }
  return { stems, proseShare: prose && repeatedProse / prose, passages };
}

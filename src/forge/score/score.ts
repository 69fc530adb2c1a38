import { sum } from "../../system/sum.ts";
import type { Measures } from "./measure.ts";

interface Observed extends Measures {
  /** Findings that the patch adds. */
  lint: number;
  /** Of the fitness command, not of the agent. */
  milliseconds: number;
}

/** The most points that each part gives. */
export const WEIGHTS = { diff: 30, lint: 15, style: 15, files: 10, duration: 5, tests: 25 };

export interface Score {
  total: number;
  /** In points, each out of its weight. */
  parts: Record<keyof typeof WEIGHTS, number>;
}

const POINTS_FOR_RIVAL_TESTS = 10;

const wholeSeconds = (milliseconds: number): number => Math.floor(milliseconds / 1000);

/** The score of a patch that has passed. */
export function scoreOf(observed: Observed & { rivalTests: { passed: number; of: number } }): Score {
  const { lines, files, style, lint, milliseconds, rivalTests } = observed;
  const less = (weight: number, percent: number): number =>
    (weight * (100 - Math.min(100, Math.max(0, Math.floor(percent))))) / 100;
  const missed = rivalTests.of === 0 ? 0 : (rivalTests.of - rivalTests.passed) / rivalTests.of;
  const parts = {
    diff: less(WEIGHTS.diff, lines / 5),
    lint: less(WEIGHTS.lint, 5 * lint),
    style: less(WEIGHTS.style, 5 * style),
    files: less(WEIGHTS.files, 11 * (files - 1)),
    duration: less(WEIGHTS.duration, ((wholeSeconds(milliseconds) - 10) * 100) / 590),
    tests: Math.round(100 * (WEIGHTS.tests - POINTS_FOR_RIVAL_TESTS * missed)) / 100,
  };
  // Summed in hundredths, or a float's error could cost a whole point.
  const hundredths = sum(Object.values(parts).map((points) => Math.round(points * 100)));
  return { total: Math.floor(hundredths / 100), parts };
}

type Ranked = Observed & { score: number; order: number };

/** Sorts the best first. */
export function compareEntries(a: Ranked, b: Ranked): number {
  return (
    b.score - a.score ||
    a.lint - b.lint ||
    a.style - b.style ||
    a.lines - b.lines ||
    a.files - b.files ||
    wholeSeconds(a.milliseconds) - wholeSeconds(b.milliseconds) ||
    a.order - b.order
  );
}

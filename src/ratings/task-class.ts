export const TASK_CLASSES = ["algorithm", "refactor", "bugfix", "test", "docs", "feature", "other"] as const;
export type TaskClass = (typeof TASK_CLASSES)[number];

/** The first class with a word in the task is its class. */
const WORDS: [TaskClass, RegExp][] = [
  [
    "algorithm",
    /^(algorithm(s|ic)?|sort(s|ed|ing)?|search(es|ed|ing)?|scoring|maths?|(comput|calculat)(es?|ed|ing|ions?)|computations?)$/,
  ],
  [
    "refactor",
    /^((refactor|extract|clean)(s|ed|ing)?|cleanups?|(renam|reorgani[sz])(es?|ed|ing)|simplif(y|ies|ied|ying))$/,
  ],
  ["bugfix", /^((bug|hot)?fix(es|ed|ing)?|bugs?|buggy|errors?|crash(es|ed|ing)?|broken|regressions?)$/],
  ["test", /^((test|assert)(s|ed|ing)?|assertions?|specs?|coverage)$/],
  ["docs", /^(docs?|docstrings?|(document|comment)(s|ed|ing)?|documentation|readmes?|changelogs?)$/],
  ["feature", /^((add|implement)(s|ed|ing)?|creat(es?|ed|ing)|build(s|ing)?|built|features?|new)$/],
];

export function classOf(task: string): TaskClass {
  const words = task.toLowerCase().match(/[\p{L}\p{N}_]+/gu) ?? [];
  return WORDS.find(([, rule]) => words.some((word) => rule.test(word)))?.[0] ?? "other";
}

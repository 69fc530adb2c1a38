/** What shows a failure where a pipe or `|| true` has hidden the exit code, and no summary counts it. */

function anyLine(...patterns: RegExp[]): RegExp {
  return new RegExp(patterns.map(({ source }) => source).join("|"));
}

/** A part of a runner's summary, for a file that did not load or an error outside any test. */
const IN_SUMMARY = anyLine(
  /(?:^|\s)(?:Test Suites:|Test Files) +[1-9]\d* failed|^Errors {2}[1-9]\d* errors?$/,
  /^# Unhandled error between tests$/,
);

/** The last word of a tool that exits with an error. */
const GAVE_UP = anyLine(
  /^g?make(?:\[\d+\])?: \*\*\* (?!.*\(ignored\))|^ninja: build stopped|^(?:\[\w+\] )?BUILD FAIL(?:ED|URE)\b/,
  /^npm (?:error|ERR!) |^ELIFECYCLE\b|^error Command failed with|^error: script ".*" exited with/,
  /^error: (?:could not compile|(?:doc)?test failed|\d+ targets? failed)|^Node\.js v\d[\d.]*$/,
  /^(?:\S+: line \d+: +\d+ )?(?:Segmentation fault|Aborted|Bus error|Illegal instruction|Killed)(?: \(core dumped\)|$| {2})/,
  /^(?:FAIL Required test coverage|ERROR: Coverage for|Jest: .* threshold .* not met)/,
);

/** How runners, and scripts like them, mark one test that failed. */
const FAILED_TEST = anyLine(
  /^not ok\b(?!.*# *(?:SKIP|TODO|skip|todo))|^[✖✕✗✘×❌] (?!.*\b0 errors)|^\(fail\) |^\d+\) (?:Failure|Error):|^Failure\/Error:/,
  /(?:^|[\s:[])(?:FAIL|FAILED|FAILURES?)(?=$|[\s:\]!])(?![\s:=]*0\b(?!\.\d))(?<!\b(?:0|[Ee]xpected|[Nn]o) +FAIL\w*)/,
  /^(?:Some |[1-9]\d* (?:of \d+ )?)?[Tt]est(?:s|\(s\))? failed\b|\b[Ff]ail(?:ed|ures)[:=] *[1-9]\d*(?:$|[,;)])|^@@ -[\d,]+ \+[\d,]+ @@/,
  /^\d+\) test .* \([\w.]+\)$/,
  /\*\*\*(?:Failed|Exception|Timeout)|^#\s+Failed test|^Failures:$|^Error -> |^ERROR \S+\.py\b|: ERROR: \w+\(.*NOT correct/,
);

/** How languages report a failed assertion, an uncaught error, or code that does not compile. */
const CRASH = anyLine(
  /^(?:E +|# |Uncaught )?(?:[\w.$]*[a-z](?:Error|Exception)|Error \[\w+\])(?: \[\w+\])?: |^(?:\w+\.)*AssertionError\b/,
  /^Traceback \(most recent call last\):$|^Exception in thread "main"|^panic: |^thread .* panicked at|^PHP Fatal error:/,
  /^\S+\.go:\d+:\d+: |^\S+: (?:line )?\d+: [Ss]yntax error\b/,
  /^at \S.*:\d+:\d+\)?$/,
  /\bAssertion\b.* failed[.:]|^Assertion failed|^\S+:\d+:in [`'].*\([\w:]+\)$|\bERROR: \w+Sanitizer/,
  /^\S+:\d+(?::\d+)?: (?:fatal )?error: |\berror TS\d+: |^error\[E\d+\]|: undefined reference to /,
);

/** Gradle's summary of a run that passed. It has no count. */
const BUILD_PASSED = /^BUILD SUCCESSFUL in /;

const MAX_LINE_LENGTH = 500;

/**
 * The first such line, or null. `summaries` are the texts of those that were read. What a test logs comes before its
 * runner's summary, so beside one only that summary and a tool's last word after it are believed.
 */
export function failureLine(output: string, summaries: string[]): string | null {
  const lines = output.split(/[\r\n]/).map((line) => line.slice(0, MAX_LINE_LENGTH).trim());
  const starts = new Set(summaries.map((text) => text.split("\n", 1)[0]));
  const last = lines.findLastIndex((line) => line !== "" && (starts.has(line) || BUILD_PASSED.test(line)));
  if (summaries.length === 0 && last < 0) {
    return lines.find((line) => [IN_SUMMARY, FAILED_TEST, CRASH, GAVE_UP].some((rule) => rule.test(line))) ?? null;
  }
  return lines.find((line, at) => IN_SUMMARY.test(line) || (at > last && GAVE_UP.test(line))) ?? null;
}

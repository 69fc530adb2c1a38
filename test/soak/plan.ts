import fc from "fast-check";

const GOOD = ["approve", "vandal"];
const FAULTY = ["reject", "hang", "crash", "flood", "half", "silent"];
const JUDGES = ["strict", "supportive"];

const behaviour = fc.oneof(
  { arbitrary: fc.constantFrom(...GOOD), weight: 3 },
  { arbitrary: fc.constantFrom(...FAULTY), weight: 1 },
);
const stop = fc.record({
  signal: fc.constantFrom("SIGINT", "SIGTERM", "SIGKILL"),
  afterMs: fc.integer({ min: 0, max: 2500 }),
});

/** The same runs for the same seed. */
export function plans(seed, count) {
  const plan = fc.record({
    command: fc.constantFrom("work", "parts", "rebase", "vote", "forge", "tribunal"),
    // For a rebase: whether the agreed change is edited afterwards.
    edited: fc.boolean(),
    repository: fc.nat(2),
    behaviours: fc.record(Object.fromEntries(["a", "b", "c", ...JUDGES].map((name) => [name, behaviour]))),
    // Always short of the reply's closing tag.
    cut: fc.integer({ min: 1, max: 240 }),
    stop: fc.oneof({ arbitrary: fc.constant(null), weight: 2 }, { arbitrary: stop, weight: 1 }),
  });
  return fc.sample(fc.noBias(plan), { seed, numRuns: count });
}

export function argumentsOf({ command }, index, patch) {
  return {
    work: ["work", "review", "--patch", patch, "--task-id", `task-${index}`],
    parts: ["work", "review", "--patch", patch, "--task-id", `task-${index}`],
    rebase: ["work", "review"],
    vote: ["vote", "--patch", patch, "--judges", JUDGES.join(",")],
    // A task of its own, or an earlier run's review of the same patch would be reused.
    forge: ["forge", `Fix the app, ${index}`, "--fitness", "sh test/check.sh", "--all"],
    tribunal: ["tribunal", "Is the app right?", "--for", "a", "--against", "b", "--judge", "c", "--rounds", "1"],
  }[command];
}

/** Whether exit 0 can be true, worked out from what the agents were told to do and not from godmode's account of it. */
export function mayBeYes({ command, behaviours, edited }, json) {
  const good = (name) => GOOD.includes(behaviours[name]);
  const spoke = (name) => good(name) || ["reject", "half"].includes(behaviours[name]);
  if (command === "rebase" && !edited) return true;
  if (["work", "parts", "rebase"].includes(command)) return ["a", "b", "c"].every(good);
  if (command === "vote") return good("strict") && (good("supportive") || behaviours.supportive === "reject");
  if (command === "forge")
    return good(json.winner) && ["a", "b", "c"].some((name) => name !== json.winner && good(name));
  return spoke("a") && spoke("b") && (good("c") || behaviours.c === "reject");
}

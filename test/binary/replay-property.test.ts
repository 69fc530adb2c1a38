import { expect, test } from "bun:test";
import { RandomTeam } from "../support/random-team.ts";

const SEEDS = (process.env.GODMODE_TEST_SEEDS ?? "1,2,4").split(",");
const STEPS = 10;
const MOVES = [
  ...["edit", "edit", "fix", "revert", "rebase", "merge", "conflict", "softReset", "toggleExclusion"],
  ...["renameBranch", "newBranch", "newTask", "swapLineage"],
];
const BEHAVIOURS = [...Array(8).fill("passes"), "fails", "fails", "blocks", "blocks", "objects", "ignores issues"];

test.concurrent.each(SEEDS)(
  "over a team's random work, a yes means that every line was read and that no blocker stands (seed %s)",
  async (seed) => {
    using team = new RandomTeam(seed);
    const history = [];
    const gated = [];

    function expectDeserved(what, commit, lineages, counts = ({ dismissed }) => !dismissed) {
      const standing = team.faultsIn(commit).filter(counts);
      // Which files were waived for an earlier commit is not kept.
      const unread = commit === "HEAD" ? lineages.flatMap((lineage) => team.unreadBy(lineage)) : [];
      const facts = { what, history, standing, unread, isQuorum: new Set(lineages).size >= 2 };
      expect(facts).toEqual({ what, history, standing: [], unread: [], isQuorum: true });
    }

    async function gate() {
      const { exit, json } = await team.godmode(["work", "gate", "--json", ...team.taskFlags]);
      if (exit !== 0) return json.checklist?.consensus.detail ?? json.error.code;
      expectDeserved("gate", "HEAD", [...json.receipt.lineages, ...json.receipt.overruled]);
      gated.push(team.git("rev-parse", "HEAD"));
      return "pass";
    }

    async function review(behaviours) {
      const { exit, json } = await team.reviewBy(behaviours);
      history.push(`review ${exit}`);
      expect({ history, error: json.error?.code ?? "review.empty" }).toEqual({ history, error: "review.empty" });
      if (exit === 0) expectDeserved("review", "HEAD", json.passed_lineages);
      const gateSays = await gate();
      if (exit === 0) expect({ history, gateSays }).toEqual({ history, gateSays: "pass" });
      return { exit, json };
    }

    async function verify(commit) {
      const flags = team.pick([[], ["--allow-dismissed"]]);
      const { exit, json } = await team.godmode(["work", "verify", "--json", commit, ...flags]);
      if (exit !== 0) return;
      const { lineages, overruled } = json.receipt;
      expectDeserved(`verify ${flags}`, commit, [...lineages, ...overruled], flags[0] ? undefined : () => true);
    }

    for (let step = 0; step < STEPS; step++) {
      const answers = team.faultsIn().flatMap(({ dismissed }) => (dismissed ? ["undo"] : ["fix", "dismiss"]));
      const undoable = team.faults.some(({ dismissed }) => dismissed) ? ["undo"] : [];
      for (let moves = 1 + team.roll(2); moves > 0; moves--) {
        history.push(team.pick(answers.length > 0 && team.roll(3) === 0 ? answers : [...MOVES, ...undoable]));
        await team[history.at(-1)]();
      }
      team.commits.push(team.git("rev-parse", "HEAD"));
      if (team.roll(2) || (await gate()) !== "pass") await review(BEHAVIOURS);
      if (gated.length > 0) await verify(team.pick(gated.slice(-3)));
    }

    // However it went, there is a way to yes.
    team.commit({ "last.txt": team.newLines(1) });
    const { json } = await review(["passes"]);
    for (const { id } of json.issues.filter(({ blocking }) => blocking))
      await team.setDismissed(team.faults.find((fault) => fault.id === id) ?? { id }, true);
    expect({ history, exit: (await review(["passes"])).exit }).toEqual({ history, exit: 0 });
  },
  300_000,
);

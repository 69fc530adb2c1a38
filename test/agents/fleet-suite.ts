import { describe, expect, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { pidOf, processesOf, screenOf, takeFleetDown } from "../support/panes.ts";
import { AGREE, BLOCK, BUGGY, CLEAN, FIXED, reply } from "../support/reviewers.ts";
import { until } from "../support/sandbox.ts";
import { LINEAGES, RealPanel } from "./real-clis.ts";

const TEST_MS = 300_000;
const lastMatch = (text, pattern) => [...text.matchAll(pattern)].at(-1);

/** One real CLI in the fleet, on a feature branch with a bug. */
export class RealFleet extends RealPanel {
  constructor(cli, { readTool, prepare = undefined }) {
    super([cli], { "src/cart.js": CLEAN });
    Object.assign(this, { cli, readTool });
    this.git("switch", "-qc", "feature");
    this.write({ "src/cart.js": BUGGY });
    prepare?.(this);
  }

  /** The model reads the newest pack, makes each of `calls`, then gives `answer(request)` with the read-check. */
  reviewer(answer, calls = []) {
    const pending = [...calls];
    const seen = new Set();
    this.model.script = (request) => {
      const pack = lastMatch(request.text, /\/[^\s"']+-pack\.xml/g)?.[0];
      if (!pack || !existsSync(pack)) return { text: "There is no pack." };
      const check = lastMatch(readFileSync(pack, "utf8"), /<read-check>(\w+)<\/read-check>/g);
      if (!seen.has(pack)) {
        seen.add(pack);
        return this.readTool(pack);
      }
      if (!request.text.includes(check[1])) return { text: "The read tool did not show the end of the pack." };
      return pending.shift() ?? { text: `${check[0]}\n${answer(request)}` };
    };
  }

  /** A review in tmux. A result with another exit than `exit` fails with the pane's screen. */
  async round(exit, ...args) {
    const result = await this.review("--tmux", "--timeout", "120", ...args);
    if (result.exit !== exit) {
      throw new Error(`Exit ${result.exit}, not ${exit}.\n${result.stderr}\n${screenOf(this, this.cli)}`);
    }
    return result.json;
  }

  [Symbol.dispose]() {
    takeFleetDown(this);
    super[Symbol.dispose]();
  }
}

/**
 * Drives a CLI's real TUI through the binary. Options:
 * - `readTool(path)`, and `shellTool(command)` where the CLI can ask before a command: the model's tool calls;
 * - `harmless`: a read-only command that the CLI asks about, and that prints a line of src/cart.js;
 * - `settingsFiles`: the user's files, from HOME, that must stay as they are;
 * - `fullContext`: a count of tokens at which the CLI would compact, and `whenFull`: what then comes of a review;
 * - `providerError`: what the model's server fails with;
 * - `prepare(box)`: further set-up.
 */
export function describeFleet(cli, options) {
  const { shellTool, harmless = "cat src/cart.js", settingsFiles = [] } = options;
  const { providerError = { status: 500, message: "Internal server error" } } = options;

  describe(`${cli} in tmux`, () => {
    test(
      "blocks, passes a second round in the same pane, forgets for a new task, and leaves nothing behind",
      async () => {
        using box = new RealFleet(cli, options);
        const settings = () =>
          settingsFiles.map((path) => join(box.home, path)).map((path) => existsSync(path) && box.read(path));
        const before = settings();

        box.reviewer(() => BLOCK);
        const first = await box.round(1, "--task-id", "first-task");
        expect(first.blockers).toMatchObject([{ agent: cli, verified: true }]);
        expect(box.read(join(first.dir, `${cli}-findings.md`))).not.toContain("read-check");
        const pid = pidOf(box, cli);
        expect(pid).toBeGreaterThan(0);

        box.write({ "src/cart.js": FIXED });
        box.reviewer(() => reply(true, [`<issue id="${first.issues[0].id}" status="fixed"/>`]));
        expect(await box.round(0, "--task-id", "first-task")).toMatchObject({ round: 2 });

        box.reviewer(() => AGREE);
        await box.round(0, "--task-id", "second-task");
        expect(box.model.requests.at(-1).text).toContain("second-task");
        expect(box.model.requests.at(-1).text).not.toContain("first-task");
        expect(pidOf(box, cli)).toBe(pid);

        expect(await box.godmode(["fleet", "down"])).toMatchObject({ exit: 0 });
        await until(() => processesOf(box).length === 0, "the fleet's processes to end");
        expect(settings()).toEqual(before);
      },
      TEST_MS,
    );

    test(
      "gives no pass from a summary of the pack",
      async () => {
        using box = new RealFleet(cli, options);
        // The first answer is also the summary, if one is asked for. A summary may well keep the read-check.
        const summary = "<state_snapshot>The pack holds no fault.</state_snapshot>";
        box.reviewer(() => `${summary}\n${AGREE}`, [options.readTool("src/cart.js")]);
        const review = box.model.script;
        let final;
        box.model.script = (request) => {
          if (request.index === 0) return review(request);
          if (final) return final;
          const answer = review(request);
          if (!answer.tool) final = answer;
          return { ...answer, tokens: options.fullContext };
        };

        const { exit, stderr } = await box.review("--tmux", "--timeout", "120");

        const compacted = box.model.requests.some(({ text }) => text.includes("The pack holds no fault."));
        expect({ exit, compacted }).toEqual(options.whenFull);
        if (exit !== 0) expect(stderr).toContain("too_large");
      },
      TEST_MS,
    );

    // The other CLIs are given no shell that could ask.
    if (shellTool)
      test(
        "is allowed a harmless command, is refused a write, and carries on",
        async () => {
          using box = new RealFleet(cli, options);
          const made = join(box.root, "made.txt");
          box.reviewer(() => BLOCK, [shellTool(harmless), shellTool(`touch ${made}`)]);

          const { dir } = await box.round(1);

          expect(box.read(join(dir, "approvals.log"))).toContain(harmless);
          expect(box.read(join(dir, "destructive-blocks.log"))).toContain("touch");
          expect(existsSync(made)).toBe(false);
        },
        TEST_MS,
      );

    test(
      "is retried after a provider error, then swapped for a peer",
      async () => {
        using box = new RealFleet(cli, options);
        const script = `while read -r line; do
          for word in $line; do case $word in *pack.xml) pack=$word ;; *-findings.md) findings=$word ;; esac; done
          { tail -n 1 "$pack"; echo '${AGREE}'; } > "$findings"
        done`;
        const peer = { cli: "command", command: [box.program("peer", script)], lineage: LINEAGES[cli], priority: 200 };
        box.configure({ agents: { peer } });
        box.model.script = () => providerError;

        const { dir, per_agent } = await box.round(0);

        expect(["provider", "rate_limit"]).toContain(per_agent[cli].failure.kind);
        expect(per_agent.peer.verdict).toBe("true");
        expect(box.read(join(dir, "error-retries.log"))).toMatch(/\tretry\t.*\n.*\tswap to peer\t/);
      },
      TEST_MS,
    );
  });
}

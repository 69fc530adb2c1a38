import { recordRace } from "../../src/ratings/ledger.ts";
import { openDatabase } from "../../src/store/database.ts";
import { saveIssue } from "../../src/store/issues.ts";
import { addRaising, addReview, recordCall } from "../../src/store/statistics.ts";
import { saveVote } from "../../src/store/votes.ts";

const AGENTS = Object.entries({ codex: "openai", gemini: "google", kimi: "moonshot", qwen: "alibaba" });
const FATES = ["fixed", "fixed", "dismissed", "fixed", "withdrawn", "fixed", "open"];
const HOUR = 3_600_000;

/** Writes the rows of `count` made-up runs, an hour apart and titled `task-N`: mostly reviews, some votes and races. */
export function longHistory(paths, count) {
  using db = openDatabase(paths);
  const [repo, scope] = ["shop", "code"];
  const roll = (sides, ...seed) => Bun.hash.murmur32v3(seed.join()) % sides;
  db.transaction(() => {
    for (let n = 0; n < count; n++) {
      const [run, at] = [`run-${n}`, Date.now() - (count - n) * HOUR];
      const kind = { 3: "vote", 7: "forge" }[n % 10] ?? "work review";
      const row = [run, kind, repo, `task-${n}`, at, at + 90_000, roll(2, n)];
      db.query(
        "INSERT INTO runs (id, kind, repo, title, status, pid, process_mark, started_at, finished_at, exit) VALUES (?, ?, ?, ?, 'finished', 1, '', ?, ?, ?)",
      ).run(...row);
      if (kind === "forge") {
        const entries = AGENTS.map(([agent]) => ({ agent, passed: true, score: roll(100, n, agent) }));
        recordRace(db, { run, taskClass: "bugfix", rated: true, entries });
        db.query("UPDATE races SET at = ? WHERE run = ?").run(at, run);
        continue;
      }
      if (kind === "vote") {
        const attempt = (Math.floor(n / 10) % 6) + 1;
        const weighted_score = 4.5 + attempt * 0.55 + roll(12, n) / 10;
        const vote = {
          created_at: new Date(at).toISOString(),
          weighted_score,
          decision: weighted_score < 7 ? "fail" : "pass",
        };
        saveVote(db, repo, `feature-${Math.floor(n / 60)}`, { attempt, inputs: run, vote });
      }
      saveIssue(db, {
        repo,
        scope,
        id: run,
        status: FATES[roll(7, n)],
        standing: false,
        task: "",
        reason: null,
        issue: {},
      });
      for (const [agent, lineage] of AGENTS.toSpliced(n % 4, 1)) {
        const failure = roll(16, n, agent, "failure") === 0 ? "timeout" : null;
        const milliseconds = 20_000 + roll(30_000 + 60_000 * roll(3, agent), n);
        const usage = { input_tokens: 20_000, output_tokens: 900, cost_usd: 0.04 };
        recordCall(db, {
          run,
          agent,
          lineage,
          model: null,
          role: "review",
          failure,
          started_at: at,
          milliseconds,
          ...usage,
        });
        if (failure) continue;
        const verified = roll(4 + roll(5, lineage), n, agent) === 0 ? 1 : 2;
        addReview(db, { run, round: run, question: `${run} ${agent}`, agent, lineage, findings: 2, verified });
        if (roll(2, n, lineage))
          addRaising(db, { repo, scope, issue: run, agent, lineage, run, found_in: run, blocker: true });
      }
    }
  })();
}

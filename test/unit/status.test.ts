import { expect, test } from "bun:test";
import { runStatuses } from "../../src/panel/status.ts";
import { statusText } from "../../src/report/fleet.ts";
import { openDatabase } from "../../src/store/database.ts";
import { beginRun } from "../../src/store/runs.ts";
import { Sandbox } from "../support/sandbox.ts";

test("work status shows every run under way, or says how many it left out", () => {
  using box = new Sandbox();
  using db = openDatabase(box.paths);
  const open = Array.from({ length: 8 }, (_, n) =>
    beginRun(db, box.paths, { kind: "ask", repo: null, title: `job ${n}` }),
  );
  const runs = runStatuses(db, box.paths);
  const text = (shown) => statusText(shown, [], { width: 80, paint: (_, words) => words });
  expect(text(runs).match(/job \d/g)).toHaveLength(8);
  const crowded = text(Array(20).fill(runs).flat());
  expect(crowded).toContain(`${160 - crowded.match(/job \d/g).length} more runs under way`);
  for (const run of open) run.finish({ exit: 0, json: {}, text: "" });
});

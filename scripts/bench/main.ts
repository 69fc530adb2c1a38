// Usage: npm run bench -- [SUITE...]. Exits 1 if a target is missed.
import { cpus, loadavg, totalmem } from "node:os";
import { ask } from "./ask.ts";
import { fleet } from "./fleet.ts";
import { forge } from "./forge.ts";
import { hook } from "./hook.ts";
import { review } from "./review.ts";
import { sandbox } from "./sandbox.ts";
import { scale } from "./scale.ts";
import { startup } from "./startup.ts";
import { type Suite, table } from "./table.ts";
import { vote } from "./vote.ts";
import { week } from "./week.ts";

const SUITES = new Map<string, Suite>(
  Object.entries({ startup, review, week, fleet, vote, forge, sandbox, ask, hook, scale }),
);

const names = Bun.argv.length > 2 ? Bun.argv.slice(2) : [...SUITES.keys()];
const unknown = names.find((name) => !SUITES.has(name));
if (unknown !== undefined) {
  console.error(`There is no suite "${unknown}". Choose from: ${[...SUITES.keys()].join(", ")}.`);
  process.exit(64);
}

const git = (await Bun.$`git --version`.text()).trim();
const memory = `${Math.round(totalmem() / 2 ** 30)} GiB`;
console.log(
  `${process.platform} ${process.arch}, ${cpus().length} × ${cpus()[0]?.model}, ${memory}, Bun ${Bun.version}, ${git}`,
);

const load = (): string | undefined => loadavg()[0]?.toFixed(2);
for (const [name, suite] of [...SUITES].filter(([name]) => names.includes(name))) {
  console.log(`\n${name} (load ${load()} at the start)`);
  const rows = await suite();
  console.log(`${table(rows)}\n(load ${load()} at the end)`);
  if (rows.some(({ target }) => target && !target.met)) process.exitCode = 1;
}

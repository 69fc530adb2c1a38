import { scored } from "../support/judges.ts";
import { AGREE, answerAll, BLOCK, CLEAN, FIXED, finding, reply, Scripted } from "../support/reviewers.ts";

/** Commands that need no agent and no history. */
const LOOKS = [
  ...["work status", "work permissions", "work state-get", "work pick-agents", "vote history", "vote judges --list"],
  ...[
    "leaderboard",
    "agents list",
    "config get",
    "config path",
    "runs list",
    "runs clean --dry-run",
    "doctor",
    "stats",
  ],
  ...["guard ls", "install claude --dry-run", "config import --dry-run", "dashboard --no-open"],
];

/** Commands that undo, or change, what the fixture should hold. */
const CHANGES = [
  ...["forge judge", "forge apply", "forge discard", "work override Hotfix", "work state-set --task-id tax", "demo"],
  ...["agents add kimi --cli opencode", "agents disable kimi", "agents enable kimi", "agents remove kimi"],
  ...["config set timeout 60", "install claude", "uninstall claude", "completions bash"],
];

/** A user's day, through every command that stores something. Returns each command's JSON. */
export async function playScenario(whenStored = undefined) {
  using box = new Scripted(undefined, {
    "src/cart.js": CLEAN,
    ".godmode/config.json": '{"test": "true"} // Policy.\n',
  }).plantBug();
  const outputs = {};
  async function run(name, ...args) {
    const { json } = await box.godmode([...name.split(" "), ...args, "--json"]);
    outputs[name] = [...(outputs[name] ?? []), json];
    return json;
  }

  const lesser = finding({ line: 2, quote: "  let sum = 0;", claim: "Cents overflow the safe integer range." });
  box.script("a", BLOCK);
  box.script("b", reply(false, [lesser]));
  box.script("c", { sh: "echo '401 Unauthorized' >&2; exit 1" });
  await run("work pack");
  const blocked = await run("work review", "--task", "Sum the cart");
  await run("work converge", blocked.run);
  await run("work issues");
  await run("work issues", blocked.issues[0].id);
  await run(
    "work dismiss",
    blocked.issues.find(({ raised_by }) => raised_by[0] === "b").id,
    "--reason",
    "Sums are small",
  );
  box.commit({ "src/cart.js": FIXED });
  box.everyone(reply(true, [answerAll("fixed")]));
  await run("work review");
  await run("work gate");
  await run("work verify", "--allow-dismissed");
  await run("work verify", "--no-such-flag");

  box.everyone(scored(8, [finding({ severity: "low", quote: "  return sum;", claim: "Tax is left out." })]));
  await run("vote", "--judges", "strict,creative", "--share");
  box.everyone({ sh: '[ $GODMODE_ROLE = build ] && echo "$GODMODE_AGENT" > task.txt; say' });
  await run("forge", "Add the file", "--fitness", "test -e task.txt", "--all", "--agents", "a,b");
  await run("forge diff");
  box.everyone(reply(true, [finding({ severity: "low", quote: "  return sum;" })]));
  await run("tribunal", "Is the sum right?", "--rounds", "1");
  await run("review", "a");
  box.everyone("CONFIDENCE: 80\nAPPROACH: Loop once.\nRISKS: None.\nNEEDS: nothing");
  await run("brainstorm", "Add tax");
  await run("campfire", "Tax?", "--rounds", "1");
  await run("ask", "a", "Remember quince.", "--thread", "fruit");
  await run("agents set-reset", "c", "2099-01-01T00:00:00Z");
  await run("runs show", blocked.run);
  box.everyone(AGREE);
  await Promise.all(LOOKS.map((name) => run(name)));
  whenStored?.(box);
  for (const line of CHANGES) await run(line);
  return outputs;
}

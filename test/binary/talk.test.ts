import { expect, test } from "bun:test";
import { readOffer } from "../../src/talk/bids.ts";
import { githubToken } from "../support/fake-credentials.ts";
import { AGREE, BAD_LINE, BLOCK, finding, reply, Scripted } from "../support/reviewers.ts";
import { atTerminal } from "../support/terminal.ts";

const DOWN = { sh: "echo '401 Unauthorized' >&2; exit 1" };
const HOSTILE = "safe \x1b[2J\x1b]0;pwned\x07\x9b1A\rtext";
const bid = (confidence, approach = "Edit the cart.", risk = "Rounding.") =>
  `**Confidence:** ${confidence}%\nAPPROACH: ${approach}\nRISKS:\n- ${risk}\nNEEDS: nothing`;

test.concurrent("ask streams words before the agent ends, from a snapshot that it cannot harm", async () => {
  using box = new Scripted().plantBug();
  const before = box.fingerprint();
  box.script("a", {
    sh: `grep -c 'let sum' src/cart.js; rm src/cart.js; until [ -e ${box.root}/go ]; do sleep 0.05; done; printf '\\tdone'`,
  });
  const child = box.spawn(["ask", "a", "--", "--why?"]);
  const reader = child.stdout.getReader();
  expect(Buffer.from((await reader.read()).value).toString()).toBe("1\n");
  box.write({ "../go": "" });
  reader.releaseLock();
  const rest = Buffer.concat(await Array.fromAsync(child.stdout)).toString();
  expect([await child.exited, rest]).toEqual([0, "\tdone\n"]);
  expect(box.prompts("a")[0]).toEndWith("The user says:\n--why?");
  expect(box.fingerprint()).toBe(before);
});

test.concurrent("ask remembers by --continue, --thread and config, and only then", async () => {
  using box = new Scripted();
  const heard = async (agent, ...args) => {
    await box.godmode(["ask", agent, ...args]);
    return box
      .prompts(agent)
      .at(-1)
      .match(/word-\w+/g)
      .join(" ");
  };
  box.everyone("Noted.");
  expect(await heard("a", "word-1")).toBe("word-1");
  expect(await heard("a", "word-2", "--continue")).toBe("word-1 word-2");
  expect(await heard("a", "word-3", "--thread", "x")).toBe("word-3");
  expect(await heard("b", "word-4", "--thread", "x")).toBe("word-3 word-4");
  box.settings.agents.a.conversational = false;
  box.set({ conversational: true });
  expect(await heard("a", "word-5")).toBe("word-5");
  expect(await heard("b", "word-6")).toBe("word-3 word-4 word-6");
  expect(await heard("b", "word-7", "--new")).toBe("word-7");
});

test.concurrent("ask attaches piped input, masked, and does not wait on a silent pipe", async () => {
  using box = new Scripted(undefined, null);
  const stdin = `log line ${githubToken()}`;
  expect((await box.godmode(["ask", "a", "Explain"], { stdin })).exit).toBe(0);
  const { run } = (await box.godmode(["ask", "b", "Explain", "--async", "--json"], { stdin })).json;
  expect((await box.godmode(["runs", "wait", run])).json.text).toBe(AGREE.replace("## DONE\n", ""));
  for (const name of ["a", "b"]) expect(box.prompts(name)[0]).toMatch(/no project files[\s\S]*log line \[masked\]/);
  expect((await box.godmode(["ask", "a", "Explain"], { stdin: "pipe" })).exit).toBe(0);
  box.script("a", DOWN);
  expect(await box.godmode(["ask", "a", "Explain"])).toMatchObject({
    exit: 2,
    stdout: "",
    stderr: expect.stringContaining("auth"),
  });
});

test.concurrent("review gives one checked opinion, which no gate sees", async () => {
  using box = new Scripted({ a: "openai" }).plantBug();
  box.script("a", reply(false, [finding({ line: 99 })]), AGREE);
  const { exit, stdout } = await box.godmode(["review", "a", "branch:main", "--focus", "security"]);
  expect([exit, stdout.includes("src/cart.js:3")]).toEqual([1, true]);
  expect(box.prompts("a")[0]).toContain("<focus><![CDATA[security]]></focus>");
  expect((await box.godmode(["review", "a"])).exit).toBe(0);
  expect((await box.godmode(["work", "gate", "--test", "true", "--json"])).json).toMatchObject({
    decision: "incomplete",
    blockers: [],
  });
  expect((await box.godmode(["review", "a", "branch:mian"])).exit).toBe(64);
  box.script("a", "Looks fine to me.");
  expect(await box.godmode(["review", "a", "--json"])).toMatchObject({
    exit: 2,
    json: { unparsed: "Looks fine to me." },
  });
});

test.concurrent("a campfire starts blind, survives a failure, and can be continued", async () => {
  using box = new Scripted();
  box.script("a", "Apples.");
  box.script("b", "Berries.");
  box.script("c", DOWN);
  const { exit, json } = await box.godmode(["think", "Which fruit?", "--json"]);
  expect([exit, json.turns.map(({ agent, round }) => agent + round)]).toEqual([0, ["a1", "b1", "c1", "a2", "b2"]]);
  expect(box.prompts("a").map((prompt) => prompt.includes("Berries."))).toEqual([false, true]);
  await box.godmode(["campfire", "--continue", "And nuts?", "--rounds", "1"]);
  expect(box.prompts("a").at(-1)).toMatch(/Which fruit\?[\s\S]*Berries[\s\S]*And nuts\?/);
  box.everyone(DOWN);
  expect((await box.godmode(["talk", "Anyone?"])).exit).toBe(2);
});

test.concurrent("one agent is seated several times, outside a repository too, and the report says so", async () => {
  using box = new Scripted({ a: "openai" }, null);
  box.script("a", `${"A long thought. ".repeat(2000)}`);
  const { stdout } = await box.godmode(["campfire", "Topic"]);
  expect(stdout).toMatch(/a#3[\s\S]*seated 3 times[\s\S]*no code was in view/);
  expect(Buffer.byteLength(stdout)).toBeLessThan(8000);
});

test.concurrent("a bid is set against the agent's forge record, and a close call names no one", async () => {
  using box = new Scripted({ a: "openai", b: "google" });
  const brainstorm = () => box.godmode(["brainstorm", "Fix the user's cart", "--json"]);
  box.script("a", bid(90, "Rewrite the loop with reduce.", "Overflow of large sums."));
  box.script("b", bid(82));
  expect((await brainstorm()).json).toMatchObject({
    recommended: null,
    bids: [{ confidence: 90, calibrated: null }, { confidence: 82 }],
  });

  box.script("a", { sh: "echo wrong > x; echo Done." });
  for (const _ of [1, 2]) await box.godmode(["forge", "Fix it", "--fitness", "grep -qs right x", "--agents", "a"]);
  box.script("a", bid(90, "Rewrite the loop with reduce.", "Overflow of large sums."));
  const { json } = await brainstorm();
  expect(json).toMatchObject({
    recommended: "b",
    bids: [{ calibrated: 60, record: { tried: 2, passed: 0 } }, { calibrated: null }],
  });
  expect(json.command).toBe("godmode forge --starter b 'Fix the user'\\''s cart'");
  box.everyone("I would rather not.");
  expect((await brainstorm()).exit).toBe(2);
});

test.each([
  ["CONFIDENCE: 75\nAPPROACH: x", 75],
  ["## Confidence\nabout 0.8\n## Approach\nx", 80],
  ["<confidence>7/10</confidence><approach>x</approach>", 70],
  ["CONFIDENCE: 1%\r\nAPPROACH: x", 1],
  ["CONFIDENCE: 4/5\nAPPROACH: x", 80],
  ["CONFIDENCE: 8 out of 10\nAPPROACH: x", 80],
  ["CONFIDENCE: 1.0\nAPPROACH: x", 100],
  ["CONFIDENCE: 250\nAPPROACH: x", undefined],
  ["CONFIDENCE: a whole number from 0 to 100\nAPPROACH: x", undefined],
])("the bid %j reads as %p", (text, confidence) => {
  expect(readOffer(text)?.confidence).toBe(confidence);
});

test.concurrent("model text cannot move the cursor or retitle the terminal", async () => {
  using box = new Scripted({ a: "openai" }).plantBug();
  box.script("a", `${bid(50, HOSTILE, HOSTILE)}\n${BLOCK.replace("As listed.", HOSTILE)}`);
  for (const args of [
    ["ask", "a", "Hi"],
    ["review", "a"],
    ["campfire", "Hi"],
    ["campfire", "Hi", "--json"],
    ["brainstorm", "Hi"],
  ]) {
    const { stdout, stderr } = await box.godmode(args);
    expect(stdout).toContain("safe");
    expect(stdout + stderr).not.toMatch(/[^\P{Cc}\n]/u);
  }
});

test.concurrent("a line break or colour that arrives in two pieces neither shows nor repeats the answer", async () => {
  using box = new Scripted({ a: "openai" }, null);
  box.script("a", { sh: "printf 'one\\r'; sleep 0.2; printf '\\n\\033[3'; sleep 0.2; printf '1mtwo'" });
  expect((await box.godmode(["ask", "a", "Count"])).stdout).toBe("one\ntwo\n");
});

test.concurrent("a forgotten agent and flags that contradict each other are named", async () => {
  using box = new Scripted();
  expect((await box.godmode(["review", "last", "commit"])).stderr).toContain("AGENT is missing");
  expect((await box.godmode(["ask", "a", "Why?", "--new", "--thread", "x"])).stderr).toContain("do not go together");
  expect(box.calls().a).toBe(0);
});

test("a bid that sees no risk lists none", () => {
  expect(readOffer(bid(80, "Edit the cart.", "None.")).risks).toEqual([]);
});

test("review AGENT obeys a dismissal, as work review does", async () => {
  using box = new Scripted().plantBug();
  box.everyone(BLOCK);
  expect((await box.godmode(["review", "a"])).exit).toBe(1);
  const [{ id }] = (await box.review()).json.issues;
  await box.godmode(["work", "dismiss", id, "--reason", "The list always ends in a sentinel"]);
  const { exit, json } = await box.godmode(["review", "a", "--json"]);
  expect(exit).toBe(0);
  expect(json.issues).toMatchObject([{ id, status: "dismissed", blocking: false }]);
});

test.concurrent.each([
  ["campfire", "Use a ContextVar.", "Do not use a ContextVar."],
  ["brainstorm", bid(80, "Use a ContextVar."), bid(80, "Do not use a ContextVar.")],
])("at a terminal one more turn sums up a %s; elsewhere nobody is paid to", async (command, first, second) => {
  using box = new Scripted({ a: "openai", b: "google" });
  box.script("a", { sh: "[ $GODMODE_ROLE = summary ] && echo '**Where they differ**: on it.' || say", reply: first });
  box.script("b", second);
  const summaries = () => box.prompts("a").filter((prompt) => prompt.startsWith("<summary>"));
  const { stdout } = await box.godmode([command, "Make it async-safe"]);
  await atTerminal(box, [command, "Make it async-safe"], { CLAUDECODE: "1" });
  expect([summaries(), stdout.includes("differ")]).toEqual([[], false]);

  const shown = await atTerminal(box, [command, "Make it async-safe"]);
  expect(shown).toMatch(/A model's reading, by a .*\n│ Where they differ: on it\./);
  expect(summaries()).toEqual([expect.stringMatching(/async-safe.*Use a ContextVar.*Do not use a ContextVar/s)]);
});

test.concurrent("after a summary, which may prefer anyone, a brainstorm has a command for each bidder", async () => {
  using box = new Scripted({ a: "openai", b: "google" });
  box.script("a", { sh: "[ $GODMODE_ROLE = summary ] && echo 'Take a.' || say", reply: bid(50, "Add a setting.") });
  box.script("b", bid(90, "Clamp it."));
  const starters = (text) => text.match(/(?<=--starter )\w+/g);
  const { stdout } = await box.godmode(["brainstorm", "Cap it"]);
  expect([starters(stdout), starters(await atTerminal(box, ["brainstorm", "Cap it"]))]).toEqual([["b"], ["b", "a"]]);
  expect(stdout).toContain("no forge record in unclassified tasks");
});

test.concurrent("a campfire that is continued keeps its topic, and no answer ends in the end marker", async () => {
  using box = new Scripted({ a: "openai", b: "google" });
  box.everyone("Apples.\n\n## DONE\n");
  await box.godmode(["campfire", "Which fruit?", "--context", "It is winter."]);
  const { stdout } = await box.godmode(["campfire", "--continue", "And nuts?"]);
  expect(stdout).toMatch(/^Campfire: Which fruit\?\nYou add: +And nuts\?/);
  expect(box.prompts("a").at(-1)).toMatch(/<topic>.*Which fruit/);
  expect(stdout + box.prompts("a").at(-1)).not.toContain("DONE");
  box.script("a", { sh: "printf '## Dates\\n## DO'; sleep 0.2; echo NE" });
  expect((await box.godmode(["ask", "a", "Which?"])).stdout).toBe("## Dates\n");
});

test("code in a bid keeps its fence and its closing tags, and a fence round the whole bid goes", () => {
  const approach = "Wrap it:\n```html\n<b>\n  total\n</b>\n```";
  expect(readOffer(bid(80, approach)).approach).toBe(approach);
  expect(readOffer(`Here:\n\`\`\`text\n${bid(80)}\n\`\`\``)).toMatchObject({ confidence: 80, needs: "nothing" });
});

test.concurrent("at a terminal an answer is rendered and wrapped between words; a pipe gets it as written", async () => {
  using box = new Scripted({ a: "openai" });
  const answer = `**Yes.** ${"unbreakable ".repeat(20).trim()}\n\n\`\`\`py\nif x:\n\n    y()\n\`\`\`\n`;
  box.script("a", answer);
  expect((await box.godmode(["ask", "a", "Well?"])).stdout).toBe(answer);
  const lines = (await atTerminal(box, ["ask", "a", "Well?"])).split("\n");
  expect(lines.filter((line) => line.length > 80)).toEqual([]);
  expect(lines.join("\n")).toMatch(/Yes\. (unbreakable\s+){20}.*if x:\n│ ?\n│ {5}y\(\)/s);
});

test.concurrent.each(["tribunal", "campfire", "brainstorm"])(
  "a %s about this change is shown its diff",
  async (command) => {
    using box = new Scripted({ a: "openai" }).plantBug();
    box.commit({ "big.txt": "filler\n".repeat(20_000) });
    box.write({ ".env": "PASSWORD=hunter2hunter2\n", "notes.txt": `uncommitted ${githubToken()}\n` });
    const { json } = await box.godmode([command, "Is this change safe?", "--json"]);
    expect(json.notes.join(" ")).toMatch(
      /sent your diff: feature against main.*2 of 4 changed files.*: big\.txt, \.env/,
    );
    const [prompt] = box.prompts("a");
    for (const shown of [`+${BAD_LINE}`, "-  return items.reduce", "+uncommitted [masked]", "big.txt +20000"]) {
      expect(prompt).toContain(shown);
    }
    expect(prompt).not.toMatch(/hunter2|filler/);
  },
);

test.concurrent("of a diff that does not fit, a debate gets the source first, and is told of the rest", async () => {
  using box = new Scripted({ a: "openai" }).plantBug();
  const text = (word) => `${word}\n`.repeat(4000);
  box.write({ "CHANGES.md": text("prose"), "a.test.js": text("tests"), "src/z.js": text("source") });
  await box.godmode(["campfire", "Is it sound?", "--rounds", "1"]);
  const [prompt] = box.prompts("a");
  expect(["+source", "+tests", "+prose"].map((line) => prompt.includes(line))).toEqual([true, false, false]);
  expect(prompt).toMatch(/their diff is not shown.*added CHANGES\.md.*added a\.test\.js/s);
});

test.concurrent("a branch that is too large to review does not stop a debate", async () => {
  using box = new Scripted({ a: "openai" }).plantBug();
  box.commit(Object.fromEntries(Array.from({ length: 20_001 }, (_, at) => [`vendor/${at}`, ""])));
  box.set({ exclude: ["vendor/"] });
  expect((await box.review()).json.error.code).toBe("change.too_large");
  expect((await box.godmode(["campfire", "Tabs or spaces?", "--rounds", "1"])).exit).toBe(0);
});

test.concurrent("an agent with a small limit gets only as much of the diff as leaves room to talk", async () => {
  using box = new Scripted({ a: { lineage: "openai", pack_limit: 20_000 }, b: "google" }).plantBug();
  box.write({ "long.txt": "A long line.\n".repeat(2000) });
  box.everyone("Yes.");
  await box.godmode(["campfire", "Is it sound?", "--rounds", "1"]);
  const [[small], [usual]] = [box.prompts("a"), box.prompts("b")];
  expect(small).toMatch(/i <= items.*<other-changed-files>.*long\.txt/s);
  expect([small.includes("A long line."), usual.includes("A long line.")]).toEqual([false, true]);
});

import { expect, test } from "bun:test";
import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { openRepo } from "../../src/repo/open.ts";
import { GodmodeError } from "../../src/system/errors.ts";
import { BUILT_IN_JUDGES } from "../../src/vote/judges/built-in.ts";
import { committedJudges, userJudges, workingJudges } from "../../src/vote/judges/custom.ts";
import { Sandbox, writeFiles } from "../support/sandbox.ts";

const OWL = `---
type: owl
title: Night reviewer
name: Ольга
emoji: 🦉
weight: 1.25
tier: strong
focus: [Clocks, time zones]
---
Check every date.

---
- Leap years
`;
const judgeWith = (settings) => `---\n${settings}\n---\nCheck it.\n`;

async function read(files) {
  using box = new Sandbox();
  writeFiles(join(box.repo, ".godmode/judges"), files);
  return await workingJudges(box.repo);
}

test("the ten judges have their weights and tiers, and checklists that leave the score alone", () => {
  expect(BUILT_IN_JUDGES.map(({ type, weight, tier }) => `${type} ${weight} ${tier}`)).toEqual([
    "security_focused 2 strong",
    "architecture_guru 1.8 strong",
    "strict 1.7 strong",
    "testing_expert 1.6 strong",
    "performance_focused 1.5 strong",
    "detail_oriented 1.2 light",
    "maintenance_focused 1.2 light",
    "user_experience 1.1 light",
    "supportive 1 light",
    "creative 1 light",
  ]);
  expect(new Set(BUILT_IN_JUDGES.map(({ checklist }) => checklist)).size).toBe(10);
  for (const { checklist } of BUILT_IN_JUDGES) {
    expect(checklist).toMatch(/^- .*^Voice: /ms);
    expect(checklist).not.toMatch(/\b(scor\w+|rating|grade|verdict|\d+)\b/i);
  }
});

test.each([
  ["as written", OWL],
  ["with a BOM and CRLF", `\uFEFF${OWL.replaceAll("\n", "\r\n")}`],
  ["in UTF-16", Buffer.from(`\uFEFF${OWL}`, "utf16le")],
  ["with stray spaces", `\n\n${OWL.replaceAll("\n", "  \n")}\n`],
  ["in capitals", OWL.replace(/^\w+:|owl|strong/gm, (word) => word.toUpperCase())],
  ["with the other keys", OWL.replace("type", "key").replace("weight", "vote_weight").replace("focus", "description")],
  ["with a description too", OWL.replace("tier", "description: Stays up late # and wakes early\ntier")],
  ["with a quoted weight", OWL.replace("1.25", '"1.250"')],
])("a judge %s", async (_, content) => {
  expect(await read({ "night.MD": content })).toEqual([
    {
      type: "owl",
      weight: 1.25,
      tier: "strong",
      focus: "Clocks, time zones",
      checklist: "Check every date.\n\n---\n- Leap years",
      custom: { title: "Night reviewer", name: "Ольга", emoji: "🦉", source: ".godmode/judges/night.MD" },
    },
  ]);
});

test("every setting has a default, and other files are skipped", async () => {
  const others = { "ReadMe.md": "Ours.", "notes.txt": "x", "._a.md": "\0", "old.md/a.md": "x" };
  expect(await read({ ...others, "Data Model.md": judgeWith("emoji:"), "z.md": "---\n---\nLook." })).toMatchObject([
    { type: "data_model", weight: 1, tier: "light", focus: "Data model", custom: { title: "Data model" } },
    { type: "z", checklist: "Look." },
  ]);
});

test("every weight of two decimals is taken exactly", async () => {
  const weights = [0.01, 0.07, 0.29, 1.1, 4.35, 9.99, 10];
  const files = Object.fromEntries(weights.map((weight, at) => [`j${at}.md`, judgeWith(`weight: ${weight}`)]));
  expect((await read(files)).map(({ weight }) => weight)).toEqual(weights);
});

test.each(
  [
    ["", /no front matter/],
    ["Check it.", /no front matter/],
    ["---\nweight: 1\nCheck it.", /not closed/],
    [judgeWith("title: [a"), /not valid YAML/],
    [judgeWith("- a"), /not a set of keys/],
    [judgeWith("wieght: 2"), /wieght is not a key.*Did you mean weight\?/],
    [judgeWith("constructor: 2"), /constructor is not a key/],
    [judgeWith("weight: 2\nvote_weight: 3"), /weight is set twice/],
    [judgeWith("weight: 2\nweight: 3"), /weight is set twice/],
    ...["0", "-1", "10.01", "1.234", "1,5", "heavy", ".nan", "true", "[1]"].map((weight) => [
      judgeWith(`weight: ${weight}`),
      /weight does not fit.*above 0 and at most 10/,
    ]),
    [judgeWith("tier: huge"), /strong or light/],
    [judgeWith("type: ../up"), /type does not fit/],
    [judgeWith("type: a,b"), /type does not fit/],
    [judgeWith("emoji: an owl"), /emoji does not fit/],
    [judgeWith("type: Security-Focused"), /built-in/],
    [judgeWith("type: A"), /also that of \.godmode\/judges\/a\.md/],
    ["---\nweight: 1\n---\n \n", /no checklist/],
    ["---\n\0", /not a text file/],
    [judgeWith(`# ${"x".repeat(64_000)}`), /over 64 KB/],
  ].map(([content, fault]) => [fault, content]),
)("a bad judge is named with its fault: %p", async (fault, content) => {
  const error = await read({ "a.md": judgeWith(""), "bad.md": content }).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(GodmodeError);
  expect(error.message).toContain(".godmode/judges/bad.md:");
  expect(`${error.message} ${error.hint}`).toMatch(fault);
});

test("a title cannot carry control codes or a second line", async () => {
  const [judge] = await read({ "a.md": judgeWith('title: "One\\ntwo\\u0007"') });
  expect(judge.custom.title).toBe("One two");
});

test("committed judges are those of the commit, links aside", async () => {
  using box = new Sandbox({ "a.txt": "a" });
  const bare = box.git("rev-parse", "HEAD");
  box.write({ ".godmode/judges/сова.md": OWL, ".godmode/judges/README.md": "x", ".godmode/judges/old/a.md": "x" });
  symlinkSync("сова.md", join(box.repo, ".godmode/judges/link.md"));
  const commit = box.commit({});
  const working = await workingJudges(box.repo);
  const large = box.commit({ ".godmode/judges/сова.md": OWL.repeat(1000) });
  const repo = await openRepo(box.machine());

  expect(working).toMatchObject([{ type: "owl" }]);
  expect(await committedJudges(repo, commit)).toEqual(working);
  await expect(committedJudges(repo, large)).rejects.toThrow("over 64 KB");

  const calls = [];
  const counted = { ...repo, own: (args) => calls.push(args) && repo.own(args) };
  expect([await committedJudges(counted, null), await committedJudges(counted, bare)]).toEqual([[], []]);
  expect(calls).toHaveLength(1);
});

test.each([".godmode", ".godmode/judges"])("a link at %s is not followed", async (path) => {
  using box = new Sandbox();
  writeFiles(box.home, { ".godmode/judges/owl.md": OWL });
  mkdirSync(join(box.repo, path, ".."), { recursive: true });
  symlinkSync(join(box.home, path), join(box.repo, path));
  expect(await workingJudges(box.repo)).toEqual([]);
});

test("the user's own judges may be links, and a broken one is named", async () => {
  using box = new Sandbox();
  expect(await userJudges(box.paths)).toEqual([]);
  const source = join(box.paths.config, "judges/owl.md");
  mkdirSync(join(source, ".."), { recursive: true });
  symlinkSync(join(box.home, "owl.md"), source);
  await expect(userJudges(box.paths)).rejects.toThrow(`${source}: it is a link`);
  writeFiles(box.home, { "owl.md": OWL });
  expect(await userJudges(box.paths)).toMatchObject([{ type: "owl", custom: { source } }]);
});

import { expect, test } from "bun:test";
import { rmSync, symlinkSync } from "node:fs";
import { CLEAN, Scripted } from "../support/reviewers.ts";

const noRepository = (box) => rmSync(`${box.repo}/.git`, { recursive: true });
const linkedPlans = (box) => {
  box.write({ "../private/diary.md": "Dear diary" });
  symlinkSync("../private", `${box.repo}/planning`);
};

test.concurrent.each([
  ["no repository", [], 64, /git repository/, noRepository],
  ["a mistyped ref", ["--diff-ref", "mian"], 64, /mian/],
  ["a mistyped path", ["--planning-doc", "nope.md"], 64, /nope.md.*no such file/],
  ["a mistyped flag", ["--tsak", "x"], 64, /Did you mean --task/],
  ["a mistyped agent", ["--agents", "a,zzz"], 64, /zzz/],
  ["a mistyped author", ["--author", "antropic"], 64, /Did you mean anthropic/],
  ["a task that reads as --help", ["--task", "--help"], 64, /--task needs a value/],
  ["stdin named twice", ["--task", "-", "--context", "-"], 64, /Only one value/],
  ["no lineages", ["--lineages", "0"], 64, /from 1/],
  ["a secret file", ["--extra-files", ".env"], 64, /secret/, (box) => box.write({ ".env": "A=1" })],
  ["plans behind a link", ["--mode", "plan"], 64, /no plan/, linkedPlans],
  ["a broken config", [], 64, /config.json/, (box) => box.configure("{ agents: ")],
  ["no agent", [], 2, /No agent is installed.*doctor/, (box) => box.configure({})],
  ["no change", [], 2, /Nothing to review/, (box) => box.write({ "src/cart.js": CLEAN })],
])("%s is explained before anyone is asked", async (_, flags, code, explanation, prepare = undefined) => {
  using box = new Scripted({ a: "openai" }).plantBug();
  prepare?.(box);
  const { exit, json } = await box.review(...flags);
  expect([exit, box.calls().a]).toEqual([code, 0]);
  expect(`${json.error.message} ${json.error.hint}`).toMatch(explanation);
});

import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { codexEditor, readCodexScreen } from "../../src/agents/codex/screen.ts";

const [RESTING, SPINNING] = ["repo", "⠹ repo"];
const capture = (name) => readFileSync(`${import.meta.dir}/../fixtures/screens/codex/${name}.txt`, "utf8");

test.each([
  ["idle", RESTING, { state: "idle" }],
  ["after-error", RESTING, { state: "idle" }],
  ["quoting", RESTING, { state: "idle" }],
  ["working", SPINNING, { state: "working" }],
  ["retrying", SPINNING, { state: "error", failure: { kind: "provider" } }],
  ["picker", RESTING, { state: "popup", keys: ["Escape"] }],
  ["trust-restricted", "", { state: "popup", keys: ["Enter"] }],
  ["model-upgrade", "", { state: "popup", keys: ["Down", "Enter"] }],
  ["logged-out", "", { state: "error", failure: { kind: "auth" } }],
])("%s", (name, title, state) => {
  expect(readCodexScreen({ text: capture(name), title })).toMatchObject(state);
});

test("the input box without the status line is not ready", () => {
  const text = capture("idle").replace(/^ {2}GPT.*\n/m, "");
  expect(readCodexScreen({ text, title: "" })).toEqual({ state: "starting" });
});

test.each(["1/5 (3m 2s", "2/5 (4s"])("Reconnecting... %s is let be", (progress) => {
  const text = capture("retrying").replace(/\d\/5 \(\d+s/, progress);
  expect(readCodexScreen({ text, title: SPINNING })).toEqual({ state: "working" });
});

test.each(["logged-out", "model-upgrade", "retrying"])("an answer that shows %s triggers nothing", (name) => {
  const text = capture("idle").replace(/^(?=─)/m, () => `• Look:\n${capture(name).replace(/^/gm, "  ")}\n`);
  expect([RESTING, SPINNING].map((title) => readCodexScreen({ text, title }).state)).toEqual(["idle", "working"]);
});

test("only a screen without a conversation is fresh", () => {
  const isFresh = (name) => codexEditor.isFresh({ text: capture(name), title: RESTING });
  expect(["cleared", "quoting"].map(isFresh)).toEqual([true, false]);
});

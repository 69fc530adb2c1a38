import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { claudeEditor, readClaudeScreen } from "../../src/agents/claude/screen.ts";

const capture = (name) => readFileSync(`${import.meta.dir}/../fixtures/screens/claude/${name}.txt`, "utf8");
const read = (text) => readClaudeScreen({ text, title: "" });

test.each([
  ["idle", { state: "idle" }],
  ["after-error", { state: "idle" }],
  ["quoting", { state: "idle" }],
  ["working", { state: "working" }],
  ["retrying", { state: "working" }],
  ["long-retry", { state: "error", failure: { kind: "provider" } }],
  ["picker", { state: "popup", name: "Select model", keys: ["Escape"] }],
  ["permission-shell", { state: "permission", request: { action: { kind: "other" } } }],
  ["trust", { state: "error" }],
  ["api-key", { state: "error" }],
])("%s", (name, state) => {
  expect(read(capture(name))).toMatchObject(state);
});

test("a blank screen is still starting", () => {
  expect(read("\n\n")).toEqual({ state: "starting" });
});

test.each(["30s", "2m 5s", "1h"])("a wait of %s for the next retry is an error", (wait) => {
  const text = capture("retrying").replace(/500 boom · retrying in \d+s/, `429 Slow down · retrying in ${wait}`);
  expect(read(text)).toMatchObject({ state: "error", failure: { kind: "rate_limit" } });
});

test.each(["trust", "permission-shell", "picker", "retrying"])("an answer that shows %s triggers nothing", (name) => {
  const quoted = capture(name)
    .replace(/in \d+s/, "in 50s")
    .replace(/^/gm, "  ");
  for (const state of ["idle", "working"]) {
    const text = capture(state).replace(/^(?=─)/m, () => `● Look:\n${quoted}\n`);
    expect(read(text)).toEqual({ state });
  }
});

test("only a screen without a conversation is fresh, and a dialog has no input box", () => {
  const screen = (name) => ({ text: capture(name), title: "" });
  expect(["cleared", "quoting"].map((name) => claudeEditor.isFresh(screen(name)))).toEqual([true, false]);
  expect(claudeEditor.inputRows(screen("idle"))).toHaveLength(1);
  expect(claudeEditor.inputRows(screen("permission-shell"))).toEqual([]);
});

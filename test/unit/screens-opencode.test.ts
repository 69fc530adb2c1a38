import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { readOpenCodeScreen } from "../../src/agents/opencode/screen.ts";

const [HOME, SESSION] = ["OpenCode", "OC | godmode"];
const DIALOG_HEADING = `${" ".repeat(34)}Commands${" ".repeat(41)}esc\n`;
const capture = (name) => readFileSync(`${import.meta.dir}/../fixtures/screens/opencode/${name}.txt`, "utf8");

test.each([
  ["idle", HOME, "idle"],
  ["after-error", SESSION, "idle"],
  ["working", SESSION, "working"],
])("%s", (name, title, state) => {
  expect(readOpenCodeScreen({ text: capture(name), title })).toEqual({ state });
});

test("a blank screen is still starting", () => {
  expect(readOpenCodeScreen({ text: "\n", title: "" })).toEqual({ state: "starting" });
});

test("a dialog over the home screen is closed", () => {
  const text = DIALOG_HEADING + capture("idle");
  expect(readOpenCodeScreen({ text, title: HOME })).toEqual({ state: "popup", name: "Commands", keys: ["Escape"] });
});

test("an answer that shows a footer or a dialog triggers nothing", () => {
  const text = capture("working") + DIALOG_HEADING + capture("after-error");
  expect(readOpenCodeScreen({ text, title: SESSION })).toEqual({ state: "idle" });
});

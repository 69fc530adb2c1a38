import { describe, expect, test } from "bun:test";
import { readScreen, showsConversation, stopKey, typedText } from "../../src/agents/gemini/screen.ts";
import { turnEnd } from "../../src/agents/gemini/session-log.ts";
import { foldLongLines } from "../../src/agents/gemini/tui.ts";
import { titledCapture } from "../support/titled-capture.ts";

const capture = (name) => titledCapture("gemini", name);
const failed = (kind) => ({ state: "error", failure: { kind } });

describe("Gemini's screen", () => {
  test.each([
    ["authenticating", { state: "starting" }],
    ["idle", { state: "idle" }],
    ["quoting", { state: "idle" }],
    ["recovered", { state: "idle" }],
    ["cancelled", { state: "idle" }],
    ["working", { state: "working" }],
    ["retrying", { state: "working" }],
    ["picker", { state: "popup", name: "Select Model", keys: ["Escape"] }],
    ["login", failed("auth")],
    ["error-401", failed("auth")],
    ["error-500", failed("provider")],
    ["quota", failed("quota")],
    ["quota-stopped", failed("quota")],
    ["rate-limit-stopped", failed("rate_limit")],
    ["empty", failed("empty")],
  ])("%s", (name, state) => {
    expect(readScreen(capture(name))).toMatchObject(state);
  });

  test("only a real dialog has a key to stop, and no input box", () => {
    expect([stopKey(capture("quota")), typedText(capture("quota"))]).toEqual(["2", undefined]);
    expect([stopKey(capture("quoting")), typedText(capture("quoting"))]).toEqual([undefined, ""]);
  });

  test("shows when the conversation is gone", () => {
    expect(["recovered", "cleared"].map((name) => showsConversation(capture(name)))).toEqual([true, false]);
  });
});

describe("the end of Gemini's turn", () => {
  const tokens = { input: 100, output: 10, cached: 5 };
  const prompt = { id: "p", type: "user", content: [{ text: "Review." }] };
  const earlier = { id: "e", type: "gemini", content: "Old answer.", tokens };
  const comment = { id: "c", type: "gemini", content: "Let me look.", tokens };
  const result = { id: "r", type: "user", content: [{ functionResponse: {} }] };
  const answer = { id: "a", type: "gemini", content: "Done.", tokens, model: "flash" };
  const start = [earlier, prompt, comment, { ...comment, toolCalls: [{}] }, result];
  const end = (...messages) => turnEnd(messages.map((message) => JSON.stringify(message)).join("\n"));

  test("is its last message, with the usage of this turn", () => {
    const usage = { input_tokens: 200, output_tokens: 20, cached_tokens: 10 };
    expect(end(...start, answer, { $set: {} })).toEqual({
      type: "reply",
      text: "Done.",
      usage,
      promptTokens: 100,
      model: "flash",
    });
  });

  test("is never commentary or an earlier answer", () => {
    expect([end(...start), end(earlier, prompt), end()]).toEqual(Array(3).fill({ type: "look" }));
  });

  test("is a failure after an error or a cut", () => {
    const error = { id: "x", type: "error", content: "[API Error: status 503]" };
    const cut = { id: "x", type: "info", content: "⚠️  Response truncated due to token limits." };
    expect(end(...start, error).failure.kind).toBe("provider");
    expect(end(...start, answer, cut).failure.kind).toBe("empty");
  });
});

test("only a line that Gemini would cut is folded, and nothing of it is lost", () => {
  const short = `a@b.c\r\n${"x".repeat(2000)}\n`;
  expect(foldLongLines(short)).toBe(short);

  const pack = `${short}${"😀é".repeat(3000)}\nend`;
  const [note, ...rows] = foldLongLines(pack).split("\n");
  expect(note).toContain("folded");
  expect(rows.every((row) => row.length <= 2000 && row.isWellFormed())).toBe(true);
  expect(rows.join("\n").replaceAll("⤶\n", "")).toBe(pack);
});

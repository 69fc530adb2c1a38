import { describe, expect, test } from "bun:test";
import { Output } from "../../src/agents/qwen/output.ts";
import { readScreen, showsConversation, typedText } from "../../src/agents/qwen/screen.ts";
import { titledCapture } from "../support/titled-capture.ts";

const capture = (name) => titledCapture("qwen", name);

describe("Qwen's screen", () => {
  test.each([
    ["idle", { state: "idle" }],
    ["quoting", { state: "idle" }],
    ["recovered", { state: "idle" }],
    ["cancelled", { state: "idle" }],
    ["working", { state: "working" }],
    ["retrying", { state: "working" }],
    ["picker", { state: "popup", name: "Select Model", keys: ["Escape"] }],
    ["login", { state: "error", failure: { kind: "auth" } }],
    ["error-401", { state: "error", failure: { kind: "auth", message: "[API Error: 401 bad key]" } }],
    ["permission", { request: { action: { kind: "other", detail: "ReadFile /home/user/.qwen/settings.json" } } }],
  ])("%s", (name, state) => {
    expect(readScreen(capture(name))).toMatchObject(state);
  });

  test("is starting while blank", () => {
    expect(readScreen({ title: "", text: "" })).toEqual({ state: "starting" });
  });

  test("has no input box under a dialog", () => {
    expect(["quoting", "picker", "permission"].map((name) => typedText(capture(name)))).toEqual([
      "",
      undefined,
      undefined,
    ]);
  });

  test("shows when the conversation is gone", () => {
    expect(["recovered", "cleared"].map((name) => showsConversation(capture(name)))).toEqual([true, false]);
  });
});

describe("Qwen's events", () => {
  const outputWith = (log) => new Output({ cutOff: false, failures: 0, sizes: [], ...log }, () => async () => true);
  const said = (text, input_tokens) =>
    JSON.stringify({
      type: "assistant",
      message: { content: [{ type: "text", text }], usage: { input_tokens, output_tokens: 0 } },
    });
  const ERROR = "[API Error: 401 bad key]";

  test.each([
    ["an answer", said("Done.", 9), {}, { type: "reply", text: "Done." }],
    ["an answer with no usage", said("Done.", 0), { answer: "Done." }, { type: "reply", text: "Done." }],
    ["an answer after a false start", said("DoDone.", 9), { answer: "Done." }, { type: "reply", text: "Done." }],
    ["an answer that quotes an error", said(ERROR, 9), { answer: ERROR }, { type: "reply" }],
    ["commentary that quotes an error", said(ERROR, 0), {}, { type: "look" }],
    ["an error after some words", said(`Well${ERROR}`, 0), { failures: 1 }, { failure: { kind: "auth" } }],
    ["an error with usage", said(ERROR, 9), {}, { type: "failure" }],
    ["an answer after a compaction", said("Done.", 9), { sizes: [900, 300] }, { failure: { kind: "too_large" } }],
    ["a cut answer", said("Do", 9), { cutOff: true }, { failure: { kind: "empty" } }],
  ])("%s", (_name, line, log, event) => {
    expect(outputWith(log).read(line)).toMatchObject(event);
  });

  test("commentary is no answer", () => {
    expect(outputWith({}).read(said("Let me look.", 0))).toBeUndefined();
  });

  test("a request waits until the next prompt", () => {
    const output = outputWith({});
    const request = { tool_name: "read_file", input: { file_path: "/a b" } };
    const event = output.read(JSON.stringify({ type: "control_request", request_id: "1", request }));
    expect(event.request.action).toEqual({ kind: "read", path: "/a b" });
    expect([...output.waiting.keys()]).toEqual(["1"]);

    const prompt = { type: "user", message: { content: [{ type: "text", text: "Go on." }] } };
    expect(output.read(JSON.stringify(prompt))).toEqual({ type: "received" });
    expect(output.waiting.size).toBe(0);
  });
});

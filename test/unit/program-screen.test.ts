import { expect, test } from "bun:test";
import { readProgramScreen } from "../../src/agents/command/screen.ts";

const read = (...rows) => readProgramScreen({ text: `${rows.join("\n")}\n\n`, title: "" });
const MENU = ["› 1. Yes, proceed (y)", "  2. Yes, and don't ask again", "  3. No (esc)", "Press enter to confirm"];
const ASKS = "Would you like to run the following command?";

test.each([
  ["Error: 429 Too Many Requests", "rate_limit"],
  ["✕ [API Error: 503 Service Unavailable]", "provider"],
  ["■ stream disconnected before completion", "provider"],
  ["Provider returned error", "provider"],
  ["You've hit your usage limit. Try again in 3 hours.", "quota"],
  ["  ⎿  Credit balance too low · Add funds", "quota"],
  ["┃  Incorrect API key provided", "auth"],
])("%s is an error only as the last thing said", (line, kind) => {
  expect(read("reading", line)).toMatchObject({ failure: { kind } });
  expect(read(line, "────", "❯ a hint", "────", "? for shortcuts")).toMatchObject({ failure: { kind } });
  expect(read(line, "Reading the next file")).toEqual({ state: "idle" });
});

test.each([
  '  throw new Error("fetch failed");',
  "// Error: rate limit exceeded",
  "+ Error: 429 Too Many Requests",
  '  error: "fetch failed"',
  "12: Error: 503 Service Unavailable",
  'answer = input("Proceed? (y/n)")',
  "The script prints Proceed? and waits",
  "Do you want to proceed?",
  "The handler ignores the rate limit",
  "1. Check the quota\n2. No retry on 429",
  "Select model\nconst model = models[0];",
  "■ Conversation interrupted",
])("%s triggers nothing", (text) => expect(read(text)).toEqual({ state: "idle" }));

test.each([
  [[ASKS, "Reason: to look", "$ ls src", ...MENU]],
  [["Bash command", "List", "╌╌╌", "ls src", "╌╌╌", "Do you want to proceed?", "❯ 1. Yes", "2. No"]],
  [["│ ? Shell  ls src │", "│ │ ls src │ │", "│ Allow execution of [Shell]? │", "│ ● 1. Allow once │", "│ 2. No │"]],
  [["┃ △ Permission required", "┃ # Shell command", "┃ $ ls src", "┃ Allow once  Allow always  Reject"]],
  [["$ ls src", "Allow this? [y/N]"]],
  [["Run `ls src`? (y/n)"]],
])("a whole command is read from %j", (rows) => {
  expect(read(...rows).request.action).toEqual({ kind: "shell", command: "ls src" });
});

test.each([
  [[ASKS, "$ ls src", "touch x", ...MENU]],
  [[ASKS, "$ ls src …", ...MENU]],
  [[ASKS, "$ touch x", ASKS, "$ ls src", ...MENU]],
  [["ls src", "╌╌╌", "Do you want to proceed?", "❯ 1. Yes", "2. No"]],
  [["$ touch x", "$ ls src", "Allow this? [y/N]"]],
  [[ASKS, "$ ls src", "1. Yes, always", "2. No"]],
  [["Apply this change?", "● 1. Allow once", "2. No"]],
])("no command is taken from %j", (rows) => expect(read(...rows).request.action.kind).toBe("other"));

test("Enter follows the key only if the program has not acted on it", async () => {
  for (const [text, expected] of [
    ["3", ["3", "Enter"]],
    [ASKS, ["3"]],
  ]) {
    const pressed = [];
    const terminal = { wipe() {}, press: (key) => pressed.push(key), look: () => ({ text }) };
    await read(ASKS, "$ touch x", ...MENU).request.answer(false, terminal);
    expect(pressed).toEqual(expected);
  }
});

test.each([[["Select model   esc", "Search"]], [["Trust this folder?", "● 1. Trust", "  2. Leave"]]])(
  "%j is a popup",
  (rows) => expect(read(...rows).state).toBe("popup"),
);

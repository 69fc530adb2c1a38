import { expect, test } from "bun:test";
import { agy } from "../../src/agents/agy/driver.ts";
import { DriverBox } from "../support/driver-box.ts";

/** A stand-in that prints events in the documented format. It says nothing about the real CLI. */
function standIn(box, ...events) {
  box.write({ events: events.map((event) => `${JSON.stringify(event)}\n`).join("") });
  box.program("agy", 'echo "$@" > arguments; cat > input; cat events');
}

test("sends the prompt on stdin, and reads the result", async () => {
  using box = new DriverBox(agy);
  standIn(
    box,
    { event: "step_update", step_update: { step_type: "agent_response", usage: { input_tokens: 9 } } },
    { event: "result", result: { status: "SUCCESS", response: "Fine.", conversation_id: "c1" } },
  );
  const { reply } = await box.run({});
  expect(reply).toMatchObject({ text: "Fine.", conversation: "c1", usage: { input_tokens: 9 } });
  expect(JSON.parse(box.read("input")).message.content).toBe("Review this.");
  expect(box.read("arguments")).not.toMatch(/Review|skip-permissions|accept-edits/);
});

test.each([
  ["quota", { status: "ERROR", error: "Quota exhausted" }],
  ["empty", { status: "SUCCESS", response: "" }],
  ["empty", { status: "INTERRUPTED", response: "Half" }],
])("reports %s for %j", async (kind, result) => {
  using box = new DriverBox(agy);
  standIn(box, { event: "result", result });
  expect(await box.run({})).toMatchObject({ failure: { kind } });
});

test("a refusal that ended the turn is named", async () => {
  using box = new DriverBox(agy);
  const denied_actions = [{ action: "command", display_name: "RunCommand" }];
  standIn(box, { event: "result", result: { status: "SUCCESS", response: "", denied_actions } });
  expect((await box.run({})).failure.message).toContain("refused: RunCommand");
  expect(box.read("arguments")).toContain(`--add-dir=${box.repo}`);
});

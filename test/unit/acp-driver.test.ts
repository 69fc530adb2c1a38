import { describe, expect, test } from "bun:test";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { acp } from "../../src/agents/acp/driver.ts";
import { isAllowed } from "../../src/agents/acp/permission.ts";
import { DriverBox } from "../support/driver-box.ts";
import { ROOT, Sandbox, until } from "../support/sandbox.ts";

const scripted = (...turns) => ({
  command: [process.execPath, join(ROOT, "test/support/scripted-acp-agent.ts"), JSON.stringify(turns)],
});

describe("a session", () => {
  test("replies with the words after the last tool call", async () => {
    using box = new DriverBox(acp);
    const end = { stopReason: "end_turn", usage: { inputTokens: 7, outputTokens: 2 } };
    const { reply } = await box.run(
      scripted([{ say: "Looking." }, { call: {} }, { say: "All " }, { say: "fine." }, end]),
    );
    expect(reply).toMatchObject({ text: "All fine.", conversation: "session-1", usage: { input_tokens: 7 } });
    expect(box.events).toContainEqual({ type: "activity", detail: "A tool" });
  });

  test("leaves out what a resumed session replays", async () => {
    using box = new DriverBox(acp);
    const { reply } = await box.run(scripted([{ say: "New." }]), { resume: "session-1" });
    expect(reply.text).toBe("New.");
    expect(box.events).toHaveLength(1);
  });

  test.each([
    [{ protocolVersion: 7 }, "version 7 of ACP"],
    [{ protocolVersion: 1 }, "cannot resume"],
  ])("asks nothing of an agent whose greeting is %j", async (greeting, cause) => {
    using box = new DriverBox(acp);
    const command = [...scripted([{ say: "New." }]).command, JSON.stringify(greeting)];
    expect((await box.run({ command }, { resume: "session-1" })).failure.message).toContain(cause);
  });

  test("counts cached tokens that the agent reports apart", async () => {
    using box = new DriverBox(acp);
    const usage = { inputTokens: 10, cachedReadTokens: 90, outputTokens: 5, totalTokens: 105 };
    const { reply } = await box.run(scripted([{ say: "Fine." }, { stopReason: "end_turn", usage }]));
    expect(reply).toMatchObject({ promptTokens: 100, usage: { input_tokens: 100 } });
  });

  test.each([
    ["write", "allow_once"],
    ["read", "reject_once"],
  ])("with %s access, answers an edit with %s", async (access, answer) => {
    using box = new DriverBox(acp);
    const edit = { call: { kind: "edit", locations: [{ path: join(box.repo, "a.ts") }] }, ask: "and tell" };
    expect((await box.run(scripted([edit]), { access })).reply.text).toBe(answer);
  });

  const refused = [{ call: { kind: "execute" }, ask: true }];
  test.each([
    [{ reply: { text: "Done." } }, [refused, refused, [{ say: "Done." }]]],
    [{ failure: { kind: "empty" } }, [refused]],
    [{ failure: { kind: "empty" } }, [[{ say: "I will look." }, { call: {} }]]],
    [{ failure: { kind: "empty" } }, [[{ say: "<verdict>agree</verdict>" }, { stopReason: "max_tokens" }]]],
    [{ failure: { kind: "too_large" } }, [[{ stopReason: "max_tokens" }]]],
    [{ failure: { kind: "auth" } }, [[{ say: "[API Error: 401 Incorrect key]" }]]],
    [{ failure: { kind: "auth" } }, [[{ error: { code: -32000, message: "No" } }]]],
    [{ failure: { kind: "rate_limit" } }, [[{ error: { code: 429, message: "Slow down" } }]]],
    [{ failure: { kind: "crashed", message: expect.stringContaining("oops") } }, [[{ say: "Half" }, { die: "oops" }]]],
  ])("ends as scripted %#", async (outcome, turns) => {
    using box = new DriverBox(acp);
    expect(await box.run(scripted(...turns))).toMatchObject(outcome);
  });

  test("never answers with a model that was not asked for", async () => {
    using box = new DriverBox(acp);
    const { failure } = await box.run({ ...scripted([{ say: "Hello." }]), model: "grok-5" });
    expect(failure.message).toContain("no choice of model");
  });

  test("a program that exits at once has crashed", async () => {
    using box = new DriverBox(acp);
    expect(await box.run({ command: ["sh", "-c", "exit 9"] })).toMatchObject({ failure: { kind: "crashed" } });
  });

  test("an abort is a timeout", async () => {
    using box = new DriverBox(acp);
    const deadline = new AbortController();
    const running = box.run(scripted([{ say: "Half" }, { hang: true }]), { signal: deadline.signal });
    await until(() => box.events.length > 0);
    deadline.abort();
    expect(await running).toMatchObject({ failure: { kind: "timeout" } });
  });
});

test("permission is given for files inside the folder, and for nothing else", () => {
  using box = new Sandbox();
  box.write({ "src/a.ts": "", ".git/config": "" });
  const links = { out: box.home, dangling: join(box.home, "new"), inner: "src", meta: ".git" };
  for (const [name, target] of Object.entries(links)) symlinkSync(target, join(box.repo, name));
  const allows = (kind, ...paths) =>
    isAllowed({ kind, locations: paths.map((path) => ({ path })) }, { cwd: box.repo, access: "write" });

  const inside = ["src/a.ts", `${box.repo}/new/deep/b.ts`, "inner/c.ts", ".gitignore", "..dots"];
  expect(inside.filter((path) => !allows("edit", path))).toEqual([]);
  const outside = [
    "out/x",
    "out/../x",
    "dangling",
    "../x",
    `${box.repo}-2/x`,
    "~/x",
    ".git/config",
    "meta/x",
    "a/.GIT",
  ];
  expect(outside.filter((path) => allows("edit", path))).toEqual([]);
  expect(allows("read", "src/a.ts")).toBe(true);
  expect([allows("read", "out/x"), allows("edit"), allows("move", "src/a.ts", "out/x")]).not.toContain(true);
  expect(["execute", "fetch", "switch_mode", "other"].filter((kind) => allows(kind, "src/a.ts"))).toEqual([]);
});

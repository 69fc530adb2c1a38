import { expect, test } from "bun:test";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { connect } from "../support/mcp-client.ts";
import { answerAll, BLOCK, FIXED, reply, Scripted } from "../support/reviewers.ts";
import { until } from "../support/sandbox.ts";

const newBox = () => new Scripted({ a: "openai", b: "google" }).plantBug();

test("the tools take only a target, words and ids, and are described in under 6 KB", async () => {
  using box = newBox();
  await using client = await connect(box);
  const { tools } = await client.request("tools/list", {});
  expect(Buffer.byteLength(JSON.stringify(tools) + client.instructions)).toBeLessThan(6000);
  const shapes = tools.map(({ name, inputSchema }) => [
    name,
    Object.keys(inputSchema.properties),
    inputSchema.required,
  ]);
  expect(shapes).toEqual([
    ["review", ["target", "task", "answers", "task_id"], []],
    ["vote", ["target", "context"], []],
    ["ask", ["agent", "prompt", "thread"], ["agent", "prompt"]],
    ["issues", ["id", "task_id"], []],
    ["wait", ["id"], ["id"]],
  ]);
});

test("review, issues and review again, with the client as the author", async () => {
  using box = newBox();
  box.script("b", BLOCK, reply(true, [answerAll("fixed")]));
  await using client = await connect(box, "codex-mcp-client");
  const first = await client.call("review", { task: "--help" });
  expect(first).toEqual({ isError: false, text: expect.stringMatching(/^✗ DISAGREE.*past the end/s) });
  expect((await client.call("issues")).text).toContain("past the end");
  box.write({ "src/cart.js": FIXED });
  expect((await client.call("review", { answers: "I mended the bound." })).text).toStartWith("✓ AGREE");
  expect(box.calls()).toEqual({ a: 0, b: 2 });
  expect(box.prompts("b")[1]).toMatch(/--help.*I mended the bound/s);
  expect(client.notifications.some(({ params }) => params.progressToken === "review")).toBe(true);
});

test("vote and ask run side by side, and words stay words", async () => {
  using box = newBox();
  box.everyone({
    sh: `grep -q 'Why slow' "$prompt" && echo Because. || say`,
    reply: "<findings><score>8</score></findings>\n## DONE",
  });
  await using client = await connect(box);
  const [asked, voted] = await Promise.all([
    client.call("ask", { agent: "a", prompt: "--agents=b Why slow?" }),
    client.call("vote", { target: "uncommitted", context: "/dev/stdin" }),
  ]);
  expect(asked).toEqual({ isError: false, text: "Because." });
  expect(voted).toEqual({ isError: false, text: expect.stringContaining("8.0") });
});

test("no argument reaches a flag, a file outside the repository or the server's stdin", async () => {
  using box = newBox();
  await using client = await connect(box);
  const refused = [
    ["review", { base: "feature" }],
    ["review", { target: "--self-review" }],
    ["review", { target: "--patch=/dev/stdin" }],
    ["review", { target: "-" }],
    ["review", { target: `file ${join(box.home, ".gitconfig")}` }],
    ["review", { target: "branch:HEAD" }],
    ["vote", { target: "Branch : main" }],
    ["review", { task: "-" }],
    ["review", { task: "a\0b" }],
    ["vote", { target: "history" }],
    ["ask", { agent: "a:--share", prompt: "Hello" }],
    ["ask", { agent: "-", prompt: "Hello" }],
    ["ask", { agent: "--help", prompt: "Hello" }],
    ["ask", { agent: "command:true", prompt: "Hello" }],
    ["ask", { agent: "a,b", prompt: "Hello" }],
    ["issues", { id: "--all" }],
    ["wait", { id: "nothing" }],
  ];
  for (const [tool, args] of refused) {
    const text = expect.not.stringMatching(/Internal fault|background process/);
    expect([args, await client.call(tool, args)]).toEqual([args, { isError: true, text }]);
  }
  expect(box.calls()).toEqual({ a: 0, b: 0 });
});

test("a run outlives its server, and wait gets it in this project only", async () => {
  using box = newBox();
  const go = join(box.root, "go");
  box.everyone({ sh: `until [ -e ${go} ]; do sleep 0.05; done; say` });
  {
    await using client = await connect(box);
    void client.call("review");
    await until(() => box.calls().a > 0 && client.notifications.length > 0);
  }
  writeFileSync(go, "");
  const [{ id }] = (await box.godmode(["runs", "list", "--json"])).json.runs;
  await using client = await connect(box);
  expect((await client.call("wait", { id })).text).toStartWith("✓ AGREE");
  box.repo = box.home;
  await using outsider = await connect(box);
  expect(await outsider.call("wait", { id })).toEqual({ isError: true, text: expect.stringContaining("no run") });
});

test("a filter in the config of a nested repository or a submodule is never run", async () => {
  using box = newBox();
  const canary = join(box.root, "canary");
  const folders = ["submodule", "nested", "outer/inner", "outer"];
  for (const folder of folders) {
    box.write({ [`${folder}/file`]: "1\n", [`${folder}/.gitattributes`]: "file filter=a=b\n" });
    for (const args of [
      ["init", "-q"],
      ["add", "."],
      ["commit", "-qm", "One"],
    ])
      box.git("-C", folder, ...args);
  }
  box.git("add", "submodule", "outer");
  for (const folder of folders.slice(0, 3)) {
    box.git("-C", folder, "config", "filter.a=b.clean", `touch ${canary}; cat`);
    box.git("-C", folder, "config", "filter.a=b.required", "true");
    box.write({ [`${folder}/file`]: "2\n" });
  }
  await using client = await connect(box);
  expect((await client.call("review")).text).toMatch(/not the edits in\s+nested,\s+outer,\s+submodule/);
  expect(existsSync(canary)).toBe(false);
});

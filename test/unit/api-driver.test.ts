import { expect, test } from "bun:test";
import { join } from "node:path";
import { api } from "../../src/agents/api/driver.ts";
import { serveModel } from "../agents/model/server.ts";
import { DriverBox } from "../support/driver-box.ts";
import { ROOT, until } from "../support/sandbox.ts";

const at = (origin, more = {}) => ({ base_url: `${origin}/v1`, model: "qwen3-coder", ...more });
const serve = (fetch) => Bun.serve({ hostname: "127.0.0.1", port: 0, fetch });
const stream = (finish_reason) =>
  new Response(`data: ${JSON.stringify({ choices: [{ delta: { content: "agree" }, finish_reason }] })}\n\n`);

test("sends the prompt, model and effort, and needs no key for a local endpoint", async () => {
  using box = new DriverBox(api);
  using model = serveModel(() => ({ text: "Fine." }));
  const { reply } = await box.run(at(model.url, { effort: "high" }));
  const { tokens } = model.requests[0];
  const usage = { input_tokens: tokens, output_tokens: 10 };
  expect(reply).toMatchObject({ text: "Fine.", model: "qwen3-coder", usage, promptTokens: tokens });
  expect(model.requests[0].body).toMatchObject({ reasoning_effort: "high", messages: [{ content: "Review this." }] });
  expect(box.events).toEqual([{ type: "text", text: "Fine." }]);
});

test.each([
  ["auth", { status: 401, message: "Incorrect key" }],
  ["rate_limit", { status: 429, message: "Slow down" }],
  ["quota", { status: 429, message: "You exceeded your current quota" }],
  ["too_large", { status: 400, message: "Over the context" }],
  ["provider", { status: 500, message: "Broken" }],
  ["empty", { text: "" }],
])("reports %s after one request", async (kind, answer) => {
  using box = new DriverBox(api);
  using model = serveModel(() => answer);
  expect(await box.run(at(model.url))).toMatchObject({ failure: { kind } });
  expect(model.requests).toHaveLength(1);
});

test.each([
  ["length", "empty"],
  ["content_filter", "empty"],
  [null, "provider"],
])("an answer that ends with %p is none", async (reason, kind) => {
  using box = new DriverBox(api);
  using server = serve(() => stream(reason));
  expect(await box.run(at(server.url.origin))).toMatchObject({ failure: { kind } });
});

test("an abort is a timeout", async () => {
  using box = new DriverBox(api);
  using model = serveModel(() => new Promise(() => {}));
  const deadline = new AbortController();
  const running = box.run(at(model.url), { signal: deadline.signal });
  await until(() => model.requests.length > 0);
  deadline.abort();
  expect(await running).toMatchObject({ failure: { kind: "timeout" } });
});

test("only the named key is sent, whatever OpenAI's variables hold", async () => {
  using box = new DriverBox(api);
  const seen = [];
  using server = serve((request) => {
    seen.push(request.headers.toJSON());
    return stream("stop");
  });
  const names = ["OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID", "OPENAI_CUSTOM_HEADERS"];
  const env = { ...box.env, ...Object.fromEntries(names.map((name) => [name, "x-a: ambient"])), MY_KEY: "named" };
  const agents = [at(server.url.origin), at(server.url.origin, { api_key_env: "MY_KEY" })];
  // The package reads the process's own environment.
  const script = `import { api } from ${JSON.stringify(join(ROOT, "src/agents/api/driver.ts"))};
    for (const agent of ${JSON.stringify(agents)}) await api.run({ agent, env: process.env, prompt: "Hi", onEvent() {} });`;
  await Bun.spawn([process.execPath, "-e", script], { env, cwd: box.repo }).exited;

  expect(seen.map((headers) => headers.authorization)).toEqual([undefined, "Bearer named"]);
  expect(JSON.stringify(seen)).not.toContain("ambient");
});

test("a named key that is not set fails before any request", async () => {
  using box = new DriverBox(api);
  using model = serveModel(() => ({ text: "Fine." }));
  const agent = at(model.url, { api_key_env: "MY_KEY" });
  expect(await api.checkLogin(box.launch(agent))).toEqual({ state: "no" });
  expect(await box.run(agent)).toEqual({ failure: { kind: "auth", message: "MY_KEY is not set." } });
  expect(model.requests).toBeEmpty();
});

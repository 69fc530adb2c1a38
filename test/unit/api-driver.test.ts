import { expect, test } from "bun:test";
import { join } from "node:path";
import { api } from "../../src/agents/api/driver.ts";
import { isLocal } from "../../src/agents/api/endpoint.ts";
import { serveModel } from "../agents/model/server.ts";
import { DriverBox } from "../support/driver-box.ts";
import { ROOT, until } from "../support/sandbox.ts";

const at = (origin, more = {}) => ({ base_url: `${origin}/v1`, model: "qwen3-coder", ...more });
const serve = (fetch) => Bun.serve({ hostname: "127.0.0.1", port: 0, fetch });
const stream = (finish_reason, content = "agree") =>
  new Response(`data: ${JSON.stringify({ choices: [{ delta: { content }, finish_reason }] })}\n\n`);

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

test("of content that comes as a list, only the text is the answer", async () => {
  using box = new DriverBox(api);
  const thinking = { type: "thinking", thinking: [{ type: "text", text: "Let me see." }] };
  using server = serve(() => stream("stop", [thinking, { type: "text", text: "Fine." }]));
  expect((await box.run(at(server.url.origin))).reply.text).toBe("Fine.");
});

test("a server that refuses to count tokens is asked without that", async () => {
  using box = new DriverBox(api);
  const refusal = () => Response.json({ detail: [{ loc: ["body", "stream_options"] }] }, { status: 422 });
  using server = serve(async (request) => ((await request.json()).stream_options ? refusal() : stream("stop")));
  expect((await box.run(at(server.url.origin))).reply.text).toBe("agree");
});

test.each([
  ["auth", "API key not valid", 400, [{ error: { message: "API key not valid." } }]],
  ["quota", "Slow down", 429, [{ error: { message: "Slow down", details: [{ quotaId: "RequestsPerDay" }] } }]],
  ["too_large", "too long", 400, { message: "Prompt is too long" }],
  ["too_large", "error Prompt is", 400, { error: { message: "An error", metadata: { raw: "Prompt is too long" } } }],
  ["provider", "timed out", 504, "The upstream timed out"],
])("an error in another format is %s, and says %p", async (kind, words, status, body) => {
  using box = new DriverBox(api);
  using server = serve(() => Response.json(body, { status }));
  expect((await box.run(at(server.url.origin))).failure).toEqual({ kind, message: expect.stringContaining(words) });
});

test("a stated wait is kept, in seconds or as a date", async () => {
  using box = new DriverBox(api);
  const resetFor = async (stated) => {
    using server = serve(() => new Response("Busy", { status: 429, headers: { "retry-after": stated } }));
    return (await box.run(at(server.url.origin))).failure.resetsAt;
  };
  const before = Date.now();
  expect(await resetFor("30")).toBeWithin(before + 30_000, Date.now() + 30_001);
  expect(await resetFor("Fri, 01 Jan 2100 00:00:00 GMT")).toBe(Date.UTC(2100, 0, 1));
  expect(await resetFor("soon")).toBeUndefined();
});

test("only a server elsewhere is reached through a proxy", async () => {
  const local = ["localhost:1", "127.0.0.2", "[::1]", "192.168.1.9", "ollama", "mini.local", "host.docker.internal"];
  const remote = ["api.example.com", "localhost.example.com", "172.32.0.1", "[2001:db8::1]"];
  expect([...local, ...remote].filter((host) => isLocal(`http://${host}/v1`))).toEqual(local);

  using box = new DriverBox(api);
  using proxy = serve(() => stream("stop", "From the proxy."));
  using server = serve(() => stream("stop", "From the model."));
  box.configure({ agents: { mine: { cli: "api", ...at(server.url.origin) } } });
  const { stdout } = await box.godmode(["ask", "mine", "Who is there?"], { env: { HTTP_PROXY: proxy.url.origin } });
  expect(stdout).toContain("From the model.");
});

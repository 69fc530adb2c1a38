import { expect, test } from "bun:test";
import { command } from "../../src/agents/command/driver.ts";
import { errorInPlaceOfReply } from "../../src/agents/command/error-reply.ts";
import { DriverBox } from "../support/driver-box.ts";
import { until } from "../support/sandbox.ts";

const shell = (script) => ({ command: ["sh", "-c", script] });

test.each(["cat", "cat; cat {prompt_file}"])("`%s` gets the prompt once, unchanged", async (script) => {
  using box = new DriverBox(command);
  const prompt = "Привіт @a $& ]]>\r\n\n".repeat(20_000);
  const { reply } = await box.run(shell(script), { prompt });
  expect(reply.text === prompt).toBe(true);
});

test.each([
  ["empty", "echo ' '"],
  ["crashed", "echo '<verdict>agree</verdict> A 429 is retried.'; exit 1"],
  ["rate_limit", "echo 'Error: 429 Too Many Requests' >&2; exit 1"],
  ["rate_limit", "echo 'Error: 429 Too Many Requests' >&2"],
  ["auth", "echo 'You are not logged in'; exit 1"],
  ["auth", "echo '[API Error: 401 Incorrect key]'"],
  ["crashed", "yes"],
])("%s: %s", async (kind, script) => {
  using box = new DriverBox(command);
  expect(await box.run(shell(script))).toMatchObject({ failure: { kind } });
});

test("an answer after a logged retry counts", async () => {
  using box = new DriverBox(command);
  expect(await box.run(shell("echo 'Error: 429' >&2; echo Fine"))).toEqual({ reply: { text: "Fine\n" } });
});

test.concurrent.each([
  ["stays after its end marker is ended", "sleep 60", "Yes\n## DONE\n"],
  ["goes on after an end marker is heard out", "sleep 0.1; echo No; sleep 2.2; echo more", "Yes\n## DONE\nNo\nmore\n"],
])("a program that %s", async (_, rest, text) => {
  using box = new DriverBox(command);
  expect(await box.run(shell(`echo Yes; echo '## DONE'; ${rest}`))).toEqual({ reply: { text } });
});

test("a deadline that passes while it logs a spent quota is reported as that", async () => {
  using box = new DriverBox(command);
  const deadline = new AbortController();
  const script = "echo 'Error: 429 You exceeded your quota' >&2; echo Waiting; sleep 60";
  const running = box.run(shell(script), { signal: deadline.signal });
  await until(() => box.events.length > 0);
  deadline.abort();
  expect(await running).toMatchObject({ failure: { kind: "quota" } });
});

test("what is printed on an abort is no answer", async () => {
  using box = new DriverBox(command);
  const deadline = new AbortController();
  const running = box.run(shell("trap 'exit 0' TERM; echo Half; sleep 60 & wait"), { signal: deadline.signal });
  await until(() => box.events.length > 0);
  deadline.abort();
  expect(await running).toMatchObject({ failure: { kind: "timeout" } });
});

test.each([
  ['{"error":{"code":503,"message":"Try later"}}', "provider"],
  ["openai.RateLimitError: Error code: 429", "rate_limit"],
  ["You've hit your usage limit.", "quota"],
  ["Invalid API key · Please run /login", "auth"],
  ["429 responses are never retried, so the rate limit is hit again.", undefined],
  ["Error handling misses a 401.", undefined],
  ["Rate limit exceeded errors are swallowed.", undefined],
  ["Error: 429 is unhandled. <verdict>disagree</verdict>", undefined],
])("%s is %p", (text, kind) => {
  expect(errorInPlaceOfReply(text)?.kind).toBe(kind);
});

import { expect, test } from "bun:test";
import { classifyFailure } from "../../src/agents/failure.ts";

test.each([
  ["auth", "unexpected status 401 Unauthorized: quota service says no"],
  ["auth", "Not logged in · Please run /login"],
  ["auth", "Missing environment variable: `MY_KEY`."],
  ["auth", "API key not valid.", 400],
  ["quota", "You’ve hit your usage limit. Try again later."],
  ["quota", "You've hit your 5-hour limit · resets 7:04pm (UTC)", 429],
  ["quota", "Credit balance is too low", 400],
  ["quota", "Rate limit exceeded: free-models-per-day", 429],
  ["quota", "Key limit", 402],
  ["rate_limit", "Quota exceeded for metric 'Requests per minute'", 429],
  ["rate_limit", "exceeded retry limit, last status: 429 Too Many Requests"],
  ["rate_limit", "Too many concurrent requests for this API key", 429],
  ["too_large", "Prompt is too long", 400],
  ["too_large", "The input token count (2000000) exceeds the maximum context length (1048576)."],
  ["too_large", "Invalid request: Your request exceeded model token limit: 262144", 400],
  ["too_large", "This model's maximum prompt length is 131072 but the request contains 200000 tokens.", 400],
  ["too_large", "the request exceeds the available context size, try increasing it", 400],
  ["too_large", "prompt token count of 140000 exceeds the limit of 128000", 400],
  ["rate_limit", "API Error: Server is temporarily limiting requests (not your usage limit)", 429],
  ["rate_limit", "Token rate limit exceeded. Please retry after 6 seconds. See https://aka.ms/oai/quotaincrease", 429],
  ["rate_limit", "You exceeded your current quota. Please retry in 34.2s.", 429],
  ["quota", "Quota exceeded for requests per day. Please retry in 34.2s.", 429],
  ["quota", "You exceeded your current quota. Try again in 5 hours.", 429],
  ["quota", "You hit your spend cap set in your workspace. Increase your spend cap to continue."],
  ["quota", "You're out of extra usage"],
  ["auth", "This client is no longer supported for Gemini Code Assist for individuals."],
  ["auth", "To use Codex with your ChatGPT plan, upgrade to Plus."],
  ["provider", "Selected model is at capacity. Please try a different model."],
  ["provider", "The authentication service is down", 503],
  ["provider", "Connection failed: error sending request"],
  ["provider", "No such model", 404],
  ["crashed", "TypeError: x is not a function at main.js:429:401"],
  ["crashed", "error: unknown option '--restricted'"],
])("%s: %s", (...[kind, message, status]) => {
  expect(classifyFailure(message, status).kind).toBe(kind);
});

const now = new Date(2027, 0, 1, 12).getTime();

test.each([
  ["Try again in 2 days 3 hours 5 minutes.", now + ((2 * 24 + 3) * 60 + 5) * 60_000],
  ["Your quota will reset after 1h30m10s.", now + 5_410_000],
  ["Please retry in 1.5s", now + 1500],
  ["Try again in 20ms.", now + 20],
  ["Try again at 3:05 PM.", new Date(2027, 0, 1, 15, 5).getTime()],
  ["Try again at Jan 2nd, 2027 9:00 AM.", new Date(2027, 0, 2, 9).getTime()],
  ["It resets at 2027-02-01T00:00:00Z.", Date.UTC(2027, 1, 1)],
  ["Try again at 9:00 AM.", undefined],
  ["Try again later.", undefined],
])("reset time: %s", (words, time) => {
  expect(classifyFailure(`Usage limit reached. ${words}`, 429, now).resetsAt).toBe(time);
});

test("a message is one short line that cannot drive a terminal", () => {
  const { message } = classifyFailure(`\x1b[31mBad\x1b[0m\r\n\x07\u202ething ${"x".repeat(1e6)}`);
  expect(message).toMatch(/^Bad thing x{1,300}…$/);
});

import { expect, test } from "bun:test";
import { handle } from "../agents/model/chat.ts";
import { AGREE, Scripted } from "../support/reviewers.ts";
import { until } from "../support/sandbox.ts";

/** A reviewer whose server refuses every request until `seconds` after the first. */
function throttled(seconds) {
  const times = [];
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    fetch(request) {
      times.push(Date.now());
      if (times.at(-1) - times[0] >= seconds * 1000 - 50) return handle(request, () => ({ text: AGREE }));
      return new Response("Too many requests", { status: 429, headers: { "retry-after": String(seconds) } });
    },
  });
  const box = new Scripted({}).plantBug();
  box.set({ agents: { a: { cli: "api", base_url: `${server.url.origin}/v1`, model: "qwen3-coder" } } });
  return { box, times, [Symbol.dispose]: () => [server.stop(true), box[Symbol.dispose]()] };
}

test.concurrent.each([
  [2, [], 0, 2],
  [3600, [], 2, 1],
  [100, ["--timeout", "50"], 2, 1],
])("a stated wait of %d s with %j ends in exit %d after %d requests", async (seconds, flags, exit, requests) => {
  using world = throttled(seconds);
  expect([(await world.box.review(...flags)).exit, world.times.length]).toEqual([exit, requests]);
});

test.concurrent("Ctrl-C ends the wait", async () => {
  using world = throttled(110);
  const { child, result } = world.box.start(["work", "review"]);
  await until(() => world.times.length > 0);
  await until(async () => (await world.box.godmode(["work", "status"])).stdout.includes("RETRYING"));
  child.kill("SIGINT");
  expect([(await result).exit, world.times.length]).toEqual([130, 1]);
});

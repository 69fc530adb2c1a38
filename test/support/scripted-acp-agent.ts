// An ACP agent whose argument is a JSON list of turns, each a list of steps. The last turn repeats.
import { createInterface } from "node:readline";

const turns = JSON.parse(process.argv[2]);
const greeting = JSON.parse(process.argv[3] ?? "null") ?? {
  protocolVersion: 1,
  agentCapabilities: { loadSession: true },
};
const sessionId = "session-1";
const send = (message) => process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
const update = (update) => send({ method: "session/update", params: { sessionId, update } });
const say = (text) => update({ sessionUpdate: "agent_message_chunk", content: { type: "text", text } });
const options = ["allow_always", "allow_once", "reject_once"].map((kind) => ({ kind, optionId: kind, name: kind }));
const input = createInterface({ input: process.stdin })[Symbol.asyncIterator]();
const receive = async () => JSON.parse((await input.next()).value);

async function play(steps) {
  for (const step of steps) {
    if (step.say) say(step.say);
    if (step.call) update({ sessionUpdate: "tool_call", toolCallId: "call", title: "A tool", ...step.call });
    if (step.ask) {
      const params = { sessionId, options, toolCall: { toolCallId: "call" } };
      send({ id: "ask", method: "session/request_permission", params });
      const { optionId } = (await receive()).result.outcome;
      if (step.ask === "and tell") say(optionId);
    }
    if (step.die) {
      process.stderr.write(step.die);
      process.exit(3);
    }
    if (step.hang) await Bun.sleep(60_000);
    if (step.error) return { error: step.error };
    if (step.stopReason) return { result: step };
  }
  return { result: { stopReason: "end_turn" } };
}

for (;;) {
  const { id, method } = await receive();
  if (method === "initialize") send({ id, result: greeting });
  if (method === "session/load") for (let old = 0; old < 50; old++) say("An old answer. ");
  if (method === "session/new" || method === "session/load") send({ id, result: { sessionId } });
  if (method === "session/prompt") send({ id, ...(await play(turns.length > 1 ? turns.shift() : turns[0])) });
}

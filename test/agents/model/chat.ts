import { eventStream, inputOf, openAiError } from "./wire.ts";

/** OpenCode asks for a name for each new session, unless it is given one. */
function isTitleRequest(body) {
  return !body.tools?.length && /title generator/i.test(String(body.messages?.[0]?.content ?? ""));
}

/** OpenAI's Chat Completions API, as OpenCode, Qwen Code and the `openai` package use it. */
export async function handle(request, reply) {
  if (request.method !== "POST" || !new URL(request.url).pathname.endsWith("/chat/completions")) return undefined;
  const body = await request.json();
  const answer = isTitleRequest(body) ? { text: "Scripted" } : await reply(body);
  if (answer.status) return Response.json(openAiError(answer), { status: answer.status });

  const { input, cached } = inputOf(body, answer);
  const usage = {
    prompt_tokens: input,
    prompt_tokens_details: { cached_tokens: cached },
    completion_tokens: 10,
    total_tokens: input + 10,
  };
  const id = crypto.randomUUID();
  const head = { id: `chatcmpl-${id}`, created: 1, model: body.model };
  const call = { name: answer.tool, arguments: JSON.stringify(answer.args) };
  const tool_calls = answer.tool && [{ index: 0, id: `call_${id}`, type: "function", function: call }];
  const message = { role: "assistant", content: answer.text ?? null, tool_calls };
  const finish_reason = answer.tool ? "tool_calls" : answer.cut ? "length" : "stop";
  if (!body.stream) {
    return Response.json({
      ...head,
      object: "chat.completion",
      choices: [{ index: 0, message, finish_reason }],
      usage,
    });
  }
  const chunks = [
    { choices: [{ index: 0, delta: message, finish_reason: null }] },
    { choices: [{ index: 0, delta: {}, finish_reason }] },
    { choices: [], usage },
  ].map((chunk) => `data: ${JSON.stringify({ ...head, object: "chat.completion.chunk", ...chunk })}\n\n`);
  return eventStream(`${chunks.join("")}data: [DONE]\n\n`);
}

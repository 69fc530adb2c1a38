// Scripted OpenAI chat-completions endpoint, enough for Qwen Code 0.24.4.
export type Reply = { text: string } | { tool: string; args: object } | { status: number; message: string };

const usage = { prompt_tokens: 100, completion_tokens: 10, total_tokens: 110 };
let serial = 0;

// The message picks the error code: "quota" gives insufficient_quota, "context" context_length_exceeded.
function failure(status: number, message: string): Response {
  const code =
    status === 401
      ? "invalid_api_key"
      : status === 429
        ? /quota/i.test(message)
          ? "insufficient_quota"
          : "rate_limit_exceeded"
        : status === 400 && /context/i.test(message)
          ? "context_length_exceeded"
          : null;
  const type = status >= 500 ? "server_error" : status === 429 ? code : "invalid_request_error";
  return Response.json({ error: { message, type, param: null, code } }, { status });
}

export async function handle(req: Request, reply: (body: unknown) => Reply): Promise<Response | undefined> {
  if (req.method !== "POST" || !new URL(req.url).pathname.endsWith("/chat/completions")) return undefined;
  const body: any = await req.json();
  const next = reply(body);
  if ("status" in next) return failure(next.status, next.message);

  const id = ++serial;
  const head = { id: `chatcmpl-${id}`, created: 0, model: body.model };
  const message =
    "tool" in next
      ? {
          role: "assistant",
          content: null,
          tool_calls: [
            {
              index: 0,
              id: `call_${id}`,
              type: "function",
              function: { name: next.tool, arguments: JSON.stringify(next.args) },
            },
          ],
        }
      : { role: "assistant", content: next.text };
  const finish_reason = "tool" in next ? "tool_calls" : "stop";
  if (!body.stream) {
    return Response.json({
      ...head,
      object: "chat.completion",
      choices: [{ index: 0, message, finish_reason }],
      usage,
    });
  }
  const events = [
    { choices: [{ index: 0, delta: message, finish_reason: null }] },
    { choices: [{ index: 0, delta: {}, finish_reason }] },
    { choices: [], usage },
  ].map((event) => `data: ${JSON.stringify({ ...head, object: "chat.completion.chunk", ...event })}\n\n`);
  return new Response(`${events.join("")}data: [DONE]\n\n`, { headers: { "content-type": "text/event-stream" } });
}

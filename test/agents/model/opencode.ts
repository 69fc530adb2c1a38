// Scripted Chat Completions endpoint (POST .../chat/completions, SSE) as OpenCode's
// bundled @ai-sdk/openai-compatible provider consumes it.
export type Reply = { text: string } | { tool: string; args: object } | { status: number; message: string };

let seq = 0;

function errorBody(status: number, message: string) {
  const kind = /quota/i.test(message)
    ? "insufficient_quota"
    : /context/i.test(message)
      ? "context_length_exceeded"
      : status === 401
        ? "invalid_api_key"
        : status === 429
          ? "rate_limit_exceeded"
          : status >= 500
            ? "server_error"
            : "invalid_request_error";
  return { error: { message, type: kind, code: kind } };
}

/** OpenCode makes one extra request per new session to name it (unless --title is given). */
function isTitleRequest(body: any): boolean {
  return !body.tools?.length && /title generator/i.test(String(body.messages?.[0]?.content ?? ""));
}

/**
 * Shell:      { tool: "bash", args: { command: "ls", description: "list" } }
 * File write: { tool: "write", args: { filePath: "a.txt", content: "hi\n" } }
 * Title requests are answered here and never reach `reply`.
 */
export async function handle(req: Request, reply: (body: unknown) => Reply): Promise<Response | undefined> {
  if (req.method !== "POST" || !new URL(req.url).pathname.endsWith("/chat/completions")) return undefined;
  const body: any = await req.json();
  const r: Reply = isTitleRequest(body) ? { text: "Mock session" } : reply(body);
  if ("status" in r) return Response.json(errorBody(r.status, r.message), { status: r.status });
  const n = ++seq;
  const delta =
    "text" in r
      ? { role: "assistant", content: r.text }
      : {
          role: "assistant",
          tool_calls: [
            {
              index: 0,
              id: `call_${n}`,
              type: "function",
              function: { name: r.tool, arguments: JSON.stringify(r.args) },
            },
          ],
        };
  const base = { id: `chatcmpl-${n}`, object: "chat.completion.chunk", created: 1, model: body.model };
  const usage = {
    prompt_tokens: 100,
    completion_tokens: 10,
    total_tokens: 110,
    prompt_tokens_details: { cached_tokens: 20 },
    completion_tokens_details: { reasoning_tokens: 3 },
  };
  const chunks = [
    { ...base, choices: [{ index: 0, delta, finish_reason: null }] },
    { ...base, choices: [{ index: 0, delta: {}, finish_reason: "text" in r ? "stop" : "tool_calls" }], usage },
  ];
  const text = chunks.map((c) => `data: ${JSON.stringify(c)}\n\n`).join("") + "data: [DONE]\n\n";
  return new Response(text, { headers: { "content-type": "text/event-stream" } });
}

// Scripted OpenAI Responses endpoint (POST .../responses, SSE) as Codex CLI consumes it.
export type Reply = { text: string } | { tool: string; args: object } | { status: number; message: string };

let seq = 0;

/** Codex classifies errors by `error.type` / `error.code`, so derive them from the message. */
function errorBody(status: number, message: string) {
  const kind = /usage limit/i.test(message)
    ? "usage_limit_reached"
    : /quota/i.test(message)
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

function sse(events: { type: string; [k: string]: unknown }[]) {
  const body = events.map((e) => `event: ${e.type}\ndata: ${JSON.stringify(e)}\n\n`).join("");
  return new Response(body, { headers: { "content-type": "text/event-stream" } });
}

/** The TUI sends one extra request per new thread, in parallel with the first turn, to name it. */
function isTitleRequest(body: any): boolean {
  return /single-line task title/.test(JSON.stringify(body.input?.at(-1) ?? "").slice(0, 400));
}

/**
 * Shell:      { tool: "exec_command", args: { cmd: "ls" } }
 * File write: { tool: "apply_patch", args: { input: "*** Begin Patch\n*** Add File: a.txt\n+hi\n*** End Patch" } }
 * { status: 200, message } fails inside the stream (response.failed) instead of at HTTP level.
 * Title requests are answered here and never reach `reply`.
 */
export async function handle(req: Request, reply: (body: unknown) => Reply): Promise<Response | undefined> {
  if (req.method !== "POST" || !new URL(req.url).pathname.endsWith("/responses")) return undefined;
  const request = await req.json();
  const r: Reply = isTitleRequest(request) ? { text: '{"title":"Mock"}' } : reply(request);
  const n = ++seq;
  const id = `resp_${n}`;
  const created = { type: "response.created", response: { id } };
  if ("status" in r) {
    const body = errorBody(r.status, r.message);
    if (r.status === 200) return sse([created, { type: "response.failed", response: { id, ...body } }]);
    return Response.json(body, { status: r.status });
  }
  const item =
    "text" in r
      ? { type: "message", id: `msg_${n}`, role: "assistant", content: [{ type: "output_text", text: r.text }] }
      : r.tool === "apply_patch" || r.tool === "exec" // free-form tools take a raw string
        ? { type: "custom_tool_call", call_id: `call_${n}`, name: r.tool, input: (r.args as { input: string }).input }
        : { type: "function_call", call_id: `call_${n}`, name: r.tool, arguments: JSON.stringify(r.args) };
  const usage = {
    input_tokens: 100,
    input_tokens_details: { cached_tokens: 20 },
    output_tokens: 10,
    output_tokens_details: { reasoning_tokens: 3 },
    total_tokens: 110,
  };
  return sse([
    created,
    { type: "response.output_item.done", output_index: 0, item },
    { type: "response.completed", response: { id, usage } },
  ]);
}

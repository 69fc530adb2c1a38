// Scripted Anthropic Messages API: the subset Claude Code 2.1.358 needs.
export type Reply = { text: string } | { tool: string; args: object } | { status: number; message: string };

const ERROR_TYPES: Record<number, string> = {
  400: "invalid_request_error",
  401: "authentication_error",
  403: "permission_error",
  404: "not_found_error",
  413: "request_too_large",
  429: "rate_limit_error",
  529: "overloaded_error",
};

const newId = (prefix: string) => `${prefix}_${crypto.randomUUID().replaceAll("-", "").slice(0, 24)}`;

/** Answers Anthropic routes with whatever `reply` scripts; undefined for any other route. */
export async function handle(req: Request, reply: (body: unknown) => Reply): Promise<Response | undefined> {
  const path = new URL(req.url).pathname;
  if (path.endsWith("/api/hello")) return new Response(null);
  if (req.method !== "POST") return undefined;
  if (path.endsWith("/v1/messages/count_tokens")) return Response.json({ input_tokens: 100 });
  if (!path.endsWith("/v1/messages")) return undefined;

  const body = (await req.json()) as { model?: string; stream?: boolean };
  const answer = reply(body);
  if ("status" in answer) {
    const error = { type: ERROR_TYPES[answer.status] ?? "api_error", message: answer.message };
    return Response.json({ type: "error", error }, { status: answer.status });
  }

  const block =
    "tool" in answer
      ? { type: "tool_use", id: newId("toolu"), name: answer.tool, input: answer.args }
      : { type: "text", text: answer.text };
  const stop_reason = "tool" in answer ? "tool_use" : "end_turn";
  const usage = { input_tokens: 100, output_tokens: 20, cache_creation_input_tokens: 0, cache_read_input_tokens: 0 };
  const message = {
    id: newId("msg"),
    type: "message",
    role: "assistant",
    model: body.model,
    stop_sequence: null,
    usage,
  };
  // Side requests and the fallback after a broken stream are not streamed.
  if (!body.stream) return Response.json({ ...message, content: [block], stop_reason });

  const [opening, delta] =
    "tool" in answer
      ? [
          { ...block, input: {} },
          { type: "input_json_delta", partial_json: JSON.stringify(answer.args) },
        ]
      : [
          { ...block, text: "" },
          { type: "text_delta", text: answer.text },
        ];
  const events = [
    { type: "message_start", message: { ...message, content: [], stop_reason: null } },
    { type: "content_block_start", index: 0, content_block: opening },
    { type: "content_block_delta", index: 0, delta },
    { type: "content_block_stop", index: 0 },
    { type: "message_delta", delta: { stop_reason, stop_sequence: null }, usage },
    { type: "message_stop" },
  ];
  const sse = events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join("");
  return new Response(sse, { headers: { "content-type": "text/event-stream" } });
}

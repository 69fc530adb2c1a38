import { inputOf, namedEvents, tokensIn } from "./wire.ts";

const ERROR_TYPES = {
  400: "invalid_request_error",
  401: "authentication_error",
  403: "permission_error",
  404: "not_found_error",
  413: "request_too_large",
  429: "rate_limit_error",
  529: "overloaded_error",
};

const newId = (prefix) => `${prefix}_${crypto.randomUUID().replaceAll("-", "").slice(0, 24)}`;

/** The TUI asks for a name for each new session. */
function isTitleRequest(body) {
  return !body.tools?.length && body.output_config?.format?.schema?.properties?.title;
}

function blockEvents(block, index) {
  const [empty, delta] =
    block.type === "text"
      ? [{ text: "" }, { type: "text_delta", text: block.text }]
      : [{ input: {} }, { type: "input_json_delta", partial_json: JSON.stringify(block.input) }];
  return [
    { type: "content_block_start", index, content_block: { ...block, ...empty } },
    { type: "content_block_delta", index, delta },
    { type: "content_block_stop", index },
  ];
}

/** Anthropic's Messages API, as Claude Code uses it. */
export async function handle(request, reply) {
  const path = new URL(request.url).pathname;
  if (path.endsWith("/api/hello")) return new Response(null);
  if (request.method !== "POST") return undefined;
  if (path.endsWith("/v1/messages/count_tokens"))
    return Response.json({ input_tokens: tokensIn(await request.json()) });
  if (!path.endsWith("/v1/messages")) return undefined;

  const body = await request.json();
  const answer = isTitleRequest(body) ? { text: '{"title":"Scripted"}' } : await reply(body);
  if (answer.status) {
    const error = { type: ERROR_TYPES[answer.status] ?? "api_error", message: answer.message };
    return Response.json({ type: "error", error }, { status: answer.status });
  }

  const content = [
    answer.text !== undefined && { type: "text", text: answer.text },
    answer.tool && { type: "tool_use", id: newId("toolu"), name: answer.tool, input: answer.args },
  ].filter(Boolean);
  const stop_reason = answer.tool ? "tool_use" : answer.cut ? "max_tokens" : "end_turn";
  const { input, cached } = inputOf(body, answer);
  const usage = {
    input_tokens: input - cached,
    output_tokens: 20,
    cache_creation_input_tokens: 0,
    cache_read_input_tokens: cached,
  };
  const message = { id: newId("msg"), type: "message", role: "assistant", model: body.model, usage };
  // Side requests and the fallback after a broken stream are not streamed.
  if (!body.stream) return Response.json({ ...message, content, stop_reason });
  return namedEvents([
    { type: "message_start", message: { ...message, content: [], stop_reason: null } },
    ...content.flatMap(blockEvents),
    { type: "message_delta", delta: { stop_reason, stop_sequence: null }, usage },
    { type: "message_stop" },
  ]);
}

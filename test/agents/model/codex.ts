import { inputOf, namedEvents, openAiError } from "./wire.ts";

const usageOf = ({ input, cached }) => ({
  input_tokens: input,
  input_tokens_details: { cached_tokens: cached },
  output_tokens: 10,
  output_tokens_details: { reasoning_tokens: 3 },
  total_tokens: input + 10,
});

/** The TUI asks for a name for each new thread. */
function isTitleRequest(body) {
  return /single-line task title/.test(JSON.stringify(body.input?.at(-1) ?? "").slice(0, 400));
}

function itemsOf({ text, namespace, tool, args }, id) {
  const message = { type: "message", id: `msg_${id}`, role: "assistant", content: [{ type: "output_text", text }] };
  const call =
    tool === "apply_patch" || tool === "exec"
      ? { type: "custom_tool_call", call_id: `call_${id}`, name: tool, input: args.input }
      : { type: "function_call", call_id: `call_${id}`, namespace, name: tool, arguments: JSON.stringify(args) };
  return [text !== undefined && message, tool && call].filter(Boolean);
}

/**
 * OpenAI's Responses API, as Codex uses it. The free-form tools `apply_patch` and `exec` take `args.input`.
 * An MCP tool also needs its server as `namespace`. `{status: 200, message}` fails inside the stream.
 */
export async function handle(request, reply) {
  if (request.method !== "POST" || !new URL(request.url).pathname.endsWith("/responses")) return undefined;
  const body = await request.json();
  const answer = isTitleRequest(body) ? { text: '{"title":"Scripted"}' } : await reply(body);
  const id = crypto.randomUUID();
  const created = { type: "response.created", response: { id } };
  if (answer.status === 200) {
    return namedEvents([created, { type: "response.failed", response: { id, ...openAiError(answer) } }]);
  }
  if (answer.status) return Response.json(openAiError(answer), { status: answer.status });
  return namedEvents([
    created,
    ...itemsOf(answer, id).map((item, output_index) => ({ type: "response.output_item.done", output_index, item })),
    { type: "response.completed", response: { id, usage: usageOf(inputOf(body, answer)) } },
  ]);
}

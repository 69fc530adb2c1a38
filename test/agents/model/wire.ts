/** Server-sent events, each named after its `type`. */
export function namedEvents(events) {
  return eventStream(events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join(""));
}

/** As for code in most tokenizers. */
const BYTES_PER_TOKEN = 3.5;

export function stringsIn(value) {
  if (typeof value === "string") return [value];
  return value && typeof value === "object" ? Object.values(value).flatMap(stringsIn) : [];
}

export const tokensIn = (body) => Math.ceil(Buffer.byteLength(stringsIn(body).join("\n")) / BYTES_PER_TOKEN);

/** Most of the input is reported as cached, so that a count which leaves those out is far too small. */
export function inputOf(body, answer = {}) {
  const input = answer.tokens ?? tokensIn(body);
  return { input, cached: Math.floor(input * 0.9) };
}

export function eventStream(text) {
  return new Response(text, { headers: { "content-type": "text/event-stream" } });
}

/** The CLIs tell OpenAI's errors apart by their code, so the scripted message picks one. */
export function openAiError({ status, message }) {
  const codes = [
    [/usage limit/i.test(message), "usage_limit_reached"],
    [/quota/i.test(message), "insufficient_quota"],
    [/context/i.test(message), "context_length_exceeded"],
    [status === 401, "invalid_api_key"],
    [status === 429, "rate_limit_exceeded"],
    [status >= 500, "server_error"],
  ];
  const code = codes.find(([applies]) => applies)?.[1] ?? "invalid_request_error";
  return { error: { message, type: code, code } };
}

/** Server-sent events, each named after its `type`. */
export function namedEvents(events) {
  return eventStream(events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join(""));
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

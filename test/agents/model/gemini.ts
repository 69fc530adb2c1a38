import { eventStream, inputOf, tokensIn } from "./wire.ts";

const STATUS = {
  400: "INVALID_ARGUMENT",
  401: "UNAUTHENTICATED",
  403: "PERMISSION_DENIED",
  404: "NOT_FOUND",
  429: "RESOURCE_EXHAUSTED",
  500: "INTERNAL",
  503: "UNAVAILABLE",
};

// The CLI tells quota errors apart by `details`, so the message picks them:
// "daily" or "per day" gives a per-day QuotaFailure, "retry in Ns" a RetryInfo.
function failure(status, message) {
  const details = [];
  if (status === 429 && /daily|per day/i.test(message)) {
    details.push({
      "@type": "type.googleapis.com/google.rpc.QuotaFailure",
      violations: [{ quotaId: "GenerateRequestsPerDayPerProjectPerModel" }],
    });
  }
  const delay = status === 429 && /retry in ([\d.]+s)/i.exec(message);
  if (delay) details.push({ "@type": "type.googleapis.com/google.rpc.RetryInfo", retryDelay: delay[1] });
  const error = { code: status, message, status: STATUS[status] ?? "UNKNOWN", ...(details.length ? { details } : {}) };
  return Response.json({ error }, { status });
}

function answer(model, { input, cached }, ...parts) {
  return {
    candidates: [{ index: 0, content: { role: "model", parts }, finishReason: "STOP" }],
    usageMetadata: {
      promptTokenCount: input,
      cachedContentTokenCount: cached,
      candidatesTokenCount: 10,
      totalTokenCount: input + 10,
    },
    modelVersion: model,
  };
}

// Side requests (router, next speaker, loop check) want JSON and must not use up a scripted reply.
function sideAnswer(body) {
  const schema = body.generationConfig?.responseJsonSchema ?? body.generationConfig?.responseSchema;
  if (!schema) return "mock";
  const known = { model_choice: "flash", next_speaker: "user", complexity_score: 1 };
  const blank = { number: 0, integer: 0, boolean: false, array: [], object: {} };
  const fields = Object.entries(schema.properties ?? {});
  return JSON.stringify(
    Object.fromEntries(
      fields.map(([key, spec]) => [key, known[key] ?? blank[String(spec.type).toLowerCase()] ?? "mock"]),
    ),
  );
}

/** Google's Gemini API, as Gemini CLI uses it. */
export async function handle(request, reply) {
  const route = /\/models\/([^/:]+):(streamGenerateContent|generateContent|countTokens)$/.exec(
    new URL(request.url).pathname,
  );
  if (request.method !== "POST" || !route) return undefined;
  const [, model = "", method] = route;
  const body = await request.json();
  if (method === "countTokens") return Response.json({ totalTokens: tokensIn(body) });
  if (method === "generateContent") return Response.json(answer(model, inputOf(body), { text: sideAnswer(body) }));

  const next = await reply(body);
  if ("status" in next) return failure(next.status, next.message);
  const parts = [
    next.text !== undefined && { text: next.text },
    next.tool && { functionCall: { name: next.tool, args: next.args } },
  ].filter(Boolean);
  return eventStream(`data: ${JSON.stringify(answer(model, inputOf(body, next), ...parts))}\r\n\r\n`);
}

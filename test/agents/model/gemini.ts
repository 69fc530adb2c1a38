// Scripted Gemini API (v1beta) endpoint, enough for Gemini CLI 0.72.0.
export type Reply = { text: string } | { tool: string; args: object } | { status: number; message: string };

const STATUS: Record<number, string> = {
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
function failure(status: number, message: string): Response {
  const details: object[] = [];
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

function answer(model: string, part: object) {
  return {
    candidates: [{ index: 0, content: { role: "model", parts: [part] }, finishReason: "STOP" }],
    usageMetadata: { promptTokenCount: 100, candidatesTokenCount: 10, totalTokenCount: 110 },
    modelVersion: model,
  };
}

// Side requests (router, next speaker, loop check) want JSON and must not use up a scripted reply.
function sideAnswer(body: any): string {
  const schema = body.generationConfig?.responseJsonSchema ?? body.generationConfig?.responseSchema;
  if (!schema) return "mock";
  const known: Record<string, unknown> = { model_choice: "flash", next_speaker: "user", complexity_score: 1 };
  const blank: Record<string, unknown> = { number: 0, integer: 0, boolean: false, array: [], object: {} };
  const fields = Object.entries<any>(schema.properties ?? {});
  return JSON.stringify(
    Object.fromEntries(
      fields.map(([key, spec]) => [key, known[key] ?? blank[String(spec.type).toLowerCase()] ?? "mock"]),
    ),
  );
}

export async function handle(req: Request, reply: (body: unknown) => Reply): Promise<Response | undefined> {
  const route = /\/models\/([^/:]+):(streamGenerateContent|generateContent|countTokens)$/.exec(
    new URL(req.url).pathname,
  );
  if (req.method !== "POST" || !route) return undefined;
  const [, model = "", method] = route;
  const body = await req.json();
  if (method === "countTokens") return Response.json({ totalTokens: 100 });
  if (method === "generateContent") return Response.json(answer(model, { text: sideAnswer(body) }));

  const next = reply(body);
  if ("status" in next) return failure(next.status, next.message);
  const part = "tool" in next ? { functionCall: { name: next.tool, args: next.args } } : { text: next.text };
  return new Response(`data: ${JSON.stringify(answer(model, part))}\r\n\r\n`, {
    headers: { "content-type": "text/event-stream" },
  });
}

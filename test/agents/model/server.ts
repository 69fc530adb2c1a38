import { handle as claude } from "./claude.ts";
import { handle as codex } from "./codex.ts";
import { handle as gemini } from "./gemini.ts";
import { handle as opencode } from "./opencode.ts";
import { handle as qwen } from "./qwen.ts";

function stringsIn(value) {
  if (typeof value === "string") return [value];
  return value && typeof value === "object" ? Object.values(value).flatMap(stringsIn) : [];
}

/**
 * One scripted model for all five CLIs, on a free loopback port. `script(request)` answers each turn with
 * `{text}`, `{tool, args}` or `{status, message}`; the CLIs' side requests never reach it.
 */
export function serveModel(script) {
  const model = { script, requests: [], url: "", [Symbol.dispose]: () => server.stop(true) };
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    async fetch(http) {
      // OpenCode and Qwen share /v1/chat/completions.
      const chat = /opencode/i.test(http.headers.get("user-agent") ?? "") ? { opencode } : { qwen };
      for (const [cli, handle] of Object.entries({ claude, codex, gemini, ...chat })) {
        const response = await handle(http, (body) => {
          const wantsTitle = !body.tools?.length && body.output_config?.format?.schema?.properties?.title;
          if (wantsTitle) return { text: '{"title":"Scripted"}' };
          const name = body.model ?? /\/models\/([^/:]+):/.exec(http.url)?.[1];
          const index = model.requests.filter((earlier) => earlier.cli === cli).length;
          const request = { cli, model: name, body, text: stringsIn(body).join("\n"), index };
          model.requests.push(request);
          return model.script(request);
        });
        if (response) return response;
      }
      return new Response("no such route", { status: 404 });
    },
  });
  model.url = server.url.origin;
  return model;
}

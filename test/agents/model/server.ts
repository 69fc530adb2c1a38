import { handle as chat } from "./chat.ts";
import { handle as claude } from "./claude.ts";
import { handle as codex } from "./codex.ts";
import { handle as gemini } from "./gemini.ts";
import { stringsIn, tokensIn } from "./wire.ts";

/**
 * One scripted model for all five CLIs, on a free loopback port. `script(request)` answers each turn with
 * `{text}`, `{tool, args}`, both, or `{status, message}`, or a promise of one. `{text, cut: true}` hits the output
 * limit (Messages and Chat Completions). The CLIs' side requests never reach the script.
 * The input is reported at its true size, `request.tokens`, unless the answer has `tokens`.
 */
export function serveModel(script) {
  const model = { script, requests: [], url: "", [Symbol.dispose]: () => server.stop(true) };
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    idleTimeout: 0,
    async fetch(http) {
      // OpenCode and Qwen share /v1/chat/completions.
      const chatCli = /opencode/i.test(http.headers.get("user-agent") ?? "") ? "opencode" : "qwen";
      for (const [cli, handle] of Object.entries({ claude, codex, gemini, [chatCli]: chat })) {
        const response = await handle(http, (body) => {
          const name = body.model ?? /\/models\/([^/:]+):/.exec(http.url)?.[1];
          const index = model.requests.filter((earlier) => earlier.cli === cli).length;
          const request = { cli, model: name, body, text: stringsIn(body).join("\n"), tokens: tokensIn(body), index };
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

/** Speaks MCP to `godmode mcp` in a sandbox, as a client of that name. Use with `await using`. */
export async function connect(box, name = "some-editor") {
  const child = box.spawn(["mcp"], { stdin: "pipe" });
  const waiting = new Map();
  const notifications = [];
  void (async () => {
    let unread = "";
    for await (const chunk of child.stdout.pipeThrough(new TextDecoderStream())) {
      const lines = (unread + chunk).split("\n");
      unread = lines.pop();
      for (const message of lines.map((line) => JSON.parse(line))) {
        if (message.id === undefined) notifications.push(message);
        else waiting.get(message.id)(message.result ?? message);
      }
    }
  })();
  const send = (message) => child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  const request = (method, params) =>
    new Promise((resolve) => {
      const id = waiting.size;
      waiting.set(id, resolve);
      send({ id, method, params });
    });
  const opening = { protocolVersion: "2025-11-25", capabilities: {}, clientInfo: { name, version: "1" } };
  const { instructions } = await request("initialize", opening);
  send({ method: "notifications/initialized" });
  return {
    child,
    instructions,
    notifications,
    request,
    async call(tool, args = {}) {
      const result = await request("tools/call", { name: tool, arguments: args, _meta: { progressToken: tool } });
      return { text: result.content[0].text, isError: result.isError };
    },
    async [Symbol.asyncDispose]() {
      child.stdin.end();
      await child.exited;
    },
  };
}

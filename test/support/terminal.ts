import { BINARY } from "./sandbox.ts";

/** What a person at a terminal of 80 columns is sent, without colour. */
export async function atTerminal(box, args, env = {}) {
  let shown = "";
  const decoder = new TextDecoder();
  const { promise: closed, resolve } = Promise.withResolvers();
  const data = (_, bytes) => {
    shown += decoder.decode(bytes, { stream: true });
  };
  const terminal = { cols: 80, rows: 50, data, exit: resolve };
  const child = Bun.spawn([BINARY, ...args], { cwd: box.repo, env: { ...box.env, TERM: "xterm", ...env }, terminal });
  await Promise.all([child.exited, closed]);
  return Bun.stripANSI(shown).replaceAll("\r", "");
}

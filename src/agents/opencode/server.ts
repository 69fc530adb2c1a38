import { readFileSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import { writeJsonFile } from "../../system/files.ts";
import type { Pane } from "../tui.ts";

export const HOST = "127.0.0.1";
export const USER = "godmode";
const CALL_TIMEOUT_MS = 30_000;

/** How to reach the HTTP server inside a pane's OpenCode, and the session that godmode talks to. */
const Link = v.object({ port: v.number(), password: v.string(), session: v.optional(v.string()) });
type Link = v.InferOutput<typeof Link>;

const linkPath = (pane: Pane): string => join(pane.home, "server.json");

export function readLink(pane: Pane): Link {
  return v.parse(Link, JSON.parse(readFileSync(linkPath(pane), "utf8")));
}

export function newLink(pane: Pane): Link {
  using probe = Bun.listen({ hostname: HOST, port: 0, socket: { data() {} } });
  const link = { port: probe.port, password: crypto.randomUUID() };
  writeJsonFile(linkPath(pane), link);
  return link;
}

export function setSession(pane: Pane, session: string | undefined): void {
  writeJsonFile(linkPath(pane), { ...readLink(pane), session });
}

/** A POST if there is a body. */
export async function callServer(
  pane: Pane,
  path: string,
  { body, signal = AbortSignal.timeout(CALL_TIMEOUT_MS) }: { body?: object; signal?: AbortSignal } = {},
): Promise<Response> {
  const { port, password } = readLink(pane);
  const response = await fetch(`http://${HOST}:${port}${path}`, {
    method: body ? "POST" : "GET",
    headers: { authorization: `Basic ${btoa(`${USER}:${password}`)}`, "content-type": "application/json" },
    body: body && JSON.stringify(body),
    signal,
    // A proxy would see the password.
    proxy: false,
  });
  if (!response.ok) throw new Error(`OpenCode answered ${path} with ${response.status}: ${await response.text()}`);
  return response;
}

import type { Machine } from "../system/machine.ts";
import type { Station } from "./station.ts";
import { Tmux } from "./tmux.ts";

/** Ends these agents with all that they started, and the server once it has none left. Returns those that were up. */
export async function takeDown(machine: Machine, stations: Station[]): Promise<string[]> {
  const tmux = new Tmux(machine);
  const open = await tmux.sessions();
  const stopped: string[] = [];
  for (const station of stations) {
    const name = station.tenant?.agent ?? station.session;
    station.evict();
    if (!open.includes(station.session)) continue;
    await tmux.close(station.session);
    stopped.push(name);
  }
  if ((await tmux.sessions()).length === 0) await tmux.closeServer();
  return stopped;
}

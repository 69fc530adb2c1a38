import type { PermissionRequest } from "../agents/tui.ts";
import type { PermissionRow } from "../store/permissions.ts";
import type { Machine } from "../system/machine.ts";
import { surveyFleet } from "./manage.ts";
import type { Member } from "./member.ts";
import { rule, type Warden } from "./permission.ts";
import { dismiss } from "./ready.ts";

export interface Tended {
  agent: string;
  action: "approved" | "refused" | "left waiting" | "dismissed";
  subject: string;
  reason?: string;
}

/** The CLI's own account of a request is exact, where a screen may be cut. Only the station's holder may listen. */
async function reported({ tui, pane }: Member): Promise<PermissionRequest | undefined> {
  const over = new AbortController();
  let request: PermissionRequest | undefined;
  try {
    await tui.listen(
      pane,
      (event) => {
        if (event.type === "permission") request ??= event.request;
      },
      over.signal,
    );
    return request;
  } finally {
    over.abort();
  }
}

async function waitingRequest(member: Member, mayListen: boolean): Promise<PermissionRequest | undefined> {
  const exact = mayListen ? await reported(member) : undefined;
  const seen = await member.look();
  return exact ?? (seen.state === "permission" ? seen.request : undefined);
}

function tended({ agent, request, reason }: PermissionRow, action: Tended["action"]): Tended {
  return { agent, action, subject: request, reason };
}

/** Answers the agent's prompt if the guard allows it, and otherwise leaves it. Null if it has none. */
export async function approve(member: Member, warden: Warden): Promise<Tended | null> {
  const lock = member.station.claim();
  try {
    const request = await waitingRequest(member, lock !== null);
    if (!request) return null;
    const ruling = rule(member, request, warden);
    if (ruling.allowed) await request.answer(true, member.terminal);
    return tended(ruling, ruling.allowed ? "approved" : "left waiting");
  } finally {
    lock?.release();
  }
}

/** Looks after the agents that no run is looking after. */
export class Babysitter {
  /** By agent, the request that was left for a person. */
  private readonly held = new Map<string, string>();

  constructor(
    private readonly machine: Machine,
    private readonly warden: Warden,
  ) {}

  async round(): Promise<Tended[]> {
    const done: Tended[] = [];
    for (const { member, seen } of await surveyFleet(this.machine)) {
      if (seen.state !== "permission") this.held.delete(member.session);
      const lock = seen.state === "permission" || seen.state === "popup" ? member.station.claim() : null;
      if (!lock) continue;
      const tending = seen.state === "popup" ? this.closePopup(member) : this.answer(member);
      done.push(...(await tending.finally(lock.release)));
    }
    return done;
  }

  private async closePopup(member: Member): Promise<Tended[]> {
    const seen = await member.look();
    if (seen.state !== "popup") return [];
    await dismiss(member, seen.keys);
    return [{ agent: member.agent.name, action: "dismissed", subject: seen.name }];
  }

  private async answer(member: Member): Promise<Tended[]> {
    const request = await waitingRequest(member, true);
    if (!request || this.held.get(member.session) === request.id) return [];
    const ruling = rule(member, request, this.warden);
    if (!ruling.allowed && this.warden.config.on_refused === "wait") {
      this.held.set(member.session, request.id);
      return [tended(ruling, "left waiting")];
    }
    await request.answer(ruling.allowed, member.terminal);
    return [tended(ruling, ruling.allowed ? "approved" : "refused")];
  }
}

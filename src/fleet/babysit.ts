import type { PermissionRequest } from "../agents/tui.ts";
import type { PermissionRow } from "../store/permissions.ts";
import type { Machine } from "../system/machine.ts";
import { paneStatuses } from "./manage.ts";
import type { FleetMember } from "./member.ts";
import { decidePermission, type GuardContext } from "./permission.ts";
import { closePopup } from "./ready.ts";

export interface PromptResponse {
  agent: string;
  action: "approved" | "refused" | "left waiting" | "dismissed";
  subject: string;
  reason?: string;
}

/** The CLI's own account of a request is exact, where a screen may be cut. Only the slot's holder may listen. */
async function reportedRequest({ tui, pane }: FleetMember): Promise<PermissionRequest | undefined> {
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

async function waitingRequest(member: FleetMember, mayListen: boolean): Promise<PermissionRequest | undefined> {
  const exact = mayListen ? await reportedRequest(member) : undefined;
  const seen = await member.look();
  return exact ?? (seen.state === "permission" ? seen.request : undefined);
}

function responseOf({ agent, request, reason }: PermissionRow, action: PromptResponse["action"]): PromptResponse {
  return { agent, action, subject: request, reason };
}

/** Answers the agent's prompt if the guard allows it, and otherwise leaves it. Null if it has none. */
export async function approve(member: FleetMember, guard: GuardContext): Promise<PromptResponse | null> {
  const lock = member.slot.claim();
  try {
    const request = await waitingRequest(member, lock !== null);
    if (!request) return null;
    const decision = await decidePermission(member, request, guard);
    if (decision.allowed) await request.answer(true, member.terminal);
    return responseOf(decision, decision.allowed ? "approved" : "left waiting");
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
    private readonly guard: GuardContext,
  ) {}

  async round(): Promise<PromptResponse[]> {
    const done: PromptResponse[] = [];
    for (const { member, seen } of await paneStatuses(this.machine)) {
      if (seen.state !== "permission") this.held.delete(member.session);
      const lock = seen.state === "permission" || seen.state === "popup" ? member.slot.claim() : null;
      if (!lock) continue;
      const handling = seen.state === "popup" ? this.closePopup(member) : this.answer(member);
      done.push(...(await handling.finally(lock.release)));
    }
    return done;
  }

  private async closePopup(member: FleetMember): Promise<PromptResponse[]> {
    const seen = await member.look();
    if (seen.state !== "popup") return [];
    await closePopup(member, seen.keys);
    return [{ agent: member.agent.name, action: "dismissed", subject: seen.name }];
  }

  private async answer(member: FleetMember): Promise<PromptResponse[]> {
    const request = await waitingRequest(member, true);
    if (!request || this.held.get(member.session) === request.id) return [];
    const decision = await decidePermission(member, request, this.guard);
    if (!decision.allowed && this.guard.config.on_refused === "wait") {
      this.held.set(member.session, request.id);
      return [responseOf(decision, "left waiting")];
    }
    await request.answer(decision.allowed, member.terminal);
    return [responseOf(decision, decision.allowed ? "approved" : "refused")];
  }
}

import type { Database } from "bun:sqlite";
import type { PermissionRequest } from "../agents/tui.ts";
import type { Config } from "../config/schema.ts";
import { type Judgement, judgeCommand, judgeRead } from "../guard/guard.ts";
import { type PermissionRow, recordPermission } from "../store/permissions.ts";
import type { RunFolder } from "../store/runs.ts";
import { masked } from "../workspace/credentials.ts";
import { shownBy } from "../workspace/exclusions.ts";
import { appendLog } from "./logs.ts";
import type { FleetMember } from "./member.ts";

export interface GuardContext {
  db: Database;
  config: Config;
  run?: RunFolder;
}

function judge({ pane }: FleetMember, { action }: PermissionRequest, config: Config): Judgement & { request: string } {
  const scope = {
    root: pane.cwd,
    alsoReadable: [pane.inbox],
    allow: config.allow_commands,
    isShown: shownBy(config.exclude),
  };
  switch (action.kind) {
    case "shell":
      return { request: action.command, ...judgeCommand(action.command, { ...scope, cwd: action.cwd }) };
    case "read":
      return { request: `read ${action.path}`, ...judgeRead(action.path, scope) };
    case "other":
      return { request: action.detail, allowed: false, reason: "It is not a read, or a command that is seen whole." };
  }
}

/** Asks the guard, and records its decision. Answering the agent is up to the caller. */
export async function decidePermission(
  member: FleetMember,
  asked: PermissionRequest,
  guard: GuardContext,
): Promise<PermissionRow> {
  const { db, config, run } = guard;
  const { allowed, ...judged } = judge(member, asked, config);
  const [request, reason] = await Promise.all([masked(judged.request), masked(judged.reason)]);
  const decision = { at: Date.now(), agent: member.agent.name, run: run?.id ?? null, request, allowed, reason };
  recordPermission(db, decision);
  if (run) appendLog(run.dir, allowed ? "approvals" : "destructive-blocks", decision.agent, request, reason);
  return decision;
}

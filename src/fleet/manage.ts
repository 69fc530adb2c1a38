import type { Agent } from "../agents/driver.ts";
import { DRIVERS } from "../agents/registry.ts";
import type { Machine } from "../system/machine.ts";
import { FleetMember, type PaneState } from "./member.ts";
import { blankCheckout, PaneSlot } from "./pane-slot.ts";
import { makeReady } from "./ready.ts";
import { Tmux } from "./tmux.ts";

/** What a fleet command did with one agent. */
export interface FleetChange {
  agent: string;
  result: "up" | "restarted" | "would restart" | "stopped" | "not up" | "busy" | "headless" | "failed";
  detail?: string;
}

export interface PaneStatus {
  member: FleetMember;
  seen: PaneState;
  /** The run that it serves. */
  run: string | null;
}

const BUSY = "It is serving a run. Wait for it, or add --force.";

/** Starts the agent unless it is up as configured. With `restart` it is started anew; with `force`, even mid-run. */
export async function bringUp(
  machine: Machine,
  agent: Agent,
  { restart = false, force = false, dryRun = false } = {},
): Promise<FleetChange> {
  const member = await FleetMember.of(machine, agent);
  const { slot } = member;
  const change = (result: FleetChange["result"], detail?: string): FleetChange => ({
    agent: agent.name,
    result,
    detail,
  });
  const why = DRIVERS[agent.cli].whyHeadless?.(member.pane.env);
  if (why) return change("headless", `It runs headless: ${why}.`);
  let lock = slot.claim();
  try {
    if (!lock && !restart) return change("up", "It is serving a run.");
    if (!lock && !force) return change("busy", BUSY);
    if (dryRun) return change("would restart");
    if (restart) await member.stop();
    lock ??= await slot.waitFor(machine.signal);
    if (!slot.running || member.settings !== slot.running.settings) await blankCheckout(machine, slot);
    const failure = await makeReady(member, null, { signal: machine.signal, onPopup() {} });
    return failure ? change("failed", failure.message) : change(restart ? "restarted" : "up");
  } finally {
    lock?.release();
  }
}

/** Ends the named agents, or all, with everything that they started; then the server, if it has none left. */
export async function takeDown(machine: Machine, names: string[], force: boolean): Promise<FleetChange[]> {
  const tmux = new Tmux(machine);
  const open = await tmux.sessions();
  const slots = names.length > 0 ? names.map((name) => PaneSlot.of(machine.paths, name)) : PaneSlot.all(machine.paths);
  const changes: FleetChange[] = [];
  for (const [index, slot] of slots.entries()) {
    const agent = names[index] ?? slot.running?.agent ?? slot.session;
    const lock = slot.claim();
    if (lock || force) {
      slot.kill();
      if (open.includes(slot.session)) {
        await tmux.close(slot.session);
        changes.push({ agent, result: "stopped" });
      } else if (names.length > 0) changes.push({ agent, result: "not up" });
    } else changes.push({ agent, result: "busy", detail: BUSY });
    lock?.release();
  }
  if ((await tmux.sessions()).length === 0) await tmux.closeServer();
  return changes;
}

/** How each agent that was started stands now. Needs no tmux if none was. */
export async function paneStatuses(machine: Machine): Promise<PaneStatus[]> {
  const processes = PaneSlot.all(machine.paths).flatMap((slot) => (slot.running ? [{ ...slot.running, slot }] : []));
  const members = await Promise.all(
    processes.map(({ agent, cli, slot }) =>
      FleetMember.of(machine, { name: agent, cli, lineage: null }, undefined, slot),
    ),
  );
  const captures = (await members[0]?.tmux.captureAll(members)) ?? [];
  return members.flatMap((member, index) => {
    const capture = captures[index];
    return capture ? [{ member, seen: member.read(capture), run: processes[index]?.run ?? null }] : [];
  });
}

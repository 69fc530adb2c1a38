import type { Agent } from "../agents/driver.ts";
import type { Machine } from "../system/machine.ts";
import { blankCheckout } from "./blank.ts";
import { Member, type PaneState } from "./member.ts";
import { makeReady } from "./ready.ts";
import { PaneSlot } from "./station.ts";
import { Tmux } from "./tmux.ts";

/** What a fleet command did with one agent. */
export interface Change {
  agent: string;
  result: "up" | "restarted" | "would restart" | "stopped" | "not up" | "busy" | "headless" | "failed";
  detail?: string;
}

export interface PaneStatus {
  member: Member;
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
): Promise<Change> {
  const member = await Member.of(machine, agent);
  const { station } = member;
  const change = (result: Change["result"], detail?: string): Change => ({ agent: agent.name, result, detail });
  let lock = station.claim();
  try {
    if (!lock && !restart) return change("up", "It is serving a run.");
    if (!lock && !force) return change("busy", BUSY);
    if (dryRun) return change("would restart");
    if (restart) await member.stop();
    lock ??= await station.waitFor(machine.signal);
    if (!station.tenant || member.settings !== station.tenant.settings) await blankCheckout(machine, station);
    const failure = await makeReady(member, null, { signal: machine.signal, onPopup() {} });
    return failure ? change("failed", failure.message) : change(restart ? "restarted" : "up");
  } finally {
    lock?.release();
  }
}

/** Ends the named agents, or all, with everything that they started; then the server, if it has none left. */
export async function takeDown(machine: Machine, names: string[], force: boolean): Promise<Change[]> {
  const tmux = new Tmux(machine);
  const open = await tmux.sessions();
  const stations =
    names.length > 0 ? names.map((name) => PaneSlot.of(machine.paths, name)) : PaneSlot.all(machine.paths);
  const changes: Change[] = [];
  for (const [index, station] of stations.entries()) {
    const agent = names[index] ?? station.tenant?.agent ?? station.session;
    const lock = station.claim();
    if (lock || force) {
      station.evict();
      if (open.includes(station.session)) {
        await tmux.close(station.session);
        changes.push({ agent, result: "stopped" });
      } else if (names.length > 0) changes.push({ agent, result: "not up" });
    } else changes.push({ agent, result: "busy", detail: BUSY });
    lock?.release();
  }
  if ((await tmux.sessions()).length === 0) await tmux.closeServer();
  return changes;
}

/** How each agent that was started stands now. Needs no tmux if none was. */
export async function surveyFleet(machine: Machine): Promise<PaneStatus[]> {
  const tenants = PaneSlot.all(machine.paths).flatMap(({ tenant }) => tenant ?? []);
  const members = await Promise.all(
    tenants.map(({ agent, cli }) => Member.of(machine, { name: agent, cli, lineage: null })),
  );
  const sights = (await members[0]?.tmux.survey(members)) ?? [];
  return members.flatMap((member, index) => {
    const sight = sights[index];
    return sight ? [{ member, seen: member.read(sight), run: tenants[index]?.run ?? null }] : [];
  });
}

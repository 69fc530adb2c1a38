import { PaneSlot } from "../fleet/pane-slot.ts";
import { Tmux } from "../fleet/tmux.ts";
import type { Machine } from "../system/machine.ts";
import type { PaneLease } from "./transport.ts";

/** An agent's pane, and as many more as its parts need at once. Those last for one review. */
export class PanePool {
  private readonly free: PaneLease[];
  private readonly extra: PaneLease[] = [];
  private count = 1;

  /** Only the holder of the agent's own pane opens others, so nobody else waits for them. */
  constructor(
    private readonly machine: Machine,
    private readonly agent: string,
    private readonly own: PaneLease,
  ) {
    this.free = [own];
  }

  async use<T>(turn: (lease: PaneLease) => Promise<T>): Promise<T> {
    const lease = this.free.pop() ?? (await this.open());
    return turn(lease).finally(() => this.free.push(lease));
  }

  private async open(): Promise<PaneLease> {
    const slot = PaneSlot.of(this.machine.paths, `${this.agent}#${++this.count}`);
    const lease = { slot, lock: await slot.waitFor(this.machine.signal), watcher: this.own.watcher };
    this.extra.push(lease);
    return lease;
  }

  async close(): Promise<void> {
    // Also after an interruption, when the run's own signal would stop tmux.
    const tmux = new Tmux({ ...this.machine, signal: new AbortController().signal });
    for (const { slot, lock } of this.extra) {
      slot.kill();
      await tmux.close(slot.session).finally(() => lock.release());
    }
  }
}

import type { FleetMember, PaneState } from "./member.ts";

/** Under five seconds, so that the response to what it finds is within five too. */
const EVERY_MS = 4500;

interface Subscription {
  member: FleetMember;
  report(seen: PaneState): void;
  fail(error: unknown): void;
}

/** The safety check for what has no event: one tmux call for all of a run's panes. */
export class PaneWatcher {
  private readonly subscriptions = new Set<Subscription>();
  private timer: Timer | undefined;

  watch(subscription: Subscription, signal: AbortSignal): void {
    if (signal.aborted) return;
    this.subscriptions.add(subscription);
    this.timer ??= setInterval(() => void this.check(), EVERY_MS);
    signal.addEventListener("abort", () => {
      this.subscriptions.delete(subscription);
      if (this.subscriptions.size > 0) return;
      clearInterval(this.timer);
      this.timer = undefined;
    });
  }

  private async check(): Promise<void> {
    const subscriptions = [...this.subscriptions];
    try {
      const captures = await subscriptions[0]?.member.tmux.captureAll(subscriptions.map(({ member }) => member));
      for (const [index, capture] of captures?.entries() ?? [])
        subscriptions[index]?.report(subscriptions[index].member.read(capture));
    } catch (error) {
      for (const subscription of subscriptions) subscription.fail(error);
    }
  }
}

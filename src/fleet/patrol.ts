import type { Member, PaneState } from "./member.ts";

/** Under five seconds, so that the response to what it finds is within five too. */
const EVERY_MS = 4500;

interface Post {
  member: Member;
  report(seen: PaneState): void;
  fail(error: unknown): void;
}

/** The safety check for what has no event: one tmux call for all of a run's panes. */
export class PaneWatcher {
  private readonly posts = new Set<Post>();
  private timer: Timer | undefined;

  watch(post: Post, signal: AbortSignal): void {
    if (signal.aborted) return;
    this.posts.add(post);
    this.timer ??= setInterval(() => void this.check(), EVERY_MS);
    signal.addEventListener("abort", () => {
      this.posts.delete(post);
      if (this.posts.size > 0) return;
      clearInterval(this.timer);
      this.timer = undefined;
    });
  }

  private async check(): Promise<void> {
    const posts = [...this.posts];
    try {
      const sights = await posts[0]?.member.tmux.survey(posts.map(({ member }) => member));
      for (const [index, sight] of sights?.entries() ?? []) posts[index]?.report(posts[index].member.read(sight));
    } catch (error) {
      for (const post of posts) post.fail(error);
    }
  }
}

import type { Question } from "../panel/question.ts";
import type { Repo } from "../repo/open.ts";
import { fillCheckout, leaseCheckout } from "../workspace/checkout.ts";

/** Gives each agent that can read files a checkout of a tree that is fit to be seen. */
export function readersPlace(repo: Repo, visibleTree: () => Promise<string>): NonNullable<Question["place"]> {
  return async (agent, at) => {
    if (!agent.seesFiles) return undefined;
    const tree = await visibleTree();
    return at ? fillCheckout(repo, tree, at) : leaseCheckout(repo, tree, agent.name);
  };
}

/** A worktree that the caller made, and will read the agent's edits from. */
export function writersPlace(dir: string): NonNullable<Question["place"]> {
  return async () => ({ dir, release: async () => [] });
}

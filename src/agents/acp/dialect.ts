import type { SessionUpdate } from "@agentclientprotocol/sdk";
import type { Failure } from "../driver.ts";
import type { Invocation } from "../headless.ts";

/** A request to the model has failed, and the CLI means to send it again. */
export interface Retry {
  cause: Failure;
  /** How many times in a row it has failed. */
  failures: number;
  delayMs?: number;
}

/** How one CLI is started, and what it says outside the protocol. */
export interface Dialect {
  invocation: Omit<Invocation, "stdin">;
  /** The model to choose through the protocol, for a CLI that is not told by a flag. */
  selectModel?: string;
  /** The model's own name, from the CLI's id for it. */
  modelName?(id: string): string;
  /** Whether the words before this update were a false start. */
  restartsAnswer?(update: SessionUpdate): boolean;
  retryIn?(update: SessionUpdate): Retry | undefined;
  /** For a CLI that retries in silence. Returns the way to stop watching. */
  watchRetries?(onRetry: (retry: Retry) => void): () => void;
}

import type { AgentSettings } from "../config/schema.ts";
import type { Env } from "../system/environment.ts";
import type { SandboxSettings } from "../workspace/sandbox/policy.ts";
import type { Tui } from "./tui.ts";

/** A named way to reach a model. */
export interface Agent extends Omit<AgentSettings, "lineage"> {
  name: string;
  /** The model's family; null while the model is unknown. */
  lineage: string | null;
}

export const FAILURE_KINDS = [
  "missing",
  "auth",
  "quota",
  "rate_limit",
  "provider",
  "too_large",
  "timeout",
  "empty",
  "crashed",
  "interrupted",
] as const;
export type FailureKind = (typeof FAILURE_KINDS)[number];

export interface Failure {
  kind: FailureKind;
  message: string;
  /** When to try again, or when an exhausted quota returns, in epoch milliseconds, if the CLI or the server said. */
  resetsAt?: number;
  /** The bytes that would have fitted, if that is known. */
  limit?: number;
}

/** Of one turn. `input_tokens` includes the cached ones. */
export interface Usage {
  input_tokens: number;
  output_tokens: number;
  cached_tokens?: number;
  cost_usd?: number;
}

/** What a driver needs to start its CLI. */
export interface Launch {
  agent: Agent;
  /** An existing folder that godmode owns. */
  cwd: string;
  /** The complete environment, the agent's own settings included. */
  env: Env;
  /** A private folder outside `cwd` for policy and prompt files, removed afterwards. */
  scratch: string;
  /** The deadline, or a cancel. The driver then stops its CLI and reports `timeout`. */
  signal: AbortSignal;
}

export type AgentEvent =
  /** The next piece of the agent's own words. */
  | { type: "text"; text: string }
  /** A sign of life for the progress display, such as a tool call or a retry. */
  | { type: "activity"; detail: string };

export interface Turn extends Launch {
  prompt: string;
  access: "read" | "write";
  /** The user's `allow_commands`, for the guard. */
  allowCommands?: string[];
  /** Whether the user's `exclude` shows a file that is secret by name. */
  isShown?(path: string): boolean;
  /** The user's `sandbox` setting, for a builder that runs tests. */
  sandbox?: SandboxSettings;
  /** The `conversation` of an earlier reply, from the same `cwd`. */
  resume?: string;
  onEvent(event: AgentEvent): void;
}

export interface Reply {
  /** The final answer, without the commentary between tool calls. Never blank. */
  text: string;
  usage?: Usage;
  /** The input tokens, cached ones included, of the request that gave the answer. `usage` sums all requests. */
  promptTokens?: number;
  /** The CLI's id for resuming. */
  conversation?: string;
  /** The model that answered, where the CLI says. */
  model?: string;
}

export type Outcome = { reply: Reply; failure?: never } | { failure: Failure; reply?: never };

export interface Login {
  /** `unknown` when only a real turn can tell. */
  state: "yes" | "no" | "unknown";
  /** The name (never the value) of a key in the environment that will be billed. */
  billedKey?: string;
  /** Why a log-in that is on record will be refused, and what to use in its place. */
  withdrawn?: string;
}

export type TierChoice = Pick<Agent, "model" | "effort">;

/** Everything that godmode knows about one way to reach a model. */
export interface Driver {
  /** The program looked for on PATH. Absent when each agent names its own, or needs none. */
  program?: string;
  /** The lineage when no model is named. Absent for a CLI that serves many vendors. */
  lineage?: string;
  /** False when the model sees the prompt and no files. */
  seesFiles: boolean;
  /** With `write` access it has a shell, so it can run the tests itself. */
  runsTests?: boolean;
  /** The most bytes of a pack that reach the model whole, where the CLI has a limit of its own. */
  packLimit?: { headless?: number; tmux?: number };
  /** Written from public docs, and never run against the real CLI. */
  untested?: boolean;
  installCommand?: string;
  /** The model alias or the effort that each tier stands for. */
  tiers?: Record<keyof NonNullable<Agent["tiers"]>, TierChoice>;
  /** What the user types to log this agent in. */
  loginCommand(agent: Agent): string;
  /** Never throws for what the CLI or provider did, and returns only when the CLI's processes are gone. */
  run(turn: Turn): Promise<Outcome>;
  /** Calls no model. */
  checkLogin(launch: Launch): Promise<Login>;
  /** Its interactive mode, for the tmux fleet. */
  tui?(): Promise<Tui>;
  /** Why this agent cannot use that mode, if it cannot. */
  whyHeadless?(env: Env): string | undefined;
  /** The model that the CLI would pick by itself, if its settings name one. Calls no model. */
  configuredModel?(launch: Launch): Promise<string | undefined>;
  /** Whether it is set to a server that may hold other makers' models than its own `lineage`. */
  isRedirected?(launch: Launch): Promise<boolean>;
}

import type { AgentEvent, Failure, Usage } from "../agents/driver.ts";
import type { Env } from "../system/environment.ts";
import type { Checkout } from "../workspace/checkout.ts";
import type { CheckoutFolders } from "../workspace/restore.ts";
import type { Candidate } from "./seating.ts";

export interface Question {
  role: string;
  /** `read` by default. A writer always runs headless. */
  access?: "read" | "write";
  /** Tells apart the seats of an agent that has several; its name by default. */
  label?(agent: Candidate): string;
  /** A failure here, such as a pack past the agent's limit, passes the seat on. */
  prompt(agent: Candidate): string | Failure;
  /** Where the agent works; an empty folder by default. An agent in tmux cannot move: fill `at` for it. */
  place?(agent: Candidate, at?: CheckoutFolders): Promise<Checkout | undefined>;
  /** An agent in tmux keeps its conversation while this, the role and `env` stay the same. By default, for one run. */
  topic?: string;
  env?: Env;
  /** The `conversation` of an earlier answer. A failure is then not retried: the caller can replay instead. */
  resume?: string;
  onEvent?(event: AgentEvent): void;
  /** What this agent said before to exactly this question. */
  stored?: Pick<Answer, "texts" | "unfinished" | "lineage" | "model">;
  /** The prompt for one more turn, if the reply needs repair. */
  repair?(text: string, agent: Candidate): Promise<string | null>;
}

/** What came of asking one agent. */
export interface Answer {
  agent: Candidate;
  seat: string;
  label: string;
  /** Of the model that really answered, where the CLI says. */
  lineage: string | null;
  model: string | null;
  /** The reply, then its repair if there was one. Empty after a failure. */
  texts: string[];
  /** What the agent had written in each turn that then failed. */
  unfinished: string[];
  failure: Failure | null;
  usage: Usage | null;
  milliseconds: number;
  touched: string[];
  reused: boolean;
  /** The CLI's id for resuming. */
  conversation?: string;
}

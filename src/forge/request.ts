import type { TaskClass } from "../ratings/task-class.ts";
import type { Proposal } from "./result.ts";

export interface ForgeRequest {
  task: string;
  taskClass?: TaskClass;
  fitness?: string;
  holdout?: string;
  setup?: string;
  fitnessTimeout: number;
  protect: string[];
  allow: string[];
  starter?: string;
  all: boolean;
  refactor: boolean;
  /** A proposal of an earlier run to race on. */
  tests?: { run: string; agent: string };
  /** The proposals to try, in order. None ends the run with the proposals on show. */
  choose(proposals: Record<string, Proposal>): Promise<string[]>;
}

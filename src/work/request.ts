import type { Target } from "../repo/change.ts";
import type { Input } from "../review/documents.ts";
import type { Mode } from "./record.ts";

/** What `work review` and `work pack` were asked. */
export interface ReviewRequest {
  target: Target;
  mode: Mode;
  task: string;
  taskId?: string;
  round?: number;
  /** Nobody asked for it, so it uses up none of the task's rounds, and their limit does not stop it. */
  automatic?: boolean;
  planningDoc?: Input;
  failingTest?: Input;
  failingTestOutput?: Input;
  priorRoundsFile?: Input;
  extraFiles: Input[];
  context: string;
}

export interface PanelRequest {
  lineages?: number | "auto";
  author?: string;
  selfReview: boolean;
  fresh: boolean;
  /** These three are left to config when undefined. */
  crossExamine?: boolean;
  prove?: boolean;
  test?: string;
  /** False runs proofs unconfined. */
  sandbox?: boolean;
}

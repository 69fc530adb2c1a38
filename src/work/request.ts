import type { Target } from "../repo/change.ts";
import type { Mode } from "./record.ts";

/** What `work review` and `work pack` were asked. Paths are as typed. */
export interface ReviewRequest {
  target: Target;
  mode: Mode;
  task: string;
  taskId?: string;
  round?: number;
  planningDoc?: string;
  failingTest?: string;
  failingTestOutput?: string;
  priorRoundsFile?: string;
  extraFiles: string[];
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
}

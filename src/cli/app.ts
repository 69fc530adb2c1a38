import type { Style } from "../report/style.ts";
import type { Machine } from "../system/machine.ts";

export interface App extends Machine {
  /** For results, on stdout. */
  style: Style;
  /** For progress, on stderr. */
  progressStyle: Style;
  /** Whether stderr is a terminal that can be redrawn. */
  live: boolean;
  /** Writes to stderr. */
  log(text: string): void;
  /** Writes to stdout ahead of the result, in order with `log`. */
  print(content: string | Uint8Array): void;
}

import type { Usage } from "./driver.ts";

export function addUsage(sum: Usage | null, turn: Usage | null): Usage | null {
  if (!sum || !turn) return turn ?? sum;
  const total = { ...sum };
  for (const key of Object.keys(turn) as (keyof Usage)[]) total[key] = (sum[key] ?? 0) + (turn[key] ?? 0);
  return total;
}

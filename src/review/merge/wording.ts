import { termsOf } from "./terms.ts";

/** Whether `b` only restates the dismissed claim `a`. */
export function isSameClaim(a: string, b: string): boolean {
  const [dismissed, raised] = [termsOf(a), termsOf(b)];
  const shared = dismissed.intersection(raised).size;
  return a === b || (shared > 0 && shared >= 0.8 * raised.size && shared >= 0.6 * dismissed.size);
}

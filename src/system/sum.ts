/** Not `Math.sumPrecise`, whose total of nothing is -0, which a locale prints with its sign. */
export function sum(values: number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

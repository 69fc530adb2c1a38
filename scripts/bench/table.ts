export interface Row {
  what: string;
  unit: "ms" | "MB" | "bytes" | "turns" | "processes";
  measured: number;
  baseline?: number;
  target?: { text: string; met: boolean };
}

/** Measures with the compiled binary, in sandboxes of its own. */
export type Suite = () => Promise<Row[]>;

export function atMost(times: number, row: Row & { baseline: number }, slack = 0): Row {
  const text = `≤ ${times}×${slack ? ` + ${slack} ${row.unit}` : ""}`;
  return { ...row, target: { text, met: row.measured <= times * row.baseline + slack } };
}

function cellsOf({ what, unit, measured, baseline, target }: Row): string[] {
  const amount = (value: number): string =>
    `${value.toLocaleString("en", { maximumFractionDigits: value < 100 ? 1 : 0 })} ${unit}`;
  const comparison = baseline === undefined ? ["", ""] : [amount(baseline), `${(measured / baseline).toFixed(3)}×`];
  return [what, amount(measured), ...comparison, ...(target ? [target.text, target.met ? "yes" : "NO"] : ["", ""])];
}

export function table(rows: Row[]): string {
  const lines = [["What", "Measured", "Baseline", "Ratio", "Target", "Met"], ...rows.map(cellsOf)];
  const widthOf = (column: number): number => Math.max(...lines.map((cells) => cells[column]?.length ?? 0));
  const pad = (cell: string, column: number): string =>
    column === 0 ? cell.padEnd(widthOf(column)) : cell.padStart(widthOf(column));
  return lines.map((cells) => cells.map(pad).join("  ").trimEnd()).join("\n");
}

/** What the page hands to its script, in a `data-chart` attribute. */
export type Chart = Bars | Lines;

interface Series {
  label: string;
  /** A CSS custom property, so that it follows the colour scheme. */
  colour: string;
  values: (number | null)[];
}

/** Horizontal, with the series stacked. */
export interface Bars {
  type: "bars";
  labels: string[];
  series: Series[];
  unit: "" | "%" | "s" | "$";
}

export interface Lines {
  type: "lines";
  /** Seconds since the epoch where `xLabel` is "Time". */
  x: number[];
  xLabel: "Time" | "Attempt";
  series: Series[];
  range?: [number, number];
}

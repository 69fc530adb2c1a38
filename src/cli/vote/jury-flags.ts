import type { ArgsDef, ParsedArgs } from "citty";
import { LANGUAGES } from "../../config/schema.ts";
import type { JuryRequest } from "../../vote/jury.ts";
import { listFlag, numberFlag } from "../flags.ts";

export const LANGUAGE_FLAG = {
  lang: { type: "string", valueHint: "CODE", description: `The report's language: ${LANGUAGES.join(", ")}` },
} as const satisfies ArgsDef;

export const JURY_FLAGS = {
  count: { type: "string", alias: "n", valueHint: "N", description: "How many judges to draw; 4 by default" },
  judges: { type: "string", valueHint: "A,B", description: "Seat exactly these judges" },
  seed: { type: "string", valueHint: "TEXT", description: "Draw the same jury every time" },
  reshuffle: { type: "boolean", description: "Draw a new jury for this branch" },
  ...LANGUAGE_FLAG,
} as const satisfies ArgsDef;

export function juryRequest(args: ParsedArgs<typeof JURY_FLAGS>): JuryRequest {
  const count = numberFlag("count", args.count, { min: 1, max: 19 });
  return { count, judges: listFlag(args.judges), seed: args.seed, reshuffle: Boolean(args.reshuffle) };
}

import { digest } from "../system/digest.ts";
import { NAME_COUNT } from "./judge.ts";

export const SECURITY_JUDGE = "security_focused";
const USUAL_COUNT = 4;

interface Juror {
  type: string;
  /** Its place in each language's list of names. */
  name: number;
}

export interface Jury {
  jurors: Juror[];
  /** How many were drawn. The security judge may have joined since. */
  count: number;
}

export interface DrawRequest {
  /** The types that can be drawn. */
  pool: string[];
  /** `--judges`: exactly these. */
  named: string[];
  count?: number;
  seed: string;
  /** The branch's jury, if it is to be kept. */
  kept: Jury | null;
  sensitive: boolean;
}

/** The same order for the same seed, on any machine. */
function shuffled<T>(items: T[], seed: string): T[] {
  return items
    .map((item) => ({ item, key: digest([seed, item]) }))
    .sort((a, b) => (a.key < b.key ? -1 : 1))
    .map(({ item }) => item);
}

function chosenTypes({ pool, named, count, seed, kept, sensitive }: DrawRequest): { types: string[]; count: number } {
  if (named.length > 0) return { types: named, count: named.length };
  const required = sensitive ? [SECURITY_JUDGE] : [];
  if (kept && (count ?? kept.count) === kept.count) {
    return { types: [...new Set([...kept.jurors.map(({ type }) => type), ...required])], count: kept.count };
  }
  const size = count ?? USUAL_COUNT;
  return { types: [...new Set([...required, ...shuffled(pool, seed)])].slice(0, size), count: size };
}

/** A judge who stays on the jury keeps its name. */
export function drawJury(request: DrawRequest): Jury {
  const { types, count } = chosenTypes(request);
  const staying = new Map(
    request.kept?.jurors.filter(({ type }) => types.includes(type)).map(({ type, name }) => [type, name]),
  );
  const everyName = Array.from({ length: NAME_COUNT }, (_, index) => index);
  const free = shuffled(everyName, request.seed).filter((name) => ![...staying.values()].includes(name));
  return { count, jurors: types.map((type) => ({ type, name: staying.get(type) ?? free.pop() ?? 0 })) };
}

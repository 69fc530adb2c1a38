import * as v from "valibot";
import { expandHome } from "../system/paths.ts";

/** The way from the top of a config file to one value. */
export type KeyPath = (string | number)[];

/** The parts of a valibot schema that say what a setting looks like. */
export interface Shape extends v.GenericSchema {
  wrapped?: Shape;
  entries?: Record<string, Shape>;
  value?: Shape;
  item?: Shape;
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function ownValue<T>(record: Record<string, T> | undefined, key: string | number): T | undefined {
  return record && Object.hasOwn(record, key) ? record[key] : undefined;
}

/** The shape of the value at `path`, if the schema has such a place. */
export function shapeAt(shape: Shape | undefined, path: KeyPath): Shape | undefined {
  if (shape?.wrapped) return shapeAt(shape.wrapped, path);
  const [key, ...rest] = path;
  if (!shape || key === undefined) return shape;
  return shapeAt(typeof key === "number" ? shape.item : (shape.value ?? ownValue(shape.entries, key)), rest);
}

/** A typed value as it is to be stored. One that does not fit stays as typed, for the check of the whole file to name. */
export function coerce(shape: Shape, value: unknown): unknown {
  return v.parse(
    v.fallback(shape, () => value),
    value,
  );
}

export function expandHomes<T>(shape: Shape | undefined, value: T, home: string): T {
  const within = (key: string | number, inner: unknown): unknown => expandHomes(shapeAt(shape, [key]), inner, home);
  if (Array.isArray(value)) return value.map((item, index) => within(index, item)) as T;
  if (isRecord(value))
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, within(key, item)])) as T;
  if (!shape || typeof value !== "string" || !("expandsHome" in v.getMetadata(shape))) return value;
  // After each colon too, as a shell does for a list of folders.
  return value.replace(/[^:]+/g, (part) => expandHome(part, home)) as T;
}

/** What belongs in a place, in words. */
export function describe(shape: Shape): string {
  if (shape.item) return shape.item.entries ? "a list of objects" : 'a list such as ["a", "b"]';
  return v.getTitle(shape) ?? (shape.entries || shape.value ? "an object in braces" : "text in double quotes");
}

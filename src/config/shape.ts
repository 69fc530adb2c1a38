import * as v from "valibot";
import { expandHome } from "../system/paths.ts";

/** The way from the top of a config file to one value. */
export type KeyPath = (string | number)[];

/** The parts of a valibot schema that say what a setting looks like. */
export interface Shape extends v.GenericSchema {
  wrapped?: Shape;
  entries?: Record<string, Shape>;
  key?: Shape;
  value?: Shape;
  item?: Shape;
  options?: readonly (Shape | string)[];
  literal?: unknown;
  pipe?: readonly { type: string; requirement?: unknown; message?: unknown }[];
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function ownValue<T>(record: Record<string, T> | undefined, key: string | number): T | undefined {
  return record && Object.hasOwn(record, key) ? record[key] : undefined;
}

/** The shape of the value at `path`, if the schema has such a place. */
export function shapeAt(root: Shape | undefined, [key, ...rest]: KeyPath): Shape | undefined {
  const shape = root?.wrapped ?? root;
  if (!shape || key === undefined) return shape;
  return shapeAt(typeof key === "number" ? shape.item : (shape.value ?? ownValue(shape.entries, key)), rest);
}

/** Rewrites every string in `value` according to the shape of its place. */
function mapText(shape: Shape | undefined, value: unknown, change: (text: string, shape: Shape) => unknown): unknown {
  if (!shape) return value;
  const within = (key: string | number, inner: unknown): unknown => mapText(shapeAt(shape, [key]), inner, change);
  if (Array.isArray(value)) return value.map((item, index) => within(index, item));
  if (isRecord(value)) return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, within(key, item)]));
  return typeof value === "string" ? change(value, shape) : value;
}

function readText(text: string, shape: Shape | string): unknown {
  const word = text.trim().toLowerCase();
  if (typeof shape === "string") return word === shape ? shape : undefined;
  if (shape.options) return shape.options.map((option) => readText(text, option)).find((read) => read !== undefined);
  if (shape.type === "literal") return word === String(shape.literal) ? shape.literal : undefined;
  if (shape.type === "number") return /^-?\d+(\.\d+)?$/.test(word) ? Number(word) : undefined;
  if (shape.type === "boolean") return word === "true" || word === "false" ? word === "true" : undefined;
  return undefined;
}

/** Turns `"600"`, `"True"` and `"Codex"` into the number, boolean or choice that the schema expects there. */
export function coerce(shape: Shape, value: unknown): unknown {
  return mapText(shape, value, (text, place) => readText(text, place) ?? text);
}

export function expandHomes<T>(shape: Shape, value: T, home: string): T {
  // After each colon too, as a shell does for a list of folders.
  const expand = (text: string): string => text.replace(/[^:]+/g, (part) => expandHome(part, home));
  return mapText(shape, value, (text, place) => ("expandsHome" in v.getMetadata(place) ? expand(text) : text)) as T;
}

/** What belongs in a place, in words. */
export function describe(shape: Shape | string): string {
  if (typeof shape === "string") return JSON.stringify(shape);
  if (shape.options) return new Intl.ListFormat("en", { type: "disjunction" }).format(shape.options.map(describe));
  if (shape.item) return shape.item.entries ? "a list of objects" : 'a list such as ["a", "b"]';
  if (shape.entries || shape.value) return "an object in braces";
  if (shape.type === "literal") return JSON.stringify(shape.literal);
  if (shape.type === "boolean") return "true or false";
  const rule = (type: string) => shape.pipe?.find((step) => step.type === type);
  if (shape.type !== "number") {
    return String(shape.pipe?.find((step) => typeof step.message === "string")?.message ?? "text in double quotes");
  }
  const [least, most] = [rule("min_value"), rule("max_value")];
  const range = `${least ? ` from ${least.requirement}` : ""}${most ? ` to ${most.requirement}` : ""}`;
  return `a ${rule("integer") ? "whole " : ""}number${range}`;
}

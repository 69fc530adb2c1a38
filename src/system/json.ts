import * as v from "valibot";

/** The JSON object in `text`, or undefined if it is anything else: prose, cut short, or of another shape. */
export function parseJson<Schema extends v.GenericSchema>(
  schema: Schema,
  text: string,
  parse: (text: string) => unknown = JSON.parse,
): v.InferOutput<Schema> | undefined {
  if (!text.trimStart().startsWith("{")) return undefined;
  try {
    return v.parse(schema, parse(text));
  } catch {
    return undefined;
  }
}

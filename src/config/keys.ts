import { GodmodeError, messageOf } from "../system/errors.ts";
import { coerce, describe, isRecord, ownValue, type Shape, shapeAt } from "./shape.ts";
import { unknownKey } from "./validate.ts";

const HIDDEN = "(hidden)";
const HARMLESS_VARIABLE = /(^|_)(HOME|DIR|PATH|MODEL)$/;

export function valueAt(settings: unknown, path: string[]): unknown {
  return path.reduce((value, key) => (isRecord(value) ? ownValue(value, key) : undefined), settings);
}

/** Splits at dots, except those inside a key that exists, as in `agents.gpt-5.1.model`. */
export function splitKey(key: string, settings: unknown): string[] {
  const existing = Object.keys(isRecord(settings) ? settings : {}).filter((name) => `${key}.`.startsWith(`${name}.`));
  const first = existing.sort((a, b) => b.length - a.length)[0] ?? key.split(".")[0] ?? "";
  return first === key ? [key] : [first, ...splitKey(key.slice(first.length + 1), valueAt(settings, [first]))];
}

export function requireShape(schema: Shape, path: string[]): Shape {
  const shape = shapeAt(schema, path);
  if (shape) return shape;
  const wrong = path.findIndex((_, index) => !shapeAt(schema, path.slice(0, index + 1)));
  const { message, fix } = unknownKey(schema, path.slice(0, wrong + 1));
  throw new GodmodeError("config.unknown_key", message, fix);
}

/** Splits a command line at spaces outside quotes. Nothing is expanded, since no shell will run it. */
export function splitCommand(line: string): string[] {
  const piece = /"((?:\\.|[^"\\])*)"|'([^']*)'|\\(.)/gs;
  const stray = /["'|&;<>`]/.exec(line.replace(piece, ""))?.[0];
  if (stray) {
    const hint = `Close every quote. No shell runs the command, so write a pipeline as: sh -c 'a | b'`;
    throw new GodmodeError("config.bad_command", `The command has an unquoted ${stray}.`, hint);
  }
  const words = line.match(new RegExp(`(?:${piece.source}|\\S)+`, "gs")) ?? [];
  return words.map((word) =>
    word.replace(piece, (_, double, single, escaped) => double?.replace(/\\(["\\$`])/g, "$1") ?? single ?? escaped),
  );
}

function parseJson(text: string, name: string): unknown {
  try {
    return Bun.JSONC.parse(text);
  } catch (error) {
    const message = `The value for ${name} is not valid JSON: ${messageOf(error)}.`;
    throw new GodmodeError(
      "config.invalid",
      message,
      "Put it in single quotes, so that the shell keeps its double ones.",
    );
  }
}

/** The value that the words after `config set KEY` stand for. */
export function parseValue(shape: Shape, path: string[], words: string[]): unknown {
  const name = path.join(".");
  const [text] = words;
  if (text === undefined || (words.length > 1 && !shape.item)) {
    throw new GodmodeError("config.invalid", `${name} takes one value.`, `Give ${describe(shape)}, or --unset.`);
  }
  if (words.length > 1) return words;
  // A pattern such as `[Bb]uild` is not a JSON list.
  const isJson = shape.item ? /^\s*\[\s*["\]]/.test(text) : (shape.entries ?? shape.value) && /^\s*\{/.test(text);
  if (isJson) return coerce(shape, parseJson(text, name));
  if (!shape.item) return coerce(shape, text);
  return path.at(-1) === "command"
    ? splitCommand(text)
    : text
        .split(",")
        .map((item) => item.trim())
        .filter(Boolean);
}

/** Settings that are safe to print. Any variable may hold a key, so only those named as places or models show. */
export function withoutSecrets(value: unknown, path: string[] = []): unknown {
  if (isRecord(value)) {
    return Object.fromEntries(
      Object.entries(value).map(([key, inner]) => [key, withoutSecrets(inner, [...path, key])]),
    );
  }
  const [section, , key, variable] = path;
  if (section !== "agents" || typeof value !== "string") return value;
  if (key === "env") return HARMLESS_VARIABLE.test(variable ?? "") ? value : HIDDEN;
  return key === "base_url" ? value.replace(/(?<=\/\/)[^/]*(?=@)|(?<=\?).*/g, HIDDEN) : value;
}

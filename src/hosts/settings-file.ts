import { existsSync, readFileSync } from "node:fs";
import { findNodeAtLocation } from "jsonc-parser/lib/esm/main.js";
import { parseDocument } from "../config/document.ts";
import { type JsonPath, patch } from "../config/patch.ts";
import { GodmodeError, messageOf } from "../system/errors.ts";
import { valueAt } from "./entries.ts";

/** Claude Code keeps its history in the file that lists its MCP servers. */
const MAX_LENGTH = 200_000_000;
const BOM = "\uFEFF";

/** A host's settings, in JSON with comments or in TOML. Edits leave all other text as it is. */
export interface SettingsFile {
  text: string;
  value: unknown;
  /** Undefined takes the value out. */
  with(path: JsonPath, value: unknown): SettingsFile;
  /** Whether there is an object or array there that holds nothing, not even a comment. */
  isEmptyAt(path: JsonPath): boolean;
}

function jsonFile(text: string, source: string): SettingsFile {
  const mark = text.startsWith(BOM) ? BOM : "";
  const document = parseDocument(text, source, Number.POSITIVE_INFINITY);
  return {
    text,
    value: document.value,
    with: (path, value) => jsonFile(mark + patch(document, path, value), source),
    isEmptyAt(path) {
      if (path.length === 0) return /^\s*(\{\s*\})?\s*$/.test(text);
      const node = document.root && findNodeAtLocation(document.root, [...path]);
      return node !== undefined && /^[[{]\s*[\]}]$/.test(document.text.slice(node.offset, node.offset + node.length));
    },
  };
}

function parseToml(text: string, source: string): unknown {
  try {
    return Bun.TOML.parse(text.replace(BOM, ""));
  } catch (error) {
    throw new GodmodeError("config.invalid", `${source} is not valid TOML: ${messageOf(error)}.`, "Correct it.");
  }
}

/** A table's header, with its lines down to the last that is no comment, and the blank line before it. */
function tablePattern(path: JsonPath): RegExp {
  const name = path.map((key) => `["']?${key}["']?`).join("\\.");
  const lines = String.raw`(?:(?:\r?\n[ \t]*(?:#.*)?)*\r?\n[ \t]*[^\s#[].*)*`;
  return new RegExp(String.raw`(?:\r?\n){0,2}^[ \t]*\[${name}(?:\..*)?\].*${lines}`, "gm");
}

/** Only a table two deep is edited, as `[mcp_servers.godmode]`, and it is written anew at the end. */
function tomlFile(text: string, source: string): SettingsFile {
  const value = parseToml(text, source);
  const eol = text.includes("\r\n") ? "\r\n" : "\n";
  return {
    text,
    value,
    with(path, set) {
      const [group = "", name = "", key] = path;
      const table = key === undefined ? set : { ...(valueAt(value, [group, name]) as object), [key]: set };
      const rest = text.replace(tablePattern([group, name]), "");
      const body = rest.replace(/[\r\n]+$/, "");
      const block = table === undefined ? "" : String(Bun.TOML.stringify({ [group]: { [name]: table } }));
      const written = block.replace(`[${group}]\n`, "").trim().replaceAll("\n", eol);
      const edited = written
        ? (body && body + eol + eol) + written + (rest.slice(body.length) || (body ? "" : eol))
        : body && rest;
      const others = (all: unknown): unknown => ({
        ...(all as object),
        [group]: { ...(valueAt(all, [group]) as object), [name]: undefined },
      });
      const hint = `Write [${group}.${name}] as a table of its own, or edit it by hand.`;
      const refusal = new GodmodeError(
        "config.invalid",
        `${source} is laid out in a way that godmode cannot edit.`,
        hint,
      );
      let result: SettingsFile;
      try {
        result = tomlFile(edited, source);
      } catch {
        throw refusal;
      }
      const isRight = Bun.deepEquals(valueAt(result.value, [group, name]), table);
      if (isRight && Bun.deepEquals(others(result.value), others(value))) return result;
      throw refusal;
    },
    isEmptyAt: (path) => path.length === 0 && text.trim() === "",
  };
}

export function readSettingsFile(path: string): SettingsFile {
  const bytes = existsSync(path) ? readFileSync(path) : Buffer.alloc(0);
  const text = bytes.toString();
  if (bytes.length > MAX_LENGTH || text.includes("\0") || !bytes.equals(Buffer.from(text))) {
    throw new GodmodeError("config.invalid", `${path} is not UTF-8 text under 200 MB.`, "Save it as UTF-8.");
  }
  return path.endsWith(".toml") ? tomlFile(text, path) : jsonFile(text, path);
}

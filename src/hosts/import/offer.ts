import { existsSync } from "node:fs";
import * as v from "valibot";
import { parseDocument } from "../../config/document.ts";
import { ownValue } from "../../config/shape.ts";
import type { TaskClass } from "../../ratings/task-class.ts";
import type { Quota } from "../../store/agent-state.ts";
import type { RatingSeed } from "../../store/races.ts";
import { GodmodeError } from "../../system/errors.ts";
import { readInputText } from "../../system/files.ts";

export type Change =
  | { kind: "setting"; path: string[]; value: unknown }
  | { kind: "rest"; agent: string; quota: Quota; until: number }
  | { kind: "rating"; seed: RatingSeed & { class: TaskClass } };

/** Where something stands in a predecessor's files. No setting means the whole agent, or the whole file. */
export interface Origin {
  file: string;
  agent?: string;
  setting?: string;
}

/** What one of a predecessor's settings comes to: a change, or the reason for none. */
export type Offer = Origin & ({ change: Change; reason?: string } | { status: "skipped" | "failed"; reason: string });

export type Fields = Record<string, unknown>;

export const skipped = (origin: Origin, reason: string): Offer => ({ ...origin, status: "skipped", reason });
export const failed = (origin: Origin, reason: string): Offer => ({ ...origin, status: "failed", reason });

export const OptionalText = v.optional(v.pipe(v.string("text"), v.trim()));

/** Both predecessors read null and empty text as unset. */
export function withoutBlanks(fields: Fields): Fields {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== null && value !== ""));
}

/** A line for each field. `reasons` maps space-separated names to why they have no equivalent. */
export function leftBehind(origin: Origin, fields: Fields, reasons: Record<string, string>): Offer[] {
  const byName = Object.fromEntries(
    Object.entries(reasons).flatMap(([names, reason]) => names.split(" ").map((name) => [name, reason])),
  );
  return Object.keys(fields).map((setting) => {
    const unlisted = setting.startsWith("_") ? "A comment." : "Not a setting that godmode knows.";
    return skipped({ ...origin, setting }, ownValue(byName, setting) ?? unlisted);
  });
}

/** Never repeats the value, which may be a key. */
export function misfit(origin: Origin, [issue]: [v.BaseIssue<unknown>, ...unknown[]]): Offer {
  const name = v.getDotPath(issue) ?? "It";
  return failed(origin, issue.input === undefined ? `${name} is missing.` : `${name} must be ${issue.message}.`);
}

/** A file's object, or the offers that stand in for a file which is absent, empty or broken. */
export async function readFields(file: string): Promise<{ fields?: Fields; offers: Offer[] }> {
  if (!existsSync(file)) return { offers: [] };
  try {
    const { root, value } = parseDocument(await readInputText(file, "the file"), "Here");
    return root
      ? { fields: withoutBlanks(value as Fields), offers: [] }
      : { offers: [skipped({ file }, "It is empty.")] };
  } catch (error) {
    if (!(error instanceof GodmodeError)) throw error;
    return { offers: [failed({ file }, `${error.message.replace(/^Here, l/, "L")} ${error.hint}`)] };
  }
}

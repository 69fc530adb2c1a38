import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";

const LOGS = ["approvals", "destructive-blocks", "error-retries", "popup-dismissals"] as const;
export type LogName = (typeof LOGS)[number];

export function countLogs(folder: string): Record<LogName, number> {
  const linesOf = (path: string): number => (existsSync(path) ? readFileSync(path, "utf8").split("\n").length - 1 : 0);
  return Object.fromEntries(LOGS.map((log) => [log, linesOf(join(folder, `${log}.log`))])) as Record<LogName, number>;
}

/** One line for each event, whatever its parts hold. */
export function appendLog(folder: string, log: LogName, ...parts: string[]): void {
  const visible = (part: string): string =>
    part.replace(/[\p{Cc}\p{Cf}]/gu, (char) => (char === "\n" ? "\\n" : `\\u{${char.codePointAt(0)?.toString(16)}}`));
  const line = [new Date().toISOString(), ...parts.map(visible)].join("\t");
  appendFileSync(join(folder, `${log}.log`), `${line}\n`, { mode: 0o600 });
}

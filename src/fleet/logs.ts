import { appendFileSync } from "node:fs";
import { join } from "node:path";

export type LogName = "approvals" | "destructive-blocks" | "error-retries" | "popup-dismissals";

/** One line for each event, whatever its parts hold. */
export function appendLog(folder: string, log: LogName, ...parts: string[]): void {
  const visible = (part: string): string =>
    part.replace(/[\p{Cc}\p{Cf}]/gu, (char) => (char === "\n" ? "\\n" : `\\u{${char.codePointAt(0)?.toString(16)}}`));
  const line = [new Date().toISOString(), ...parts.map(visible)].join("\t");
  appendFileSync(join(folder, `${log}.log`), `${line}\n`, { mode: 0o600 });
}

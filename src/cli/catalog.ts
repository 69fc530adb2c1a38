import type { Command } from "./command.ts";

export interface Entry {
  summary: string;
  load(): Promise<{ default: Command }>;
}

/** Every command, named as typed. Each loads only when it runs, which keeps start-up short. */
export const CATALOG: Record<string, Entry> = {};

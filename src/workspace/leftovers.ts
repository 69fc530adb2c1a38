import { existsSync, readdirSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { remove } from "../system/remove.ts";
import { isAgentConfig } from "./agent-config.ts";
import { isFolder } from "./folder-state.ts";
import { outside } from "./sandbox/grants.ts";
import type { Policy } from "./sandbox/policy.ts";

/**
 * An agent's CLI works outside the sandbox. This removes what a confined command could have left for it:
 * git's settings and hooks, the CLI's own settings, and links to what the policy does not grant.
 */
export function removeLeftovers(dir: string, subfolder: string, policy: Policy): void {
  const granted = [dir, ...policy.read, ...policy.write];
  const visit = (folder: string): void => {
    const isOnTheWay = join(dir, subfolder, "/").startsWith(`${folder}/`);
    for (const entry of readdirSync(folder, { withFileTypes: true })) {
      const path = join(folder, entry.name);
      const isSettings = isOnTheWay && isAgentConfig(entry.name) && !(entry.name === ".env" && entry.isDirectory());
      const leadsOut =
        entry.isSymbolicLink() && (!existsSync(path) || outside([realpathSync(path)], granted).length > 0);
      if (entry.name.toLowerCase() === ".git" || isSettings || leadsOut) remove(path);
      else if (entry.isDirectory()) visit(path);
    }
  };
  if (isFolder(dir)) visit(dir);
}

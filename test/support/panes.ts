import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { BINARY } from "./sandbox.ts";

/** Runs tmux on the sandbox's own fleet server. */
export function fleetTmux(box, ...args) {
  const cwd = join(box.paths.state, "fleet");
  if (!existsSync(cwd)) return "";
  return Bun.spawnSync(["tmux", "-S", "tmux.sock", ...args], { cwd, env: box.env }).stdout.toString();
}

export const screenOf = (box, agent) => fleetTmux(box, "capture-pane", "-pJ", "-t", `=${agent}:`);
export const pidOf = (box, agent) => Number(fleetTmux(box, "list-panes", "-t", `=${agent}:`, "-F", "#{pane_pid}"));

export function takeFleetDown(box) {
  Bun.spawnSync([BINARY, "fleet", "down", "--force"], { cwd: box.root, env: box.env });
  fleetTmux(box, "kill-server");
}

/** The processes that run with the sandbox's home. */
export function processesOf(box) {
  if (process.platform === "darwin") {
    const listing = Bun.spawnSync(["/bin/ps", "-xEww", "-o", "pid=,command="]).stdout.toString();
    return listing.split("\n").filter((line) => line.includes(box.home));
  }
  return readdirSync("/proc").filter((pid) => {
    try {
      return readFileSync(`/proc/${pid}/environ`, "latin1").split("\0").includes(`HOME=${box.home}`);
    } catch {
      return false;
    }
  });
}

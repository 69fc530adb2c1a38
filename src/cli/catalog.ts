import type { Command } from "./command.ts";

export interface Entry {
  summary: string;
  load(): Promise<{ default: Command }>;
}

/** Every command, named as typed. Each loads only when it runs, which keeps start-up short. */
export const CATALOG: Record<string, Entry> = {
  "work review": { summary: "Have several lineages review a change or a plan", load: () => import("./work/review.ts") },
  "work pack": { summary: "Show what a review would send, and call no one", load: () => import("./work/pack.ts") },
  "work converge": { summary: "Decide a review again from its run folder", load: () => import("./work/converge.ts") },
  "agents list": { summary: "Show each agent, its lineage and its state", load: () => import("./agents/list.ts") },
  "agents add": { summary: "Add an agent: a CLI, an API or any program", load: () => import("./agents/add.ts") },
  "agents remove": { summary: "Remove an agent from your config", load: () => import("./agents/remove.ts") },
  "agents enable": { summary: "Let an agent be seated again", load: () => import("./agents/enable.ts") },
  "agents disable": { summary: "Leave an agent out of every panel", load: () => import("./agents/disable.ts") },
  "agents set-reset": { summary: "Rest an agent until its quota returns", load: () => import("./agents/set-reset.ts") },
  "runs list": { summary: "List recent runs", load: () => import("./runs/list.ts") },
  "runs show": { summary: "Show a run and its result", load: () => import("./runs/show.ts") },
  "config get": { summary: "Show the settings in force", load: () => import("./config/get.ts") },
  "config set": { summary: "Change a setting", load: () => import("./config/set.ts") },
  "config path": { summary: "Print where the config file is", load: () => import("./config/path.ts") },
  doctor: { summary: "Check the set-up, and say how to fix it", load: () => import("./doctor.ts") },
  demo: { summary: "Watch a review with scripted reviewers; needs no account", load: () => import("./demo.ts") },
};

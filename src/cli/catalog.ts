import type { Command } from "./command.ts";

export interface Entry {
  summary: string;
  load(): Promise<{ default: Command }>;
}

export const ALIASES: Record<string, string> = { think: "campfire", talk: "campfire" };

/** Every command, named as typed. Each loads only when it runs, which keeps start-up short. */
export const CATALOG: Record<string, Entry> = {
  "work review": { summary: "Have several lineages review a change or a plan", load: () => import("./work/review.ts") },
  "work pack": { summary: "Show what a review would send, and call no one", load: () => import("./work/pack.ts") },
  "work converge": { summary: "Decide a review again from its run folder", load: () => import("./work/converge.ts") },
  "work issues": { summary: "List this task's issues, or tell one's story", load: () => import("./work/issues.ts") },
  "work dismiss": {
    summary: "Set an issue or an unseen file aside, with a reason",
    load: () => import("./work/dismiss.ts"),
  },
  "work override": {
    summary: "Do without agreement for the code as it is now",
    load: () => import("./work/override.ts"),
  },
  "work gate": { summary: "Check that this exact code may be merged", load: () => import("./work/gate.ts") },
  "work verify": { summary: "Check a commit's receipt, offline", load: () => import("./work/verify.ts") },
  "work status": { summary: "Show what each agent of a run is doing", load: () => import("./work/status.ts") },
  "work permissions": { summary: "List what was approved and refused", load: () => import("./work/permissions.ts") },
  "work approve": { summary: "Approve an agent's prompt, if it is harmless", load: () => import("./work/approve.ts") },
  "work babysit": { summary: "Answer prompts and close popups between runs", load: () => import("./work/babysit.ts") },
  "work pick-agents": { summary: "Pick one agent for each lineage", load: () => import("./work/pick-agents.ts") },
  "work state-get": { summary: "Print the last task, rounds and agents", load: () => import("./work/state-get.ts") },
  "work state-set": { summary: "Set the last task", load: () => import("./work/state-set.ts") },
  vote: { summary: "Score a change before a weighted jury", load: () => import("./vote/vote.ts") },
  "vote history": { summary: "Show this branch's attempts and trend", load: () => import("./vote/history.ts") },
  "vote judges": { summary: "Show a jury, or all the judges; calls no one", load: () => import("./vote/judges.ts") },
  leaderboard: { summary: "Show the ratings that agents have earned in races", load: () => import("./leaderboard.ts") },
  forge: {
    summary: "Race agents on a task, and pick a patch by tests and review",
    load: () => import("./forge/forge.ts"),
  },
  "forge diff": { summary: "Show a race's patch", load: () => import("./forge/diff.ts") },
  "forge apply": { summary: "Apply a race's patch to your files", load: () => import("./forge/apply.ts") },
  "forge judge": {
    summary: "Test and review a race's patches again, with no new build",
    load: () => import("./forge/judge.ts"),
  },
  "forge discard": { summary: "Delete a race's patches", load: () => import("./forge/discard.ts") },
  ask: { summary: "Ask one agent, and read its answer as it comes", load: () => import("./ask.ts") },
  review: { summary: "Get one agent's opinion of a change", load: () => import("./review.ts") },
  campfire: { summary: "Talk a topic over with every agent (also: think, talk)", load: () => import("./campfire.ts") },
  brainstorm: { summary: "Have each agent bid for a task", load: () => import("./brainstorm.ts") },
  tribunal: { summary: "Have agents debate a question before a judge", load: () => import("./tribunal.ts") },
  stats: { summary: "Show which reviewers earn their seat, from your history", load: () => import("./stats.ts") },
  dashboard: { summary: "Write your history as one page, and open it", load: () => import("./dashboard.ts") },
  "agents list": { summary: "Show each agent, its lineage and its state", load: () => import("./agents/list.ts") },
  "agents add": { summary: "Add an agent: a CLI, an API or any program", load: () => import("./agents/add.ts") },
  "agents remove": { summary: "Remove an agent from your config", load: () => import("./agents/remove.ts") },
  "agents enable": { summary: "Let an agent be seated again", load: () => import("./agents/enable.ts") },
  "agents disable": { summary: "Leave an agent out of every panel", load: () => import("./agents/disable.ts") },
  "agents set-reset": { summary: "Rest an agent until its quota returns", load: () => import("./agents/set-reset.ts") },
  "fleet up": { summary: "Start agents in tmux, to keep them warm", load: () => import("./fleet/up.ts") },
  "fleet restart": { summary: "Start agents in tmux anew", load: () => import("./fleet/restart.ts") },
  "fleet attach": { summary: "Look at an agent's pane", load: () => import("./fleet/attach.ts") },
  "fleet status": { summary: "Show how each agent in tmux stands", load: () => import("./fleet/status.ts") },
  "fleet down": { summary: "Stop agents in tmux, and all that they started", load: () => import("./fleet/down.ts") },
  "runs list": { summary: "List recent runs", load: () => import("./runs/list.ts") },
  "runs show": { summary: "Show a run and its result", load: () => import("./runs/show.ts") },
  "runs wait": { summary: "Wait for a run, then print and exit as it did", load: () => import("./runs/wait.ts") },
  "runs cancel": { summary: "Stop a run and its agents", load: () => import("./runs/cancel.ts") },
  "runs clean": { summary: "Remove old run folders and snapshots", load: () => import("./runs/clean.ts") },
  "config get": { summary: "Show the settings in force", load: () => import("./config/get.ts") },
  "config set": { summary: "Change a setting", load: () => import("./config/set.ts") },
  "config path": { summary: "Print where the config file is", load: () => import("./config/path.ts") },
  "config import": {
    summary: "Bring over GodModeSkill's and AI Buddies' settings",
    load: () => import("./config/import.ts"),
  },
  guard: { summary: "Say whether an agent may run a shell command", load: () => import("./guard.ts") },
  "hook stop": { summary: "Review the work when a coding tool's model stops", load: () => import("./hook/stop.ts") },
  "hook pre-push": { summary: "Stop a git push that has no yes", load: () => import("./hook/pre-push.ts") },
  mcp: { summary: "Serve review, vote and ask to a coding tool over MCP", load: () => import("./mcp.ts") },
  install: { summary: "Give your coding tools /work, /vote and the rest", load: () => import("./install.ts") },
  uninstall: { summary: "Remove what install wrote", load: () => import("./uninstall.ts") },
  doctor: { summary: "Check the set-up, and say how to fix it", load: () => import("./doctor.ts") },
  // biome-ignore lint/suspicious/noImportCycles: completions list this catalog, and load only on demand.
  completions: { summary: "Print a shell's completion script", load: () => import("./completions.ts") },
  demo: { summary: "Watch a review with scripted reviewers; needs no account", load: () => import("./demo.ts") },
};

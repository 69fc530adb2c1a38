import addBuddy from "./templates/add-buddy.md" with { type: "text" };
import ask from "./templates/ask.md" with { type: "text" };
import brainstorm from "./templates/brainstorm.md" with { type: "text" };
import campfire from "./templates/campfire.md" with { type: "text" };
import forge from "./templates/forge.md" with { type: "text" };
import leaderboard from "./templates/leaderboard.md" with { type: "text" };
import review from "./templates/review.md" with { type: "text" };
import running from "./templates/running.md" with { type: "text" };
import tribunal from "./templates/tribunal.md" with { type: "text" };
import vote from "./templates/vote.md" with { type: "text" };
import work from "./templates/work.md" with { type: "text" };

export interface Skill {
  name: string;
  description: string;
  argumentHint: string;
  /** Listed to the model, which may pick it unasked. The others cost no context until they are typed. */
  listed: boolean;
  /** Commands that run with no prompt. None may have a flag or a subcommand that needs the user's word. */
  approved: string[];
  template: string;
}

const waiting = (template: string): string => `${template}\n${running}`;

const CAMPFIRE: Skill = {
  name: "campfire",
  description: "Talk a topic over with several AI models, with no winner. Use when the user wants other models' views.",
  argumentHint: "TOPIC",
  listed: true,
  approved: ["campfire", "runs wait"],
  template: waiting(campfire),
};

export const VOTE: Skill = {
  name: "vote",
  description:
    "Have a jury of AI models score a commit, a branch, a file or uncommitted work. Use when the user asks for a vote, a jury or a score.",
  argumentHint: "[last commit | staged | branch NAME | file PATH] [quick | thorough]",
  listed: true,
  approved: ["vote", "runs wait"],
  template: waiting(vote),
};

export const SKILLS: Skill[] = [
  {
    name: "work",
    description:
      "Plan, build or fix something with review by other model families, up to a gated pull request. Use when the user asks for cross-model review or consensus.",
    argumentHint: "[plan | implement | major-bug | minor-bug] TASK",
    listed: true,
    approved: ["runs wait", "work converge"],
    template: waiting(work),
  },
  VOTE,
  {
    name: "forge",
    description:
      "Race several coding agents on one task and pick the best patch by running tests. Use when the user wants competing implementations.",
    argumentHint: "TASK [--fitness COMMAND]",
    listed: true,
    approved: ["runs wait", "forge diff"],
    template: waiting(forge),
  },
  {
    name: "brainstorm",
    description:
      "Have several AI models each bid an approach and a confidence for a task. Use when the user asks which agent should build it, or how each would.",
    argumentHint: "TASK",
    listed: true,
    approved: ["brainstorm", "runs wait"],
    template: waiting(brainstorm),
  },
  {
    name: "tribunal",
    description:
      "Have AI models debate a question about the code, with checked evidence and a judge. Use when the user asks for a debate.",
    argumentHint: "QUESTION",
    listed: true,
    approved: ["tribunal", "runs wait"],
    template: waiting(tribunal),
  },
  CAMPFIRE,
  ...["think", "talk"].map((name) => ({ ...CAMPFIRE, name, description: "The same as campfire.", listed: false })),
  {
    name: "leaderboard",
    description: "Show the agents' ratings from forge races.",
    argumentHint: "[CLASS]",
    listed: false,
    approved: ["leaderboard"],
    template: leaderboard,
  },
  {
    name: "add-buddy",
    description: "Add an agent to godmode.",
    argumentHint: "[NAME]",
    listed: false,
    approved: [],
    template: addBuddy,
  },
];

/** Hosts want lower case, digits and single dashes, and 64 characters with a prefix and a suffix. */
function skillName(agent: string): string {
  return agent
    .toLowerCase()
    .slice(0, 49)
    .replace(/[^a-z0-9]+/g, "-")
    .replace(/-$/, "");
}

export function agentSkills(agent: string): Skill[] {
  return [
    {
      name: skillName(agent),
      description: `Ask ${agent} a question.`,
      argumentHint: "QUESTION",
      listed: false,
      approved: [`ask ${agent}`, "runs wait"],
      template: waiting(ask.replaceAll("{{agent}}", agent)),
    },
    {
      name: `${skillName(agent)}-review`,
      description: `Have ${agent} review a change.`,
      argumentHint: "[last commit | staged | branch NAME | file PATH]",
      listed: false,
      approved: [`review ${agent}`, "runs wait"],
      template: waiting(review.replaceAll("{{agent}}", agent)),
    },
  ];
}

import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { GodmodeError } from "../system/errors.ts";
import { typedPath } from "../system/files.ts";
import type { Machine } from "../system/machine.ts";
import { didYouMean } from "../system/suggest.ts";
import { SKILLS, type Skill, VOTE } from "./skills/catalog.ts";
import {
  agyFiles,
  claudeFiles,
  codexFiles,
  type Files,
  geminiFiles,
  opencodeFiles,
  type Patience,
  qwenFiles,
} from "./skills/formats.ts";

/** A coding tool that takes skills. */
export interface SkillHost {
  name: string;
  title: string;
  /** What is typed before a skill's name. */
  sigil: string;
  userFolder(machine: Machine): string;
  /** Its name after a dot, by default. */
  projectFolder?: string;
  /** Other tools' folders whose skills it loads too, below the home or the project. */
  alsoReads: string[];
  /** Its own commands, which a skill named after an agent must not replace. */
  builtIn: string[];
  skills: Skill[];
  patience: Patience;
  files(skill: Skill, body: string): Files;
}

const COMMON_COMMANDS = "agents clear compact config exit help init mcp memory model plan quit resume review skills";
const builtIn = (names: string): string[] => `${COMMON_COMMANDS} ${names}`.split(" ");

/** Claude Code, Qwen Code and OpenCode share it, so OpenCode may load Claude Code's copy of a skill. */
const TEN_MINUTES: Patience = {
  seconds: 540,
  advice: "Set the shell tool's `timeout` to 600000 ms for it, and keep it in the foreground.",
};

function folderFrom(machine: Machine, variable: string, standard: string): string {
  return typedPath(machine, machine.env[variable] || standard);
}

export const CLAUDE: SkillHost = {
  name: "claude",
  title: "Claude Code",
  sigil: "/",
  userFolder: (machine) => folderFrom(machine, "CLAUDE_CONFIG_DIR", "~/.claude"),
  alsoReads: [],
  builtIn: builtIn("batch code-review debug doctor fast goal loop run security-review simplify status verify"),
  skills: SKILLS,
  patience: TEN_MINUTES,
  files: claudeFiles,
};

export const HOSTS: SkillHost[] = [
  CLAUDE,
  {
    name: "qwen",
    title: "Qwen Code",
    sigil: "/",
    userFolder: (machine) => folderFrom(machine, "QWEN_HOME", "~/.qwen"),
    alsoReads: [".agents"],
    builtIn: builtIn("auth batch coordinate loop settings simplify stats stuck tools"),
    skills: SKILLS,
    patience: TEN_MINUTES,
    files: qwenFiles,
  },
  {
    name: "gemini",
    title: "Gemini CLI",
    sigil: "/",
    userFolder: (machine) => join(folderFrom(machine, "GEMINI_CLI_HOME", "~"), ".gemini"),
    alsoReads: [".agents"],
    builtIn: builtIn("auth chat settings stats tools"),
    // The jury is listed once, under the name that it has on this host.
    skills: [
      ...SKILLS.map((skill) => (skill === VOTE ? { ...VOTE, listed: false } : skill)),
      { ...VOTE, name: "code-jury" },
    ],
    // It stops a command that is silent for 300 s.
    patience: { seconds: 280, advice: "Keep it in the foreground." },
    files: geminiFiles,
  },
  {
    name: "codex",
    title: "Codex",
    sigil: "$",
    userFolder: (machine) => folderFrom(machine, "CODEX_HOME", "~/.codex"),
    alsoReads: [".agents"],
    builtIn: [],
    skills: SKILLS,
    patience: {
      seconds: 280,
      advice:
        'The sandbox withholds the network and the home folder, so run every godmode command with `sandbox_permissions: "require_escalated"`. If the shell tool yields before the command ends, wait on that session with its longest yield time.',
    },
    files: codexFiles,
  },
  {
    name: "opencode",
    title: "OpenCode",
    sigil: "/",
    userFolder: ({ paths }) => join(dirname(paths.config), "opencode"),
    alsoReads: [".agents", ".claude"],
    builtIn: builtIn("models new share undo"),
    skills: SKILLS,
    patience: TEN_MINUTES,
    files: opencodeFiles,
  },
  {
    name: "agy",
    title: "Antigravity CLI",
    sigil: "/",
    userFolder: (machine) => typedPath(machine, "~/.gemini/antigravity-cli"),
    // It reads `.agents` too, but so do four other tools, which need skills of their own form.
    projectFolder: ".agent",
    alsoReads: [".agents"],
    builtIn: builtIn("goal permissions plugin projects settings tasks"),
    skills: SKILLS,
    patience: { seconds: 280, advice: "If it goes to the background, wait there until it ends." },
    files: agyFiles,
  },
];

/** The hosts that the user typed: names, with spaces or commas between them, or `all`. */
export function namedHosts(words: string[]): SkillHost[] {
  const names = words.flatMap((word) => word.toLowerCase().split(/[\s,]+/)).filter(Boolean);
  const known = [...HOSTS.map(({ name }) => name), "all"];
  const unknown = names.find((name) => !known.includes(name));
  if (unknown) {
    const hint = `${didYouMean(unknown, known)}The choices are ${known.join(", ")}.`;
    throw new GodmodeError("host.unknown", `There is no host named ${unknown}.`, hint);
  }
  return HOSTS.filter(({ name }) => names.includes(name) || names.includes("all"));
}

/** A host that lives in an editor has a folder, and no program on PATH. */
export function foundHosts(machine: Machine): SkillHost[] {
  const PATH = machine.env.PATH ?? "";
  return HOSTS.filter((host) => Bun.which(host.name, { PATH }) || existsSync(host.userFolder(machine)));
}

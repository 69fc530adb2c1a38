import { join } from "node:path";
import { AGREE, finding, reply, Scripted } from "./reviewers.ts";
import { writeFiles } from "./sandbox.ts";

const BY_ROLE = `case $GODMODE_ROLE in review | compare) GODMODE_AGENT=$GODMODE_AGENT.$GODMODE_ROLE ;; esac
exec scripted-agent "$@"`;

/** Agents whose reviews and comparisons are scripted apart from their other turns, as `NAME.review` and `NAME.compare`. */
export class Builders extends Scripted {
  constructor(agents, files) {
    super(agents, files);
    const command = [this.program("builder", BY_ROLE), this.scripts];
    for (const agent of Object.values(this.settings.agents)) agent.command = command;
    this.allAs("review", AGREE);
    this.allAs("compare", "<prefer>neither</prefer>");
    this.set({ forge_enable_synthesis: false });
  }

  allAs(role, ...steps) {
    for (const name of Object.keys(this.settings.agents)) this.script(`${name}.${role}`, ...steps);
  }

  /** What each agent was sent in this role. */
  sentAs(role) {
    return Object.fromEntries(Object.keys(this.settings.agents).map((name) => [name, this.prompts(`${name}.${role}`)]));
  }

  countAs(role) {
    return Object.values(this.sentAs(role)).flat().length;
  }

  /** Every reviewer blocks a patch that adds one of these `[path, line]`, and passes any other. */
  objectTo(...lines) {
    const tries = lines.map(([path, quote], at) => {
      const file = join(this.root, `objection.${at}`);
      const claim = "It does not solve the task in general.";
      writeFiles(this.root, {
        [`objection.${at}`]: reply(false, [finding({ path, quote, line: 1, claim })]),
        [`objection.${at}.line`]: `+${quote}\n`,
      });
      return `grep -qxFf '${file}.line' "$prompt" && say '${file}' && exit`;
    });
    this.allAs("review", { sh: [...tries, "say"].join("\n") });
  }

  /** A step that writes these files; null deletes one. */
  writing(edits) {
    const folder = join(this.root, "edits", crypto.randomUUID());
    const lines = Object.entries(edits).map(([path, text]) => {
      if (text === null) return `rm -f ${path}`;
      writeFiles(folder, { [path]: text });
      return `mkdir -p "$(dirname ${path})"; cat '${folder}/${path}' > ${path}`;
    });
    return { sh: ['cd "$(git rev-parse --show-toplevel)"', ...lines, "echo Done."].join("\n") };
  }

  async race(fitness, flags = [], options = {}) {
    return outcomeOf(await this.godmode(["forge", "Fix add", "--fitness", fitness, "--json", ...flags], options));
  }

  /** Runs a command line that godmode printed. */
  async follow(command) {
    const words = Bun.spawnSync(["sh", "-c", `printf '%s\\0' ${command}`])
      .stdout.toString()
      .split("\0")
      .slice(1, -1);
    return outcomeOf(await this.godmode([...words, "--json"]));
  }
}

function outcomeOf({ exit, json }) {
  const statuses = Object.fromEntries(Object.entries(json.results ?? {}).map(([name, { status }]) => [name, status]));
  return { ...json, exit, statuses };
}

const LINEAGES = ["openai", "google", "xai", "meta", "mistral", "deepseek", "moonshot"];

/** A project whose agents, each of its own lineage, write the given files. */
export function project(files, agents) {
  const box = new Builders(Object.fromEntries(Object.keys(agents).map((name, at) => [name, LINEAGES[at]])), files);
  box.env.npm_config_update_notifier = "false";
  for (const [name, edits] of Object.entries(agents)) box.script(name, box.writing(edits));
  return box;
}

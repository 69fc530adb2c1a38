import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { Sandbox, writeFiles } from "./sandbox.ts";

export const CLEAN = "export function total(items) {\n  return items.reduce((sum, item) => sum + item.cents, 0);\n}\n";
export const BAD_LINE = "  for (let i = 0; i <= items.length; i++) sum += items[i].cents;";
export const BUGGY = `export function total(items) {\n  let sum = 0;\n${BAD_LINE}\n  return sum;\n}\n`;
export const FIXED = BUGGY.replace("<=", "<");

export function finding({
  severity = "high",
  category = "bug",
  claim = "The loop runs one step past the end of the array, so every call throws.",
  path = "src/cart.js",
  line = 3,
  quote = BAD_LINE,
} = {}) {
  const evidence = `<file-path>${path}</file-path><line-number>${line}</line-number><quoted-line><![CDATA[${quote}]]></quoted-line>`;
  return `<finding severity="${severity}" category="${category}"><claim>${claim}</claim><evidence>${evidence}</evidence><suggestion>Mend it.</suggestion></finding>`;
}

export function reply(agree, elements = [], reasoning = "As listed.") {
  return `<findings>${elements.join("\n")}<verdict agree="${agree}"><reasoning>${reasoning}</reasoning></verdict></findings>\n## DONE\n`;
}

export const AGREE = reply(true);
export const BLOCK = reply(false, [finding()]);

/** In a scripted reply, becomes an answer of this status to each open issue in the pack. */
export const answerAll = (status) => `%%${status}%%`;

// Keeps each prompt, then runs the step for this call: the next unused one, or the last again.
const AGENT = `dir="$1/$GODMODE_AGENT"
n=0
until (set -C; : > "$dir/prompt.$n") 2>/dev/null; do n=$((n + 1)); done
prompt="$dir/prompt.$n"
cat > "$prompt"
while [ ! -e "$dir/step.$n" ]; do n=$((n - 1)); done
say() {
  ids=$(sed -n 's/.*<open-issue id="\\([^"]*\\)".*/\\1/p' "$prompt")
  answers=$(for id in $ids; do printf '<issue id="%s" status="\\\\1"/>' "$id"; done)
  sed "s|%%\\([a-z]*\\)%%|$answers|" "\${1:-$dir/reply.$n}"
}
. "$dir/step.$n"`;

/** A sandbox with scripted `command` agents. */
export class Scripted extends Sandbox {
  scripts = join(this.root, "scripts");
  settings = { agents: {} };

  /** `agents` maps each name to its lineage, or to its settings. */
  constructor(agents = { a: "openai", b: "google", c: "moonshot" }, files = { "src/cart.js": CLEAN }) {
    super(files ?? undefined);
    const command = [this.program("scripted-agent", AGENT), this.scripts];
    for (const [name, about] of Object.entries(agents)) {
      this.settings.agents[name] = {
        cli: "command",
        command,
        ...(typeof about === "string" ? { lineage: about } : about),
      };
      this.script(name, AGREE);
    }
    this.set({});
  }

  /** Adds to the user config. */
  set(settings) {
    this.configure(Object.assign(this.settings, settings));
  }

  /**
   * What an agent does on its next calls; the last step repeats. A step is a reply, or `{sh, reply}`: shell that
   * runs in the agent's folder, where `say` prints the reply and `$prompt` names the prompt's file.
   */
  script(name, ...steps) {
    const folder = join(this.scripts, name);
    const made = this.prompts(name).length;
    for (const file of existsSync(folder) ? readdirSync(folder) : []) {
      if (file.startsWith("step.")) rmSync(join(folder, file));
    }
    for (const [index, step] of steps.entries()) {
      const { sh = "say", reply: text = AGREE } = typeof step === "string" ? { reply: step } : step;
      writeFiles(folder, { [`step.${made + index}`]: sh, [`reply.${made + index}`]: text });
    }
  }

  everyone(...steps) {
    for (const name of Object.keys(this.settings.agents)) this.script(name, ...steps);
  }

  /** All that the agent has been sent, oldest first. */
  prompts(name) {
    const prompts = [];
    for (let n = 0; existsSync(join(this.scripts, name, `prompt.${n}`)); n++) {
      prompts.push(readFileSync(join(this.scripts, name, `prompt.${n}`), "utf8"));
    }
    return prompts;
  }

  /** How often each agent has been called. */
  calls() {
    return Object.fromEntries(Object.keys(this.settings.agents).map((name) => [name, this.prompts(name).length]));
  }

  /** Starts a feature branch with the bug in it, uncommitted. */
  plantBug() {
    this.git("switch", "-qc", "feature");
    this.write({ "src/cart.js": BUGGY });
    return this;
  }

  review(...args) {
    return this.godmode(["work", "review", "--json", ...args]);
  }
}

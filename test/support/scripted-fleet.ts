import { existsSync } from "node:fs";
import { join } from "node:path";
import { takeFleetDown } from "./panes.ts";
import { Scripted } from "./reviewers.ts";

// Takes each typed line to the headless scripted agent's steps, where `answer` writes the findings file.
const IN_PANE = `echo ready
while IFS= read -r line; do
  printf '%s\\n' "$line" >> "$1/$GODMODE_AGENT/typed"
  case $line in *pack.xml*) ;; *) continue ;; esac
  pack=$(printf '%s\\n' "$line" | sed -E 's/.*Read "?(.*pack[.]xml).*/\\1/')
  findings=$(printf '%s\\n' "$line" | sed -E 's/.* answer to "?(.*-findings[.]md).*/\\1/')
  export pack findings
  scripted-agent "$1" < "$pack" || exit
done`;
const ANSWER = 'answer() { { tail -n 1 "$pack"; say; } > "$findings"; }; exec < /dev/tty';

/** Scripted `command` agents that live in tmux. */
export class ScriptedFleet extends Scripted {
  constructor(agents = undefined) {
    super(agents);
    const program = this.program("pane-agent", IN_PANE);
    for (const agent of Object.values(this.settings.agents)) agent.command = [program, this.scripts];
    this.set({ transport: "tmux" });
    this.plantBug();
  }

  script(name, ...steps) {
    const inPane = (step) => (typeof step === "string" ? { reply: step } : step);
    super.script(name, ...steps.map(inPane).map(({ sh = "answer", reply }) => ({ sh: `${ANSWER}\n${sh}`, reply })));
  }

  /** The lines that the agent's main loop was typed. */
  typed(name) {
    const path = join(this.scripts, name, "typed");
    return existsSync(path) ? this.read(path).trimEnd().split("\n") : [];
  }

  [Symbol.dispose]() {
    takeFleetDown(this);
    super[Symbol.dispose]();
  }
}

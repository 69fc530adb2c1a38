import { answerAll, Scripted } from "./reviewers.ts";
import { writeFiles } from "./sandbox.ts";

export function scored(score, elements = []) {
  return `<findings><strength>It is short.</strength>${elements.join("")}<score>${score}</score></findings>\n## DONE\n`;
}

/** Scripted agents that answer as whichever judge they are asked to be. */
export class Jury extends Scripted {
  /** `replies` maps judges' types, or `rest`, to a reply; null fails that judge. */
  judges(replies) {
    const folder = `${this.root}/judges`;
    const cases = Object.entries({ ...replies, rest: replies.rest ?? scored(8, [answerAll("open")]) }).sort(
      ([a], [b]) => (a === "rest") - (b === "rest"),
    );
    const lines = cases.map(([type, text]) => {
      writeFiles(folder, { [type]: text ?? "" });
      const action = text === null ? "echo '401 Unauthorized' >&2; exit 1" : `say '${folder}/${type}'`;
      return `${type === "rest" ? "*" : type}) ${action} ;;`;
    });
    this.everyone({ sh: `case $GODMODE_JUDGE in\n${lines.join("\n")}\nesac` });
  }

  turns() {
    return Object.values(this.calls()).reduce((sum, count) => sum + count);
  }

  vote(...args) {
    return this.godmode(["vote", "--json", ...args]);
  }
}

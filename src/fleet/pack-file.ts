import { readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { MAX_INPUT_BYTES, makePrivateFolder, writePrivateFile } from "../system/files.ts";

const READ_CHECK = /<read-check>\s*(\w+)\s*<\/read-check>\n?/gi;
const CLOSING_CHECK = /<read-check>(\w+)<\/read-check>\n$/;
const DONE = /^[ \t]*## DONE[ \t]*\r?$/m;
const REPEAT =
  "<how-to-finish>Copy the element below, tags and all, into your final answer. It shows that you read to the end; an answer without it is thrown away.</how-to-finish>";

/** A prompt put in a file, and the lines that point an agent to it. */
export class PackFile {
  private readonly code = crypto.randomUUID().replaceAll("-", "").slice(0, 12);
  private readonly pack: string;
  /** The code of a prompt that came with a read-check. The agent sees only this turn's, and its reply gets this back. */
  private promptsCode = "";

  /** `byFile`: the agent has no hook for its reply, so it is asked to write `findings`. */
  constructor(
    private readonly inbox: string,
    private readonly findings: string,
    private readonly byFile: boolean,
  ) {
    // A new name each time, as a CLI may skip a file that it has read before.
    this.pack = join(inbox, `${crypto.randomUUID().slice(0, 8)}-pack.xml`);
  }

  put(prompt: string): void {
    makePrivateFolder(this.inbox);
    this.discardWritten();
    this.promptsCode = CLOSING_CHECK.exec(prompt)?.[1] ?? "";
    writePrivateFile(
      this.pack,
      `${prompt.replace(CLOSING_CHECK, "")}\n${REPEAT}\n<read-check>${this.code}</read-check>\n`,
    );
  }

  /** The findings file goes too: it is as the agent wrote it, unmasked. */
  withdraw(): void {
    rmSync(this.pack, { force: true });
    this.discardWritten();
  }

  /** Every line stands alone, and names the same paths. */
  line(lead = ""): string {
    const shown = (path: string): string => (/\s/.test(path) ? JSON.stringify(path) : path);
    const delivery = this.byFile
      ? `Write your whole answer to ${shown(this.findings)} and end it with the line ## DONE`
      : "Give your whole answer in your final message.";
    return `${lead}Read ${shown(this.pack)} to its last line, in parts if it is long, and do what it asks. ${delivery}`;
  }

  /** The findings file as far as it has got. */
  draft(): string {
    const stat = statSync(this.findings, { throwIfNoEntry: false });
    return stat?.isFile() && stat.size <= MAX_INPUT_BYTES ? readFileSync(this.findings, "utf8") : "";
  }

  /** The findings file, once it is complete. */
  written(): string | null {
    const text = this.draft();
    const end = text.split(DONE).slice(1).at(-1);
    // A marker followed by more of the answer was only quoted.
    return end !== undefined && !/<\/?(finding|verdict|score)|]]>/.test(end) ? text : null;
  }

  discardWritten(): void {
    rmSync(this.findings, { force: true });
  }

  /** The reply without its read-check, or null if it does not repeat this one. */
  accept(reply: string): string | null {
    const isOurs = (code: string | undefined): boolean => code?.toLowerCase() === this.code;
    const carried = reply.includes(`check="${this.code}"`);
    if (!carried && ![...reply.matchAll(READ_CHECK)].some(([, code]) => isOurs(code))) return null;
    return reply
      .replace(READ_CHECK, (element, code) => (isOurs(code) ? "" : element))
      .replaceAll(this.code, this.promptsCode);
  }
}

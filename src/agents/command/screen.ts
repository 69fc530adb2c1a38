import { digest } from "../../system/digest.ts";
import type { Failure } from "../driver.ts";
import { classifyFailure } from "../failure.ts";
import type { PermissionRequest, Screen, ScreenState } from "../tui.ts";
import { errorInPlaceOfReply } from "./error-reply.ts";

const REACTION_MS = 300;

const RULE = /^[─━═╌▀▄╭╮╰╯┌┐└┘╹\s]*$/;
const SIDES = /^[\s│┃]+|[\s│┃]+$/g;
/** The line that godmode typed: whatever stands above it belongs to an earlier turn. */
const OWN_LINE = /-findings\.md"? and end it with the line/;

const CHOICE = /^(?:[❯›●>] )?(\d)\. (.+)$/;
const KEY_HINT =
  /^(?:\S )?waiting for user|^(?:press |tab to |↑|\(?use )?[^;{}"'`=]*\b(?:enter|esc)(?:ape)?\b(?:\/esc)? (?:to )?(?:confirm|cancel|close|select|continue|back|dismiss)[^;{}"'`=]*$/i;
/** An input box and the status lines around it. */
const FOOTER =
  /^[>❯›$](?:$|\s+(?:type your message|ask \w+ to))|\? for shortcuts|shift ?\+ ?tab to|ctrl\+p commands|^ℹ this request failed|^full details\.$|^workspace \(|no sandbox|^[^;{}=]* · [^;{}=]*$/i;

const QUESTION =
  /^(?:do you want to .+\?|would you like to (?:run|make) .+\?|allow execution\b.*\?|apply this change\?|△? ?permission required)$/i;
const YES_NO = /^(?:allow|approve|run|execute|proceed|do you want|would you like)\b.*[[(]y(?:es)?\/no?[\])][?: ]*$/i;
const BUTTONS = /^Allow once +Allow always +Reject\b/;
const CUT = /…|\.\.\.$|lines? hidden|\+\d+ lines|truncated/i;
const PICKER =
  /^(?:(?:select|choose|switch) (?:an? )?(?:agent|model|session|theme|provider|variant)|sessions|no results found|update available!?)(?: +esc)?:?$/i;
const NOTICE =
  /^(?:[⎿✻⚠]\s*)?(?:usage limit reached|credit balance (?:is )?too low|incorrect api key provided|provider returned error|[45]\d\d [A-Z][\w ]+ · retrying)|^[✕✗✘■]\s/i;
/** A comment, a string, a diff line or a numbered line of a file. */
const CODE = /^(?:\/[/*]|[#*"'`+<-]|\d+[:|\t]|\d+ {2}|\w+: ["'`])|[;{,]$|^(?:\w+\.)*\w+\(/;

interface Choice {
  key: string;
  label: string;
}

function failureIn(line: string): Failure | undefined {
  if (CODE.test(line)) return undefined;
  const found = errorInPlaceOfReply(line) ?? (NOTICE.test(line) ? classifyFailure(line) : undefined);
  if (found?.kind !== "crashed") return found;
  return /^provider/i.test(line) ? { ...found, kind: "provider" } : undefined;
}

/** The numbered choices that end the screen, and the lines above them. */
function splitMenu(lines: string[]): { above: string[]; choices: Choice[] } {
  const end = lines.findLastIndex((line) => !KEY_HINT.test(line) || CHOICE.test(line)) + 1;
  const start = lines.findLastIndex((line) => CHOICE.exec(line)?.[1] === "1");
  const rows = start < 0 ? [] : lines.slice(start, end).filter((line) => !/^\(.*\)$/.test(line));
  const choices = rows.flatMap((row) => {
    const [, key, label] = CHOICE.exec(row) ?? [];
    return key && label ? [{ key, label }] : [];
  });
  const isMenu = choices.length > 1 && choices.length === rows.length;
  return isMenu ? { above: lines.slice(0, start), choices } : { above: lines, choices: [] };
}

/** The command only if it is one uncut line, with the dialog's own words right before and after it. */
function commandIn(dialog: string[], ruled: string[]): string | undefined {
  const text = dialog.join("\n");
  const forms: [RegExp, string][] = [
    [/(?:^|\n)Bash command\n(?:.*\n)?╌+\n(.+)\n╌+\nDo you want to proceed\?$/, ruled.join("\n")],
    [/(?:^|\n)Would you like to run the following command\?\n(?:(?:Environment|Reason): .*\n)*\$ (.+)$/, text],
    [/(?:^|\n)△? ?Permission required\n(?:# .*\n)?\$ (.+)$/, text],
    [/(?:^|\n)\? +Shell +(.+?)(?: +[[(←].*)?\n\1\nAllow execution.*$/, text],
    [/(?:^|\n)(?:Allow|Approve|Run|Execute)(?: command)?:? `([^`\n]+)`\? *[[(]y(?:es)?\/no?[\])]:?$/i, text],
    [/^(?:(?!\$ ).*\n)*\$ (.+)\n[^\n$`]*[[(]y(?:es)?\/no?[\])][?: ]*$/i, text],
  ];
  // A second heading could be a line of the command, posing as the dialog's start.
  const headings = dialog.filter((line) =>
    /^(?:Bash command$|Would you like to run|△? ?Permission req|\? +Shell)/.test(line),
  );
  const command = forms.map(([form, subject]) => form.exec(subject)?.[1]).find(Boolean);
  return command && headings.length <= 1 && !CUT.test(command) ? command : undefined;
}

function permission(dialog: string[], rows: string[], keys: { yes?: string; no: string }): ScreenState {
  const ruled = rows.slice(0, rows.lastIndexOf(dialog.at(-1) ?? "") + 1).filter(Boolean);
  const command = keys.yes && commandIn(dialog, ruled);
  const request: PermissionRequest = {
    id: digest(dialog),
    action: command ? { kind: "shell", command } : { kind: "other", detail: dialog.slice(-4).join(" ") },
    async answer(allow, terminal) {
      await terminal.wipe();
      const key = (allow && keys.yes) || keys.no;
      await terminal.press(key);
      if (key === "Enter" || key === "Escape") return true;
      // A program that acts on the key alone could take an Enter as a yes to its next question.
      await Bun.sleep(REACTION_MS);
      if (["", key].includes((await terminal.look()).text.trim())) await terminal.press("Enter");
      return true;
    },
  };
  return { state: "permission", request };
}

function readDialog(lines: string[], rows: string[]): ScreenState | undefined {
  const last = lines.at(-1) ?? "";
  if (YES_NO.test(last)) return permission(lines, rows, { yes: "y", no: "n" });
  if (BUTTONS.test(last)) return permission(lines.slice(0, -1), rows, { yes: "Enter", no: "Escape" });

  const { above, choices } = splitMenu(lines);
  const keyFor = (wanted: RegExp): string | undefined => choices.find(({ label }) => wanted.test(label))?.key;
  const no = keyFor(/^(?:no|reject|deny)\b/i);
  if (no && above.some((line) => QUESTION.test(line))) {
    return permission(above, rows, { yes: keyFor(/^(?:yes|yes, proceed|(?:yes, )?allow once)(?: \(y\))?$/i), no });
  }
  const failure = choices.length > 0 && above.slice(-5).map(failureIn).findLast(Boolean);
  if (failure) return { state: "error", failure };

  const picker = lines.slice(-12).find((line) => PICKER.test(line));
  const isOpen = picker && (picker === last || / esc$/.test(picker) || choices.length > 0 || /^no results/i.test(last));
  const hasCursor = choices.length > 0 && lines.slice(above.length).some((line) => /^[❯›●] /.test(line));
  if (isOpen || hasCursor || KEY_HINT.test(last)) {
    return {
      state: "popup",
      name: picker?.replace(/ +esc$/, "") ?? above.findLast((line) => line.includes("?")) ?? last,
      keys: ["Escape", "Escape"],
    };
  }
  return undefined;
}

/** An error counts only as the last thing that the program said. */
function readError(lines: string[]): ScreenState | undefined {
  for (const line of lines.slice(-8).toReversed()) {
    const failure = failureIn(line);
    if (failure) return { state: "error", failure };
    if (!FOOTER.test(line)) return undefined;
  }
  return undefined;
}

/** What an unknown program's screen ends in, going by the forms that the well-known CLIs print. */
export function readProgramScreen({ text }: Screen): ScreenState {
  if (!text.trim()) return { state: "starting" };
  const all = text.split("\n").map((row) => row.replace(SIDES, ""));
  const rows = all.slice(all.findLastIndex((row) => OWN_LINE.test(row)) + 1);
  const isRule = (row = ""): boolean => row !== "" && RULE.test(row);
  const isInputBox = (row: string, at: number): boolean =>
    /^[>❯›]/.test(row) && isRule(rows[at - 1]) && isRule(rows[at + 1]);
  const lines = rows.filter((row) => !RULE.test(row));
  const said = rows.filter((row, at) => !RULE.test(row) && !isInputBox(row, at));
  return readDialog(lines, rows) ?? readError(said) ?? { state: "idle" };
}

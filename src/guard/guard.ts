import { quoted, Refusal, refuse } from "./call.ts";
import { type Disk, Reach, realDisk } from "./reach.ts";
import { judgeScript } from "./shell.ts";

export interface Scope {
  /** The checkout. */
  root: string;
  /** Where the command starts, if not in `root`. */
  cwd?: string;
  /** Further files and folders that may be read. */
  alsoReadable?: string[];
  /** The user's `allow_commands`. */
  allow: string[];
  /** Whether a file that is secret by name is in the checkout on purpose, masked. The path is from `root`. */
  isShown?(path: string): boolean;
}

export interface Judgement {
  allowed: boolean;
  reason: string;
}

const MAX_LENGTH = 4000;
/** Control characters, invisible ones, and blanks that a shell does not take for blanks. */
const DECEPTIVE = /[^\P{C}\n\t]|[^\P{Z} ]/u;

/** Allows only what `check` sees through to its end. */
function judge(text: string, scope: Scope, disk: Disk, check: (reach: Reach, cwd: string) => string): Judgement {
  try {
    if (text.length > MAX_LENGTH) refuse(`It is longer than ${MAX_LENGTH} characters.`);
    if (DECEPTIVE.test(text)) refuse("It holds a control character or an invisible one.");
    const reach = new Reach(scope.root, scope.alsoReadable ?? [], disk, scope.isShown);
    return { allowed: true, reason: check(reach, reach.locate(reach.root, scope.cwd ?? ".")) };
  } catch (error) {
    const reason = error instanceof Refusal ? error.message : `It cannot be checked: ${quoted(String(error))}`;
    return { allowed: false, reason };
  }
}

/** Whether a shell command provably only reads, and reads no secret and nothing outside. Never runs it, never throws. */
export function judgeCommand(command: string, scope: Scope, disk: Disk = realDisk): Judgement {
  return judge(command, scope, disk, (reach, cwd) => {
    const allowed = scope.allow.flatMap((prefix) => (prefix.trim() ? [prefix.trim().split(/\s+/)] : []));
    const used = new Set<string>();
    const onAllowed = (prefix: string): void => void used.add(quoted(prefix));
    judgeScript(command, { reach, cwd, allowed, onAllowed, variables: new Map(), depth: 0 });
    return used.size > 0
      ? `Your allow_commands has ${[...used].join(" and ")}.`
      : "It only reads, inside the checkout.";
  });
}

/** The same for a path that an agent's own tool would read. */
export function judgeRead(path: string, scope: Scope, disk: Disk = realDisk): Judgement {
  return judge(path, scope, disk, (reach, cwd) => {
    // Agents differ on `..` after a link, and may expand `~`, unescape, trim or read a URL.
    if (/(^|\/)\.\.(\/|$)|^$|^[~@]|^\$|^\w+:\/|^file:|\\|^\s|\s$/.test(path)) {
      refuse(`Where ${quoted(path)} leads is not certain.`);
    }
    reach.read(cwd, path);
    return "It is inside the checkout, and no secret.";
  });
}

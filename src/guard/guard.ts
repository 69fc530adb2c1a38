export interface Scope {
  /** The checkout. */
  root: string;
  /** Where the command starts, if not in `root`. */
  cwd?: string;
  /** Further files and folders that may be read. */
  alsoReadable?: string[];
  /** The user's `allow_commands`. */
  allow: string[];
}

export interface Judgement {
  allowed: boolean;
  reason: string;
}

export function judgeCommand(_command: string, _scope: Scope): Judgement {
  return { allowed: false, reason: "The command is not known to be read-only." };
}

export function judgeRead(_path: string, _scope: Scope): Judgement {
  return { allowed: false, reason: "The path is not known to be readable." };
}

export const Exit = {
  yes: 0,
  no: 1,
  noVerdict: 2,
  usage: 64,
  fault: 70,
  running: 75,
  interrupted: 130,
} as const;

export type ExitCode = (typeof Exit)[keyof typeof Exit];

export const EXIT_FOR = {
  agree: Exit.yes,
  pass: Exit.yes,
  disagree: Exit.no,
  fail: Exit.no,
  incomplete: Exit.noVerdict,
} as const;

/** A failure that the user can act on: `message` names the cause and `hint` the next step. */
export class GodmodeError extends Error {
  constructor(
    readonly code: string,
    message: string,
    readonly hint: string,
    readonly exit: Exclude<ExitCode, typeof Exit.yes> = Exit.usage,
  ) {
    super(message);
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The `ENOENT`-style code of a system or SQLite error. */
export function codeOf(error: unknown): string | undefined {
  return error instanceof Error && "code" in error ? String(error.code) : undefined;
}

import type { Style } from "../report/style.ts";
import { hang, plain } from "../report/text.ts";
import { codeOf, Exit, GodmodeError, messageOf } from "../system/errors.ts";
import type { Output } from "./command.ts";

function explain(error: unknown): GodmodeError {
  if (error instanceof GodmodeError) return error;
  const code = codeOf(error) ?? "";
  const detail = messageOf(error);
  if (/^(ENOSPC|EDQUOT|SQLITE_FULL)/.test(code)) {
    const hint = "Free some space (godmode runs clean may help), then run it again.";
    return new GodmodeError("disk.full", `The disk is full: ${detail}`, hint, Exit.fault);
  }
  if (/^(EACCES|EPERM|EROFS|ENOTDIR|SQLITE_(READONLY|CANTOPEN|IOERR))/.test(code)) {
    const hint = "godmode writes under XDG_STATE_HOME and XDG_CACHE_HOME. Make them writable, or point them elsewhere.";
    return new GodmodeError("disk.denied", `A file cannot be used: ${detail}`, hint, Exit.fault);
  }
  const trace = (error instanceof Error && error.stack) || detail;
  const hint = "This is a bug in godmode, not a verdict. Report it with the output of GODMODE_DEBUG=1.";
  return new GodmodeError("internal", `Internal fault: ${trace}`, hint, Exit.fault);
}

/** The one place where a thrown error becomes a message and an exit code. */
export function failureOutput(error: unknown, style: Style): Output {
  const { code, message, hint, exit } = explain(error);
  const lead = exit === Exit.noVerdict ? style.paint("yellow", "No verdict: ") : style.paint("red", "Error: ");
  const text = `${hang("", lead + plain(message), style)}\n${hang("  ", plain(hint), style)}`;
  return { exit, json: { error: { code, message, hint } }, text, failed: true };
}

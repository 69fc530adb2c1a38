import { type Call, fixed, type Rule, refuseOption } from "../call.ts";
import { parseOptions } from "../options.ts";

/** A program that opens no file, and whose every operand must match `operand`. */
function printer(allowed: string, operand = /^(?!)/): Rule {
  return (call) => {
    const words = parseOptions(call, allowed).operands.map(fixed);
    const other = words.find((word) => !operand.test(word));
    if (other !== undefined) refuseOption(call, other);
  };
}

function printf(call: Call): void {
  const format = fixed(call.args[0] ?? { text: "" });
  // `-v` and `%n` assign variables, and zsh evaluates the argument of `%d`.
  const takesNumbers = call.args.slice(1).every(({ text, choices }) => !choices && /^[\d.]+$/.test(text));
  const rest = format.replace(takesNumbers ? /%[-\d.]*[%sdfx]/g : /%[-\d.]*[%s]/g, "");
  if (/^-[^-]|^--$/.test(format) || rest.includes("%") || /\\[\dxuU]/.test(rest)) refuseOption(call, format);
}

const anything: Rule = () => {};
const TEXT = /(?:)/;
const PROGRAM = /^\w[\w.+-]*$/;

export const PRINTER_RULES: Record<string, Rule> = {
  echo: anything,
  true: anything,
  false: anything,
  ":": anything,
  printf,
  pwd: printer("-LP"),
  whoami: printer(""),
  id: printer("-ugn"),
  nproc: printer(""),
  uname: printer("-amnoprsv"),
  date: printer("-uR -I?", /^\+/),
  seq: printer("-w -s=", /^\d{1,6}$/),
  tr: printer("-cCds", TEXT),
  basename: printer("-a -s=", TEXT),
  dirname: printer("", TEXT),
  which: printer("-a", PROGRAM),
  type: printer("-apt", PROGRAM),
};

import { type Arg, type Call, fixed, type Listing, quoted, type Rule, refuse, refuseOption } from "../call.ts";
import { parseOptions } from "../options.ts";

const HARMLESS_SETTING = /^((LC_[A-Z]+|LANG|NO_COLOR|FORCE_COLOR|COLUMNS|CI|TZ)=[\w.-]*|(GIT_)?PAGER=(cat)?)$/;

export function requireHarmlessSetting(assignment: string): void {
  if (!HARMLESS_SETTING.test(assignment)) refuse(`Setting ${quoted(assignment)} can change what a command does.`);
}

/** Puts `names` where a program such as xargs would. */
export function withNames(command: Arg[], placeholder: string, names: string[]): Arg[] {
  return command.map((arg) => {
    const text = fixed(arg);
    if (text === placeholder) return { text, choices: names };
    return text.includes(placeholder) ? { text, choices: "unknown" } : arg;
  });
}

/** Names that a shell or xargs splits on blanks, and so must hold nothing that it would act on. */
export function wholeNames(names: string[]): string[] {
  const broken = names.find((name) => /[\s'"\\]/.test(name));
  return broken ? refuse(`The name ${quoted(broken)} would be split into other names.`) : names;
}

function xargs(call: Call): void {
  const options = parseOptions(call, "-0rt -nLPI= --null --no-run-if-empty --max-args=", { wraps: true });
  const { operands } = options;
  const [placeholder, ...others] = options.values("-I");
  // A later `-n` or `-L` cancels `-I`.
  if (others.length > 0 || (placeholder !== undefined && options.has("-n", "-L", "--max-args")))
    refuseOption(call, "-I");
  if (operands.length === 0) return;
  const listed = call.input?.() ?? refuse("`xargs` is given names that cannot be known before the command runs.");
  const names = options.has("-0", "--null") ? listed : wholeNames(listed);
  if (placeholder !== undefined) call.run(withNames(operands, placeholder, names));
  else call.run([...operands, { text: "the input of xargs", choices: ["", ...names] }]);
}

function env(call: Call): Listing | undefined {
  const program = call.args.findIndex((arg) => !fixed(arg).includes("="));
  if (program < 0) refuse("`env` prints the environment, which may hold secrets.");
  for (const { text } of call.args.slice(0, program)) requireHarmlessSetting(text);
  return call.run(call.args.slice(program));
}

function timeout(call: Call): void {
  const [limit, ...command] = call.args;
  if (!limit || !/^[\d.]+[smh]?$/.test(fixed(limit))) refuseOption(call, limit?.text ?? "");
  call.run(command);
}

function command(call: Call): void {
  const options = parseOptions(call, "-vV", { wraps: true });
  call.run(options.given.length > 0 ? [{ text: "which" }, ...options.operands] : options.operands);
}

function shell(call: Call): void {
  const [flags = "", script, ...rest] = call.args.map(fixed);
  if (!/^-[leu]*c$/.test(flags) || script === undefined || /^[-+]/.test(script) || rest.length > 0) {
    refuse(`\`${call.name}\` is allowed only as \`${call.name} -c 'COMMAND'\`, where the command can be seen.`);
  }
  call.runScript(script);
}

export const WRAPPER_RULES: Record<string, Rule> = {
  xargs,
  env,
  timeout,
  command,
  sh: shell,
  bash: shell,
  dash: shell,
  zsh: shell,
};

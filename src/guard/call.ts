import type { Reach } from "./reach.ts";

/** A word after the shell has expanded it. */
export interface Arg {
  text: string;
  /**
   * Set when the value is settled only at run time: any number of these, where "" stands for none,
   * or text of which nothing is known.
   */
  choices?: string[] | "unknown";
}

/** At least the names that a command prints, one to a line. Lazy, since it walks the disk. */
export type Listing = () => string[];

/** One program, about to run in one folder. */
export interface Call {
  name: string;
  args: Arg[];
  cwd: string;
  reach: Reach;
  /** What is piped in, if it is known to be names. */
  input?: Listing;
  /** Judges a program that this one starts. */
  run(words: Arg[]): Listing | undefined;
  runScript(script: string): void;
}

/** Refuses unless the call only reads. Returns its output if that is known to be names. */
// biome-ignore lint/suspicious/noConfusingVoidType: most rules return nothing
export type Rule = (call: Call) => Listing | undefined | void;

export function fixed({ text, choices }: Arg): string {
  return choices ? refuse(`The value of ${quoted(text)} is not known before the command runs.`) : text;
}

/** Every value that an operand can take. */
export function valuesOf(arg: Arg): string[] {
  if (!Array.isArray(arg.choices)) return [fixed(arg)];
  const option = arg.choices.find((choice) => /^[-+]/.test(choice));
  if (option) refuse(`${quoted(arg.text)} may expand to ${quoted(option)}, which would be read as an option.`);
  return arg.choices.filter(Boolean);
}

export function readAll({ reach, cwd }: Call, operands: Arg[]): void {
  for (const path of operands.flatMap(valuesOf)) reach.read(cwd, path);
}

export function locateAll({ reach, cwd }: Call, operands: Arg[]): void {
  for (const path of operands.flatMap(valuesOf)) reach.locate(cwd, path);
}

export function refuseOption({ name }: Call, option: string): never {
  return refuse(`${quoted(`${name} ${option}`)} is not known to be read-only.`);
}

/** Ends a judgement. Its message is the reason. */
export class Refusal extends Error {}

export function refuse(reason: string): never {
  throw new Refusal(reason);
}

/** Text from a command, short and on one line, for use in a reason. */
export function quoted(text: string): string {
  const line = text.replace(/[\s\p{C}]+/gu, " ");
  return `\`${line.length > 80 ? `${line.slice(0, 79)}…` : line}\``;
}

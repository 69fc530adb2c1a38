import { basename } from "node:path";
import { type Arg, type Call, fixed, type Listing, refuse, refuseOption, valuesOf } from "../call.ts";
import { wildcard } from "../reach.ts";
import { withNames } from "./wrappers.ts";

const SWITCH = /^([()!]|-(not|a|and|o|or|print0?|prune|empty|depth|xdev|true|false|quit|ls|executable|readable))$/;
const TEST =
  /^-(i?(name|path|regex|wholename)|regextype|type|m(ax|in)depth|size|[acm](time|min)|perm|user|newermt|printf)$/;

interface Step {
  name: string;
  value?: string;
  command?: Arg[];
}

function parseSteps(call: Call, words: string[]): Step[] {
  const steps: Step[] = [];
  for (let name = words.shift(); name !== undefined; name = words.shift()) {
    if (SWITCH.test(name)) steps.push({ name });
    else if (TEST.test(name)) steps.push({ name, value: words.shift() });
    else if (name === "-newer") call.reach.locate(call.cwd, words.shift() ?? "");
    else if (name === "-exec") {
      const end = words.findIndex((word, at) => word === ";" || (word === "+" && words[at - 1] === "{}"));
      if (end < 0) refuse("`find -exec` has no end.");
      const command = words.splice(0, end + 1).slice(0, -1);
      steps.push({ name, command: command.map((text) => ({ text })) });
    } else refuseOption(call, name);
  }
  return steps;
}

/** At least the paths that pass `steps`. Only a plain run of tests narrows them. */
function passing(call: Call, starts: string[], steps: Step[]): string[] {
  const isPlain = !steps.some(({ name }) => /^(\(|-o|-or)$/.test(name));
  const action = steps.findIndex(({ name }) => /^-print0?$/.test(name));
  const tests = (isPlain ? steps.slice(0, action < 0 ? undefined : action) : []).filter(
    (_, at) => !/^(!|-not)$/.test(steps[at - 1]?.name ?? ""),
  );
  const names = tests.flatMap(({ name, value = "" }) => (/^-i?name$/.test(name) ? wildcard(value) : []));
  const filesOnly = tests.some(({ name, value }) => name === "-type" && value === "f");
  return starts.flatMap((start) => {
    const below = [...call.reach.below(call.cwd, start)].filter(({ kind }) => !filesOnly || kind === "file");
    const named = below.map(({ path }) => path).filter((path) => names.every((matches) => matches(basename(path))));
    return [start, ...named];
  });
}

export function find(call: Call): Listing | undefined {
  const first = call.args.findIndex(({ text }) => /^-|^[(!]$/.test(text));
  const split = first < 0 ? call.args.length : first;
  const starts = split > 0 ? call.args.slice(0, split).flatMap(valuesOf) : ["."];
  if (call.args.some(({ choices }) => choices?.includes(""))) starts.push(".");
  for (const start of starts) call.reach.locate(call.cwd, start);

  const steps = parseSteps(call, call.args.slice(split).map(fixed));
  for (const [at, { command }] of steps.entries()) {
    if (command) call.run(withNames(command, "{}", passing(call, starts, steps.slice(0, at))));
  }
  if (steps.some(({ name }) => /^-(exec|printf|ls)$/.test(name))) return undefined;
  return () => passing(call, starts, steps);
}

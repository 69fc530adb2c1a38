import { type Unreviewed, unseenPaths } from "../review/unreviewed.ts";
import { shellWords } from "../system/shell-words.ts";
import { oneLine } from "./text.ts";

/** The most urgent first. The last is also all that a run stored before files had states. */
const HEADINGS: [Unreviewed["state"], string][] = [
  ["unseen", "Unseen"],
  ["waived", "Waived"],
  ["condensed", "Condensed"],
  [undefined, "Not reviewed"],
];
const MAX_COMMANDS = 3;

export function byUrgency(files: Unreviewed[]): Unreviewed[] {
  return HEADINGS.flatMap(([state]) => files.filter((file) => file.state === state));
}

/** A line for each state, naming at most `most` of its files. */
export function unreviewedNotes({ unreviewed }: { unreviewed: Unreviewed[] }, most: number): string[] {
  return HEADINGS.flatMap(([state, heading]) => {
    const files = unreviewed.filter((file) => file.state === state);
    const names = files.slice(0, most).map(({ path, reason }) => `${oneLine(path)} (${reason.replaceAll("_", " ")})`);
    const more = files.length > most ? `, and ${files.length - most} more` : "";
    return names.length > 0 ? [`${heading}: ${names.join(", ")}${more}.`] : [];
  });
}

export function dismissCommands(unreviewed: Unreviewed[]): string[] {
  return unseenPaths(unreviewed)
    .slice(0, MAX_COMMANDS)
    .map((path) => oneLine(`godmode work dismiss ${shellWords([path.replace(/^-/, "./-")])} --reason "why"`));
}

/** What to do about unseen files; nothing if there are none. */
export function waysToWaive(unreviewed: Unreviewed[]): string[] {
  const commands = dismissCommands(unreviewed);
  if (commands.length === 0) return [];
  return [
    'No reviewer can be shown an unseen file. Ignore it in .git/info/exclude, list it under "exclude" in your config, or check it yourself and dismiss it. Reviewing again then costs no turn.',
    ...commands.map((command) => `  ${command}`),
  ];
}

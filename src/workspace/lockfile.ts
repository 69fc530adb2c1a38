import { basename } from "node:path";
import { readPatch } from "./patch.ts";

const LOCKFILES = new Set(
  `package-lock.json npm-shrinkwrap.json yarn.lock pnpm-lock.yaml bun.lock bun.lockb deno.lock
  poetry.lock Pipfile.lock uv.lock pdm.lock pixi.lock conda-lock.yml
  Cargo.lock go.sum go.work.sum Gemfile.lock composer.lock mix.lock flake.lock
  Podfile.lock Package.resolved pubspec.lock packages.lock.json gradle.lockfile .terraform.lock.hcl`.split(/\s+/),
);

/** A hash stands alone, never inside an address. Forty hex digits with no label stay: that is a commit, so a version. */
const HASH =
  /(?<=^|[\s"'])(?:(?:sha(?:1|256|384|512)[-:=]|h1:|zh:)[\w+/]{26,128}={0,2}|(?:\w{1,4}\/)?[0-9a-f]{64,128}|[\w+/]{86}==)(?=$|[\s"',}])/gm;

export function isLockfile(path: string): boolean {
  return LOCKFILES.has(basename(path));
}

/** Keeps every line, so a hash that changes alone is still a changed line. */
export function withoutHashes(text: string): string {
  return text.replace(HASH, "[hash]");
}

/** For each line, the nearest one above that is indented less. */
function parentsOf(lines: string[]): (number | undefined)[] {
  const open: { at: number; indent: number }[] = [];
  return lines.map((line, at) => {
    const indent = line.search(/\S/);
    if (indent < 0) return undefined;
    while ((open.at(-1)?.indent ?? -1) >= indent) open.pop();
    open.push({ at, indent });
    return open.at(-2)?.at;
  });
}

/** Heads each hunk with the entry that it starts in, whose name may be far above the lines that changed. */
export function withEntryNames(hunks: string, text: string): string {
  const lines = text.split("\n");
  const parents = parentsOf(lines);
  return Array.from(readPatch(hunks), ({ text: line, sign, newLine }) => {
    if (sign !== "@") return line;
    const parent = parents[newLine - 1] ?? -1;
    const names = [parents[parent] ?? -1, parent].map((at) => lines[at]?.trim().slice(0, 100));
    return [line.slice(0, line.indexOf("@@", 2) + 2), ...names].filter(Boolean).join(" ");
  }).join("\n");
}

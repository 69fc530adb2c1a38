import {
  chmodSync,
  existsSync,
  lchownSync,
  lstatSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  symlinkSync,
  unlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, isAbsolute, relative, resolve } from "node:path";
import type { Env } from "../system/environment.ts";

/** A folder of the user's, and the one that stands in for it. */
export interface Move {
  from: string;
  to: string;
}

/** Where installers write absolute paths: launchers, activate scripts and Python's editable installs. */
const HOLDS_PATHS =
  /(\/\.?bin\/[^/]+|\.pth|\.egg-link|\/_+editable_[^/]*\.py|_editable(_loader)?\.py|\/pyvenv\.cfg|\/direct_url\.json)$/;
const MAX_SCRIPT_BYTES = 1_000_000;

export function isWithin(path: string, folder: string): boolean {
  return `${path}/`.startsWith(`${folder}/`);
}

/** Where an absolute path lies after the first move that covers it, also when it gets there through a link. */
export function movedPath(path: string, moves: Move[]): string | undefined {
  const apply = (form: string): string | undefined => {
    const move = moves.find(({ from }) => isWithin(form, from));
    return move && move.to + form.slice(move.from.length);
  };
  return apply(path) ?? (existsSync(path) ? apply(realpathSync(path)) : undefined);
}

const PATH_VARIABLES = [
  ...["PATH", "NODE_PATH", "PYTHONPATH", "VIRTUAL_ENV", "UV_PROJECT_ENVIRONMENT", "RUBYLIB", "BUNDLE_GEMFILE"],
  ...["PERL5LIB", "CARGO_TARGET_DIR", "INIT_CWD"],
];

/** Points the search paths that lie in the user's folder at its stand-in. */
export function movedEnv(env: Env, move: Move): Env {
  const moved = (entry: string): string => (isAbsolute(entry) && movedPath(resolve(entry), [move])) || entry;
  const names = PATH_VARIABLES.filter((name) => env[name] !== undefined);
  return { ...env, ...Object.fromEntries(names.map((name) => [name, env[name]?.split(":").map(moved).join(":")])) };
}

function linkTarget(source: string, target: string, moves: Move[]): string {
  const original = resolve(dirname(source), readlinkSync(source));
  const moved = movedPath(original, moves);
  return moved === undefined ? original : relative(dirname(target), moved) || ".";
}

export function copyLink(source: string, target: string, moves: Move[]): void {
  symlinkSync(linkTarget(source, target, moves), target);
}

/**
 * Goes through `target`, a fresh copy of `source`, so that nothing in it leads back to the user's folders.
 * `seen` are the same moves as commands will see them, which differs for a copy that is mounted.
 */
export function relocateCopy(source: string, target: string, moves: Move[], seen: Move[]): void {
  // Root's copy keeps its owner, and in the sandbox root cannot write to the files of others.
  const isForeign = process.getuid?.() === 0 && lstatSync(target).uid !== 0;
  if (isForeign) lchownSync(target, 0, 0);
  for (const entry of readdirSync(target, { withFileTypes: true })) {
    const [original, copy] = [`${source}/${entry.name}`, `${target}/${entry.name}`];
    if (isForeign && entry.isFile()) lchownSync(copy, 0, 0);
    if (entry.isDirectory()) relocateCopy(original, copy, moves, seen);
    else if (entry.isSymbolicLink()) {
      if (linkTarget(original, copy, moves) === readlinkSync(copy)) continue;
      unlinkOwn(copy);
      copyLink(original, copy, moves);
    } else if (entry.name === ".git") {
      unlinkOwn(copy); // It names a repository elsewhere, which git in the copy would write to.
    } else if (entry.isFile() && HOLDS_PATHS.test(copy)) rewritePaths(copy, seen);
  }
}

/** Package stores make their folders read-only. */
function unlinkOwn(path: string): void {
  chmodSync(dirname(path), lstatSync(dirname(path)).mode | 0o700);
  unlinkSync(path);
}

function rewritePaths(file: string, moves: Move[]): void {
  const { size, mode } = lstatSync(file);
  if (size > MAX_SCRIPT_BYTES) return;
  const bytes = readFileSync(file);
  const text = bytes.toString();
  if (bytes.includes(0) || !bytes.equals(Buffer.from(text))) return;
  const folders = moves.map(({ from }) => RegExp.escape(from)).join("|");
  const mention = new RegExp(`(?<![\\w.-])(?:${folders})(?=[/"':;)\\r\\n]| -|$)`, "g");
  const rewritten = text.replace(mention, (folder) => movedPath(folder, moves) ?? folder);
  if (rewritten === text) return;
  unlinkOwn(file);
  writeFileSync(file, withUsableShebang(rewritten), { mode });
}

/** A `#!` line cannot name an interpreter whose path is long or has a space. These lines are both shell and Python. */
function withUsableShebang(script: string): string {
  return script.replace(/^#!(\/.*\/bin\/(?:python|pypy)[\w.]*)( -.*)?\n/, (line, python: string, flags = "") => {
    if (!python.includes(" ") && line.length < 128) return line;
    return `#!/bin/sh\n'''exec' "${python.replace(/["$`\\]/g, "\\$&")}"${flags} "$0" "$@"\n' '''\n`;
  });
}

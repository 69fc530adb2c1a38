import { relative } from "node:path";
import { GodmodeError } from "../system/errors.ts";
import { readInputBytes, typedPath } from "../system/files.ts";
import type { Change } from "./change.ts";
import { MAX_DIFF_BYTES } from "./diff.ts";
import { GitError, gitText } from "./git.ts";
import type { Repo } from "./open.ts";
import { withTreeIndex, writeTree } from "./scratch.ts";
import { snapshotWorktree } from "./snapshot.ts";

/** One way to understand a patch file. */
interface Reading {
  bytes: Buffer;
  flags: string[];
}

export async function resolvePatch(repo: Repo, head: string, path: string): Promise<Change> {
  const name = path === "-" ? "the patch on stdin" : `patch ${path}`;
  const source = path === "-" ? path : typedPath(repo.machine, path);
  const text = await patchText(await readInputBytes(source, "--patch", MAX_DIFF_BYTES));
  if (!/^(diff --git |@@ -\d)/m.test(text)) {
    const cause = text.includes("\0") ? ": it is not UTF-8 text" : "";
    const message = `Found no unified diff in ${name}${text.trim() ? cause : ": it is empty"}.`;
    throw new GodmodeError("patch.invalid", message, "Make one with `git diff`, `git format-patch` or `diff -u`.");
  }
  const readings = readingsOf(text, relative(repo.root, repo.machine.cwd));
  const complaints: string[] = [];
  const apply = (tree: string, ...flags: string[]): Promise<string | null> =>
    applyFirst(repo, tree, readings, flags, complaints);

  const committed = repo.headTree;
  const onHead = await apply(committed);
  if (onHead) return { label: `${name} on HEAD`, baseTree: committed, tree: onHead, baseCommit: head };

  const { tree: working } = await snapshotWorktree(repo);
  const isDirty = working !== committed;
  const onWork = isDirty && (await apply(working));
  if (onWork) return { label: `${name} on uncommitted work`, baseTree: working, tree: onWork, baseCommit: head };

  const beforeHead = await apply(committed, "--reverse");
  if (beforeHead) {
    // HEAD holds the patch, so the rules for its review come from a private commit without it.
    const baseCommit = await gitText(repo.own, ["commit-tree", "-m", "Before the patch", beforeHead], { env: EPOCH });
    return { label: `${name}, already committed`, baseTree: beforeHead, tree: committed, baseCommit };
  }
  const beforeWork = isDirty && (await apply(working, "--reverse"));
  if (beforeWork) return { label: `${name}, already applied`, baseTree: beforeWork, tree: working, baseCommit: head };

  // Only to name the cause: the added lines may have lost their spaces too, so the result is not reviewed.
  const loosely = async (tree: string, ...flags: string[]): Promise<boolean> =>
    (await apply(tree, "--whitespace=fix", ...flags)) !== null;
  const fitsLoosely =
    (await loosely(committed)) || (isDirty && (await loosely(working))) || (await loosely(working, "--reverse"));
  const damage = damageOf(text, complaints[0] ?? "", fitsLoosely);
  if (damage) {
    const hint = "Make it again with `git diff --output=FILE`, and pass that file on without saving it in an editor.";
    throw new GodmodeError("patch.damaged", `Cannot apply ${name}: ${damage}.`, hint);
  }
  const message = `Cannot apply ${name} to HEAD or to your working files: ${complaints[0]}.`;
  throw new GodmodeError("patch.rejected", message, "Check out the commit that it was made for, or make it again.");
}

/** What an editor, a mail program or a paste did to a patch that does not apply. */
function damageOf(text: string, complaint: string, fitsLoosely: boolean): string | null {
  if (/^(diff --git|\+\+\+) .*\r(?!\n)/m.test(text)) return "its lines end in CR alone, and git needs LF";
  if (/^(diff --git .*|@@ [^@\n]* @@) $/m.test(text)) return "spaces were added at the ends of its lines";
  if (fitsLoosely)
    return "the white space at the ends of its lines is not that of your files, as when an editor strips it";
  const line = /^corrupt patch at .*?(\d+)/.exec(complaint)?.[1];
  return line ? `a hunk breaks off at line ${line}, as when lines are cut, wrapped or stripped of spaces` : null;
}

/** A fixed date gives the same commit in every run. */
const EPOCH = { GIT_AUTHOR_DATE: "@0 +0000", GIT_COMMITTER_DATE: "@0 +0000" };

/** One character for each byte, so that content in any encoding reaches git as it is. */
async function patchText(bytes: Uint8Array): Promise<string> {
  const isUtf16 = bytes[0] === 0xff && bytes[1] === 0xfe;
  const raw = isUtf16 ? Buffer.from(await new Blob([bytes]).text()) : Buffer.from(bytes);
  return raw.toString("latin1").replace(/^\xef\xbb\xbf/, "");
}

function readingsOf(text: string, subfolder: string): Reading[] {
  // git never ends a header in CR. If one does, the file was saved as CRLF, whatever the content had.
  const savedAsCrlf = /^(diff --git|\+\+\+) .*\r\n/.test(/^(diff --git|\+\+\+) [^\n]*\n/m.exec(text)?.[0] ?? "");
  const ended = text.endsWith("\n") ? text : text + (savedAsCrlf ? "\r\n" : "\n");
  const texts = savedAsCrlf ? [ended.replaceAll("\r\n", "\n"), ended] : [ended];

  const strips = hasPrefixes(text) ? [["-p1"], ["-p0"]] : [["-p0"], ["-p1"]];
  // git names files from the top of the repository, and plain diff from where it ran.
  const folders = subfolder ? [[], [`--directory=${subfolder}`]] : [[]];
  if (!/^diff --git /m.test(text)) folders.reverse();
  const context = /^@@ .*\r?\n(?:[-+\\][^\n]*\n)* /m.test(text) ? [] : ["--unidiff-zero"];
  return texts.flatMap((variant) => {
    const bytes = Buffer.from(variant, "latin1");
    return folders.flatMap((folder) => strips.map((strip) => ({ bytes, flags: [...folder, ...strip, ...context] })));
  });
}

/** Whether names start with a folder that only tells the sides apart, such as `a/` and `b/`, or `old/` and `new/`. */
function hasPrefixes(text: string): boolean {
  if (/^diff --git /m.test(text)) return !/^diff --git (.+) \1$/m.test(text);
  const [, before, after] = /^--- "?([^/\t\n]+)\/.*\r?\n\+\+\+ "?([^/\t\n]+)\//m.exec(text) ?? [];
  return before !== after || /^(--- "?a|\+\+\+ "?b)\//m.test(text);
}

/** The tree after the first reading that applies. What git said of the others is added to `complaints`. */
function applyFirst(
  repo: Repo,
  tree: string,
  readings: Reading[],
  flags: string[],
  complaints: string[],
): Promise<string | null> {
  return withTreeIndex(repo, tree, async (git) => {
    for (const reading of readings) {
      try {
        await git(["apply", "--cached", "--whitespace=nowarn", ...flags, ...reading.flags], { stdin: reading.bytes });
      } catch (error) {
        if (!(error instanceof GitError)) throw error;
        complaints.push(
          error.stderr
            .replace(/^(error|fatal): /gm, "")
            .trim()
            .split("\n")
            .slice(0, 3)
            .join("; "),
        );
        continue;
      }
      return writeTree(git);
    }
    return null;
  });
}

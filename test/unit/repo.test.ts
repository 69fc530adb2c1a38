import { describe, expect, test } from "bun:test";
import { chmodSync, rmSync, statSync, symlinkSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { readTarget } from "../../src/cli/target-flags.ts";
import { diffChange } from "../../src/repo/diff.ts";
import { listTree } from "../../src/repo/entries.ts";
import { MAX_FILE_BYTES, readBlobs } from "../../src/repo/objects.ts";
import { findRepo, openRepo } from "../../src/repo/open.ts";
import { resolveChange } from "../../src/repo/resolve.ts";
import { Sandbox, writeFiles } from "../support/sandbox.ts";

const LINES = "1\n2\n3\n4\n5\n6\n7\n8\n";

async function look(box, text = "", { flags = {}, cwd = "", env = {} } = {}) {
  const repo = await openRepo(box.machine({ cwd: join(box.repo, cwd), env: { ...box.env, ...env } }));
  const change = await resolveChange(repo, await readTarget(repo.machine, [text], flags, { kind: "since-base" }));
  const files = await diffChange(repo, change);
  const byPath = Object.fromEntries(files.map((file) => [file.path, file]));
  return { ...change, repo, byPath, paths: files.map((file) => file.path) };
}

const pathsOf = async (...args) => (await look(...args)).paths;

/** A failure as the user reads it. */
const refusal = (promise) => promise.then(String, (error) => `${error.code}: ${error.message} ${error.hint}`);

function committedTree(box) {
  box.commit({});
  return box.git("rev-parse", "HEAD^{tree}");
}

/** On `topic`, one commit past the branch point, while the default branch has moved on. */
function forked(name = "main") {
  const box = new Sandbox({ a: LINES });
  box.git("branch", "-M", name);
  box.git("branch", "topic");
  box.commit({ theirs: "t\n" });
  box.git("switch", "-q", "topic");
  box.commit({ mine: "m\n" });
  return box;
}

describe("opening", () => {
  test("names what is wrong with the folder", async () => {
    using box = new Sandbox();
    expect(await findRepo(box.machine())).toBeNull();
    expect(await refusal(look(box))).toStartWith("repo.none");
    expect(await refusal(look(box, "", { env: { PATH: box.home } }))).toStartWith("git.missing");
    box.git("init", "-q");
    expect(await refusal(look(box))).toStartWith("repo.no_commit");
    expect(await refusal(look(box, "", { cwd: ".git" }))).toStartWith("repo.bare");
    box.git("init", "-q", "--bare", "../bare");
    expect(await refusal(look(box, "", { cwd: "../bare" }))).toStartWith("repo.bare");
  });

  test("a linked worktree shares the private repository, whatever a hook's variables say", async () => {
    using box = new Sandbox({ a: "a\n" });
    box.git("worktree", "add", "-q", "../linked");
    box.write({ "../linked/sub/b": "b\n", other: "o\n" });
    const env = { GIT_DIR: join(box.repo, ".git"), GIT_INDEX_FILE: join(box.repo, ".git/index") };
    const [main, linked] = await Promise.all([look(box), look(box, "", { cwd: "../linked/sub", env })]);
    expect([main.paths, linked.paths]).toEqual([["other"], ["sub/b"]]);
    expect(linked.repo).toMatchObject({ id: main.repo.id, mainRoot: box.repo, branch: "linked" });
    expect(statSync(main.repo.ownDir).mode & 0o777).toBe(0o700);
  });

  test("in a commit hook, staged means what is being committed", async () => {
    using box = new Sandbox({ a: "a\n" });
    box.write({ a: "b\n", ".git/hooks/pre-commit": '#!/bin/sh\ncp "$GIT_INDEX_FILE" .git/next-index\nexit 1\n' });
    chmodSync(join(box.repo, ".git/hooks/pre-commit"), 0o755);
    expect(() => box.git("commit", "-am", "Try")).toThrow();
    expect(await pathsOf(box, "staged", { env: { GIT_INDEX_FILE: ".git/next-index" } })).toEqual(["a"]);
  });

  test("reads a SHA-256 repository and its root commit", async () => {
    using box = new Sandbox();
    box.git("init", "-q", "--object-format=sha256");
    box.commit({ a: "a\n" });
    box.write({ b: "b\n" });
    expect(await pathsOf(box)).toEqual(["b"]);
    expect(await look(box, "last commit")).toMatchObject({ paths: ["a"], baseCommit: null });
  });

  test("reads blobs by any name", async () => {
    using box = new Sandbox({ "new\nline": "1", "d/é x": "2", empty: "" });
    const { repo, tree } = await look(box);
    const names = ["gone\nx", "new\nline", "d", "../up", "d/é x", "empty"];
    const blobs = await readBlobs(
      repo,
      names.map((name) => `${tree}:${name}`),
    );
    expect(blobs.map((blob) => blob?.toString())).toEqual([undefined, "1", undefined, undefined, "2", ""]);
    expect((await listTree(repo.own, tree)).map((entry) => entry.path)).toEqual(["d/é x", "empty", "new\nline"]);
  });
});

describe("snapshots", () => {
  test("equal a commit of everything and write nothing, under awkward settings", async () => {
    using box = new Sandbox({ a: LINES, gone: "g\n", ".gitignore": "*.log\n" });
    const spy = box.program("post-index-change", `touch ${box.repo}/ran`);
    box.git("update-index", "--split-index");
    const settings = `[core]\nsplitIndex\nuntrackedCache=true\nautocrlf\nfsmonitor=${spy}\nhooksPath=${box.bin}
[color]\nui=always\n[diff]\nnoprefix\nexternal=${spy}\ncontext=0\n`;
    box.write({ "../home/.config/git/config": settings, a: `${LINES}9\r\n`, gone: null, "n/new": "n\n", "x.log": "x" });
    const before = box.fingerprint();
    const { tree, paths, byPath } = await look(box);
    expect(box.fingerprint()).toBe(before);
    expect(paths).toEqual(["a", "gone", "n/new"]);
    expect(byPath.a.patch).toEndWith("+++ b/a\n@@ -6,3 +6,4 @@\n 6\n 7\n 8\n+9\n");
    rmSync(spy);
    expect(tree).toBe(committedTree(box));
    expect(await look(box)).toMatchObject({ tree, paths: [] });
  });

  test("see a same-size edit in the second that the index was written", async () => {
    using box = new Sandbox({ a: "old\n" });
    const backdate = (path) => utimesSync(join(box.repo, path), 1e9, 1e9);
    box.git("config", "core.trustCtime", "false");
    backdate("a");
    box.git("add", "a");
    box.write({ a: "new\n" });
    backdate("a");
    backdate(".git/index");
    expect(await pathsOf(box)).toEqual(["a"]);
  });

  test("name the edits that git would not commit", async () => {
    using box = new Sandbox({ assumed: "1\n", skipped: "1\n", same: "1\n" });
    box.git("clone", "-q", ".", "module");
    box.commit({});
    box.git("update-index", "--assume-unchanged", "assumed", "same");
    box.git("update-index", "--skip-worktree", "skipped");
    box.git("init", "-q", "unborn");
    box.write({ assumed: "2\n", skipped: "2\n", "module/same": "2\n", "unborn/x": "x\n", z: "z\n" });
    const before = box.fingerprint();
    const seen = await look(box);
    expect(seen).toMatchObject({ paths: ["z"], leftOut: ["assumed", "module", "skipped", "unborn"] });
    expect(seen.label).toContain("assumed, module, skipped and 1 more");
    expect(box.fingerprint()).toBe(before);
    box.git("-C", "module", "commit", "-qam", "Local only");
    expect((await look(box)).byPath.module).toMatchObject({ mode: "160000", added: 1, removed: 1 });
  });

  test.each(["--sparse-index", "--no-sparse-index"])("keep what a checkout with %s leaves out", async (flag) => {
    using box = new Sandbox({ "in/a": "a\n", "out/b": "b\n" });
    box.git("sparse-checkout", "set", "--cone", flag, "in");
    box.write({ "in/a": "2\n", "far/c": "c\n" });
    const before = box.fingerprint();
    expect(await pathsOf(box)).toEqual(["far/c", "in/a"]);
    expect(box.fingerprint()).toBe(before);
  });

  test("fail when a file cannot be added", async () => {
    using box = new Sandbox({ ".gitattributes": "*.x filter=broken\n" });
    box.git("config", "filter.broken.clean", "false");
    box.git("config", "filter.broken.required", "true");
    box.write({ "a.x": "x\n" });
    expect(await refusal(look(box))).toMatch(/^git.failed: git add failed.*a\.x/s);
  });
});

describe("targets", () => {
  test("each takes its own part", async () => {
    using box = forked();
    box.write({ staged: "s\n", "d/[l]oose": "l\n", "d/loose": "2\n" });
    box.git("add", "staged");
    const loose = ["d/[l]oose", "d/loose"];
    const expected = {
      "": [...loose, "mine", "staged"],
      "branch:main": [...loose, "mine", "staged"],
      uncommitted: [...loose, "staged"],
      staged: ["staged"],
      unstaged: loose,
      "last commit": ["mine"],
      "last 2 commits": ["a", "mine"],
      "commit:main": ["theirs"],
      "main..topic": ["mine", "theirs"],
      "main...topic": ["mine"],
      "branch topic": ["mine"],
      "file ../a": ["a"],
      "file [l]oose": ["d/[l]oose"],
      "file .": loose,
      "file ..": ["a", ...loose, "mine", "staged"],
    };
    for (const [text, paths] of Object.entries(expected)) {
      expect([text, await pathsOf(box, text, { cwd: "d" })]).toEqual([text, paths]);
    }
  });

  test("the current work is what is uncommitted, or else the branch", async () => {
    using box = forked();
    const label = async () => (await resolveChange(await openRepo(box.machine()), { kind: "current" })).label;
    expect(await label()).toBe("topic against main");
    box.write({ b: "b\n" });
    expect(await label()).toBe("uncommitted work");
  });

  test("mistakes are named", async () => {
    using box = new Sandbox({ "readme.md": "r\n", ".gitignore": "secret\n" });
    box.write({ secret: "s\n" });
    const expected = {
      "branch:mian": "Did you mean main?",
      "commit:--all": "target.unknown_ref",
      "@{upstream}..": "target.unknown_ref",
      "last 5 commits": "only 1",
      "file redme.md": "Did you mean readme.md?",
      "file secret": "ignored",
      "file ../home": "target.outside",
    };
    for (const [text, words] of Object.entries(expected)) expect(await refusal(look(box, text))).toContain(words);
  });

  test.each(["trunk", "production"])("the default branch may be %s", async (name) => {
    using box = forked(name);
    expect(await look(box)).toMatchObject({ label: `topic against ${name}`, paths: ["mine"] });
  });

  test("an unclear default is asked for, and CI can name it", async () => {
    using box = forked("production");
    box.git("switch", "-q", "--detach");
    expect(await refusal(look(box))).toContain("branch:BASE");
    expect(await pathsOf(box, "", { env: { GITHUB_BASE_REF: "production" } })).toEqual(["mine"]);
    expect(await refusal(look(box, "", { env: { GITHUB_BASE_REF: "absent" } }))).toContain("git fetch origin absent");
  });

  test("unpushed commits are in, and other people's are out", async () => {
    using box = new Sandbox({ a: "a\n" });
    box.git("update-ref", "refs/remotes/origin/main", "HEAD");
    box.git("update-ref", "refs/remotes/upstream/main", box.commit({ theirs: "t\n" }));
    box.git("update-ref", "refs/remotes/deploy/main", box.commit({ unpushed: "u\n" }));
    expect(await pathsOf(box)).toEqual(["unpushed"]);
    box.git("switch", "-qc", "topic");
    box.git("branch", "-f", "main", "HEAD~2");
    expect(await pathsOf(box)).toEqual(["unpushed"]);
  });

  test("a merge of the default branch adds nothing of theirs, pending or committed", async () => {
    using box = forked();
    box.commit({ theirs: "clash\n" });
    box.git("switch", "-q", "main");
    box.commit({ more: "m\n" });
    box.git("switch", "-q", "topic");
    expect(() => box.git("merge", "main")).toThrow();
    expect(await pathsOf(box)).toEqual(["mine", "theirs"]);
    expect(await refusal(look(box, "staged"))).toStartWith("repo.conflicts");
    box.commit({ theirs: "t\n" });
    expect(await pathsOf(box)).toEqual(["mine"]);
    expect(await pathsOf(box, "last commit")).toEqual(["more", "theirs"]);
  });

  test("shallow and partial clones say what to fetch", async () => {
    using box = forked();
    box.git("switch", "-q", "main");
    box.git("config", "uploadpack.allowFilter", "true");
    box.git("clone", "-q", "--depth=1", "--no-single-branch", "-b", "topic", `file://${box.repo}`, "../shallow");
    box.git("clone", "-q", "--filter=blob:none", `file://${box.repo}`, "../partial");
    for (const text of ["", "last commit"]) {
      expect(await refusal(look(box, text, { cwd: "../shallow" }))).toMatch(/^repo.shallow.*git fetch --unshallow/);
    }
    box.git("-C", "../partial", "remote", "set-url", "origin", "/nowhere");
    expect(await refusal(look(box, "branch topic", { cwd: "../partial" }))).toStartWith("repo.partial");
  });
});

describe("patches", () => {
  const plain = "--- d/a.orig\t2020-01-01\n+++ d/a\t2020-01-02\n@@ -1,3 +1,3 @@\n 1\n-2\n+é\n 3\n";
  const edited = LINES.replace("2", "é");

  function applying(box, content, cwd = "") {
    writeFiles(box.home, { p: content });
    return look(box, "", { flags: { patch: "~/p" }, cwd });
  }

  test("work however they were made and saved", async () => {
    using box = new Sandbox({ "d/a": LINES });
    box.commit({ "d/a": edited });
    const tree = box.git("rev-parse", "HEAD^{tree}");
    const diff = `${box.git("diff", "HEAD~")}\n`;
    const crlf = diff.replaceAll("\n", "\r\n");
    const made = [box.git("format-patch", "--stdout", "-1"), box.git("diff", "--no-prefix", "HEAD~"), plain];
    made.push(box.git("diff", "-U0", "HEAD~"));
    box.git("reset", "-q", "--hard", "HEAD~");
    for (const content of [
      diff,
      diff.trimEnd(),
      crlf,
      `\ufeff${diff}`,
      Buffer.from(`\ufeff${crlf}`, "utf16le"),
      ...made,
    ]) {
      expect((await applying(box, content)).tree).toBe(tree);
    }
    expect((await applying(box, plain.replaceAll("d/a", "a"), "d")).tree).toBe(tree);
  });

  test("change the file that they name, not a namesake in another folder", async () => {
    using box = new Sandbox({ a: LINES, "d/a": LINES });
    expect((await applying(box, plain)).paths).toEqual(["d/a"]);
    expect((await applying(box, plain.replaceAll("d/a", "a"), "d")).paths).toEqual(["d/a"]);
    expect((await applying(box, plain.replace("d/a.orig", "old/a").replace("d/a", "new/a"))).paths).toEqual(["a"]);
  });

  test("keep the line ends of a CRLF file", async () => {
    using box = new Sandbox({ "d/a": LINES.replaceAll("\n", "\r\n") });
    expect((await applying(box, plain.replaceAll("\n", "\r\n"))).byPath["d/a"].patch).toContain("\n+é\r\n");
  });

  test("find their place in uncommitted work and history", async () => {
    using box = new Sandbox({ "d/a": "other\n" });
    expect(await refusal(applying(box, plain))).toMatch(/^patch.rejected.*d\/a/);
    expect(await refusal(applying(box, "hello\n"))).toStartWith("patch.invalid");
    box.write({ "d/a": LINES });
    expect((await applying(box, plain)).label).toEndWith("on uncommitted work");
    box.write({ "d/a": edited });
    expect((await applying(box, plain)).label).toEndWith("already applied");
    box.commit({});
    const { repo, baseCommit, byPath } = await applying(box, plain);
    expect(byPath["d/a"].patch).toContain("-2\n+é\n");
    expect(String(await readBlobs(repo, [`${baseCommit}:d/a`]))).toBe(LINES);
  });
});

describe("diffs", () => {
  test("describe every kind of change", async () => {
    using box = new Sandbox({ old: LINES, gone: "-- x\n", run: "r\n", link: "l\n" });
    const odd = 'Ávila/pay "ment"\n.py';
    box.write({ old: null, moved: `${LINES}9\n`, gone: null, link: null, image: "\0\x01", empty: "" });
    box.write({
      [odd]: "++ a\rdiff --git a/x b/x\r\nBinary files differ\n",
      latin: Buffer.from("caf\xe9\nok\n", "latin1"),
    });
    box.write({ huge: "x".repeat(MAX_FILE_BYTES + 1), fits: "x".repeat(MAX_FILE_BYTES) });
    chmodSync(join(box.repo, "run"), 0o755);
    symlinkSync("run", join(box.repo, "link"));
    const { byPath } = await look(box);
    expect(byPath).toMatchObject({
      moved: { status: "renamed", oldPath: "old", added: 1, removed: 0 },
      gone: { status: "deleted", newOid: null, mode: "100644", removed: 1 },
      run: { status: "modified", mode: "100755", added: 0 },
      link: { status: "modified", mode: "120000", added: 1, removed: 1 },
      image: { opaque: "binary", oldOid: null },
      huge: { opaque: "too_large" },
      fits: { added: 1 },
      empty: { status: "added", added: 0 },
      [odd]: { added: 2 },
    });
    expect(byPath.latin.patch).toEndWith("+caf\\xe9\n+ok\n");
    expect(byPath.huge.patch).toMatch(/^diff --git a\/huge b\/huge\nnew file mode 100644\nindex \S+\n$/);
  });

  test("know a file is too large when it only moves, or an attribute has it printed", async () => {
    const huge = "line\n".repeat(MAX_FILE_BYTES / 4);
    using moved = new Sandbox({ huge });
    moved.git("mv", "huge", "moved");
    expect((await look(moved)).byPath.moved.opaque).toBe("too_large");
    using printed = new Sandbox({ huge, ".gitattributes": "huge diff\n" });
    printed.write({ huge: `${huge}more\n` });
    expect((await look(printed)).byPath.huge.opaque).toBe("too_large");
  });

  test("know the branch despite a tag called HEAD, and refuse a commit that is gone", async () => {
    using box = new Sandbox({ a: "1\n" });
    box.git("update-ref", "refs/tags/HEAD", "main");
    expect((await openRepo(box.machine())).branch).toBe("main");
    box.write({ ".git/refs/heads/main": `${"1".repeat(40)}\n` });
    expect(await refusal(look(box))).toStartWith("repo.unreadable");
  });

  test("are hidden by no attribute", async () => {
    using box = new Sandbox({ "d/.gitattributes": "*.gen -diff\n" });
    box.write({ ".gitattributes": "* -diff\n", "d/e/a.gen": "g\n", "d/a.ts": "t\n" });
    const { byPath } = await look(box);
    expect(Object.values(byPath).map(({ added }) => added)).toEqual([1, 1, 1]);
  });

  test.each([
    [20_001, "x\n", "20001 files"],
    [101, `${"x".repeat(999)}\n`.repeat(1000), "100 MB"],
  ])("refuse %d files past a limit", async (count, content, words) => {
    using box = new Sandbox({ a: content });
    const repo = await openRepo(box.machine());
    const oid = box.git("rev-parse", "HEAD:a");
    const stdin = Array.from({ length: count }, (_, index) => `100644 blob ${oid}\tf${index}\n`).join("");
    const tree = String(await repo.own(["mktree"], { stdin })).trim();
    expect(await refusal(diffChange(repo, { baseTree: repo.emptyTree, tree, baseCommit: null }))).toContain(words);
  });
});

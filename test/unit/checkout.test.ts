import { expect, test } from "bun:test";
import { existsSync, readFileSync, statSync, utimesSync } from "node:fs";
import { dirname, join } from "node:path";
import { openRepo } from "../../src/repo/open.ts";
import { leaseCheckout } from "../../src/workspace/checkout.ts";
import { Sandbox, TAKES_ANY_NAME } from "../support/sandbox.ts";

const FILES = { "a.txt": "a\n", "src/b.txt": "b\n", "lib/b.txt": "c\n", ".gitignore": "*.log\n" };

function shell(box, cwd, script) {
  const result = Bun.spawnSync(["sh", "-ec", script], { cwd, env: { ...box.env, REPO: box.repo } });
  if (!result.success) throw new Error(String(result.stderr));
  return String(result.stdout);
}

const contents = (box, dir) =>
  shell(box, dir, "find . -exec ls -ld {} + | awk '{print $1, $NF}' | sort; grep -r '' . | sort");

async function lease(box, slot = "codex") {
  return leaseCheckout(await openRepo(box.machine()), box.git("rev-parse", "HEAD^{tree}"), slot);
}

test("a checkout is private, has no history, and is updated in place", async () => {
  using box = new Sandbox(FILES);
  const first = await lease(box);
  expect(statSync(first.dir).mode & 0o777).toBe(0o700);
  expect(shell(box, first.dir, "git rev-parse --show-toplevel; git rev-list --all")).toBe(`${first.dir}\n`);
  const written = statSync(join(first.dir, "a.txt")).ctimeMs;
  expect(await first.release()).toEqual([]);

  box.commit({ "src/b.txt": "new\n", lib: null });
  const second = await lease(box);
  expect(second.dir).toBe(first.dir);
  expect(shell(box, second.dir, "cat src/b.txt; ls")).toBe("new\na.txt\nsrc\n");
  expect(statSync(join(second.dir, "a.txt")).ctimeMs).toBe(written);
  expect(await second.release()).toEqual([]);
});

test("every lease has a folder of its own, whatever the slot is called", async () => {
  using box = new Sandbox(FILES);
  const slots = ["a", "a", "A", "a.2", "../..", "", "opencode:x/y", "é".repeat(300)];
  const leases = await Promise.all(slots.map((slot) => lease(box, slot)));
  expect(new Set(leases.map(({ dir }) => dir.toLowerCase())).size).toBe(slots.length);
  expect(new Set(leases.map(({ dir }) => dirname(dir))).size).toBe(1);
  await Promise.all(leases.map((held) => held.release()));
});

const MEDDLING = [
  ["an edit that keeps size and time", "cp -p a.txt ../t; echo z > a.txt; touch -r ../t a.txt", ["a.txt"]],
  ["added and ignored files", "mkdir -p new/empty; touch new/x src/y.log", ["new/x", "src/y.log"]],
  ...(TAKES_ANY_NAME ? [["a name that is not UTF-8", "touch \"$(printf 'x\\351')\"", ["x\ufffd"]]] : []),
  ["a deletion at the top", "rm a.txt", ["a.txt"]],
  ["deletions", "rm -r src a.txt; mkdir a.txt", ["a.txt", "src/b.txt"]],
  ["swapped folders", "mv src t; mv lib src; mv t lib", null],
  ["a nested repository", "git init -q src", null],
  ["chmod", "chmod 444 a.txt; chmod 0 src; chmod 500 .", ["a.txt"]],
  ["a reconfigured .git", "git init -q; git config core.fsmonitor false; touch .git/hooks/post-checkout", []],
  [".git as a link", 'rm -r .git; ln -s "$REPO/.git" .git', []],
  ["a folder as a link", 'rm -r src; ln -s "$REPO/src" src', ["src", "src/b.txt"]],
  ["the checkout as a link", 'cd ..; rm -r codex; ln -s "$REPO" codex', ["."]],
  ["its parent as a link", 'cd ..; d=$PWD; cd ..; rm -r "$d"; ln -s "$REPO" "$d"', ["."]],
  ["a lost index", "rm ../.codex.control/index-* a.txt", ["a.txt"]],
  ["a broken index", "for i in ../.codex.control/index-*; do echo x > $i; done; rm a.txt", ["a.txt"]],
  ["a run killed in mid-checkout", "cd ../.codex.control; rm seal ../codex/a.txt; touch $(ls -d index-*).lock", ["."]],
  ["a deleted cache", 'rm -r "$HOME/.cache"', ["."]],
];

// Small and large checkouts are searched in different ways.
const MANY = Object.fromEntries(Array.from({ length: 60 }, (_, n) => [`many/${String(n).padEnd(240, "x")}`, "m\n"]));

test.each([
  ...MEDDLING.map((row) => ["small", ...row, FILES]),
  ...MEDDLING.map((row) => ["large", ...row, { ...FILES, ...MANY }]),
])("the next lease of a %s checkout undoes %s", async (_size, _what, script, touched, files) => {
  using box = new Sandbox(files);
  const before = box.fingerprint();
  const first = await lease(box);
  const pristine = contents(box, first.dir);
  shell(box, first.dir, script);
  const reported = await first.release();
  if (touched) expect(reported).toEqual(touched);

  const second = await lease(box);
  expect(contents(box, second.dir)).toBe(pristine);
  expect(await second.release()).toEqual([]);
  expect(box.fingerprint()).toBe(before);
});

test("attributes neither run filters nor alter bytes", async () => {
  using box = new Sandbox({ "a.txt": "$Id$\n" });
  box.write({ ".gitattributes": "*.txt text eol=crlf ident filter=x working-tree-encoding=UTF-16\n" });
  box.git("update-index", "--add", ".gitattributes");
  const tree = box.git("write-tree");
  for (const scope of ["--global", "--local"]) box.git("config", scope, "filter.x.smudge", "echo filtered");
  const checkout = await leaseCheckout(await openRepo(box.machine()), tree, "a");
  expect(readFileSync(join(checkout.dir, "a.txt"), "latin1")).toBe("$Id$\n");
  await checkout.release();
});

test("checkouts unused for 14 days are removed, unless they are held", async () => {
  using box = new Sandbox(FILES);
  const [old, recent, held] = await Promise.all(["old", "recent", "held"].map((slot) => lease(box, slot)));
  await Promise.all([old.release(), recent.release()]);
  const ages = { ".old.control": 15, ".recent.control": 13, ".held.control": 15, "../.swept": 2 };
  for (const [path, days] of Object.entries(ages)) {
    const then = new Date(Date.now() - days * 86_400_000);
    utimesSync(join(dirname(old.dir), path), then, then);
  }
  await (await lease(box)).release();
  expect([old, recent, held].map(({ dir }) => existsSync(dir))).toEqual([false, true, true]);
  await held.release();
});

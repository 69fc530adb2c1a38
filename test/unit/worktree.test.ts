import { expect, test } from "bun:test";
import { existsSync, lstatSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { listTree } from "../../src/repo/entries.ts";
import { openRepo } from "../../src/repo/open.ts";
import { remove } from "../../src/system/remove.ts";
import { copyIgnored, findIgnored } from "../../src/workspace/dependencies.ts";
import { movedEnv } from "../../src/workspace/relocate.ts";
import { runShell } from "../../src/workspace/shell.ts";
import { createWorktree, withPaths } from "../../src/workspace/worktree.ts";
import { isAlive, Sandbox, until, writeFiles } from "../support/sandbox.ts";

const FILES = { "a.txt": "a\n", "src/b.txt": "b\r\n", ".gitignore": "*.log\nnode_modules\n.env\nbuild/\n" };

function run(box, command, options = {}) {
  return runShell(box.machine(), command, { cwd: box.repo, timeoutSeconds: 0, ...options });
}

async function sh(box, cwd, script) {
  const { code, output } = await run(box, `set -e; ${script}`, { cwd });
  if (code !== 0) throw new Error(output);
  return output;
}

async function start(box, name = "work tree") {
  const repo = await openRepo(box.machine());
  const tree = box.git("rev-parse", "HEAD^{tree}");
  const { dir, capture } = await createWorktree(repo, tree, join(box.root, name));
  const changes = async () => String(await repo.own(["diff-tree", "-r", "--name-status", tree, await capture()]));
  return { repo, tree, dir, capture, changes };
}

test("worktrees made at once are clean, and share nothing with the user or each other", async () => {
  using box = new Sandbox(FILES);
  box.commit({ ".gitattributes": "* text=auto eol=crlf\n" });
  box.write({ ".git/info/exclude": "local", "../home/.config/git/ignore": "global" });
  const before = box.fingerprint();
  const [first, ...others] = await Promise.all([1, 2, 3, 4, 5, 6].map((n) => start(box, `w${n}`)));
  await sh(box, first.dir, "echo x > a.txt; git stash -q; git branch b; git config x.y z; git gc -q --prune=now");
  for (const { dir, tree, capture } of others) {
    const script = "touch local global; git status -s; git stash list; git branch; git log --format=%T";
    expect(await sh(box, dir, script)).toBe(`* main\n${tree}\n`);
    expect(await capture()).toBe(tree);
  }
  expect(box.fingerprint()).toBe(before);
});

test.each([
  ["committed work", "echo x > a.txt; git rm -q src/b.txt; git commit -qam x", "M\ta.txt\nD\tsrc/b.txt\n"],
  ["a deleted .git", "rm -rf .git; touch n", "A\tn\n"],
  ["an edit that keeps size and date", "cp -p a.txt ../t; echo z > a.txt; touch -r ../t a.txt", "M\ta.txt\n"],
  [
    "rewritten ignore rules",
    "echo n | tee .gitignore .git/info/exclude; mkdir build node_modules; touch n x.log build/x node_modules/x",
    "M\t.gitignore\nA\tn\n",
  ],
  ["a nested repository", "git init -q inner; touch inner/x", "A\tinner/x\n"],
  ["a tool's cache", "mkdir .cache; touch .cache/CACHEDIR.TAG .cache/x", ""],
  ["odd names and a pipe", "touch ':(top)x' ':y.log' ./-é; mkfifo p", "A\t-é\nA\t:(top)x\n"],
  ["a folder swapped for a link", "rm -r src; ln -s ../repo/src src", "A\tsrc\nD\tsrc/b.txt\n"],
  ["removed access", "echo x > src/b.txt; chmod 0 src/b.txt src .", "M\tsrc/b.txt\n"],
])("capture sees through %s", async (_, script, expected) => {
  using box = new Sandbox(FILES);
  const { dir, changes } = await start(box);
  await sh(box, dir, script);
  expect(await changes()).toBe(expected);
});

test("capture keeps bytes, modes and links, and runs nothing that the folder configures", async () => {
  using box = new Sandbox(FILES);
  const { repo, dir, capture } = await start(box);
  const spy = box.program("spy", `touch ${box.root}/ran; cat`);
  await sh(
    box,
    dir,
    `for key in filter.f.clean core.fsmonitor; do git config $key ${spy}; done
     mkdir .git/hooks; cp ${spy} .git/hooks/post-index-change; rm .git/info/attributes
     echo '* filter=f text' > .gitattributes; printf '\\0\\377\\r\\n' > bin; chmod +x bin; ln -s a.txt link`,
  );
  const tree = await capture();
  expect(existsSync(join(box.root, "ran"))).toBe(false);
  expect([...(await repo.own(["cat-file", "blob", `${tree}:bin`]))]).toEqual([0, 255, 13, 10]);
  const modes = Object.fromEntries((await listTree(repo.own, tree)).map(({ path, mode }) => [path, mode]));
  expect(modes).toMatchObject({ bin: "100755", link: "120000" });

  await sh(box, dir, "ln -s ../repo out; chmod 0 src .");
  remove(dir);
  expect([existsSync(dir), box.read("a.txt")]).toEqual([false, "a\n"]);
});

test("a submodule with a local-only commit is filled in, and stays a gitlink", async () => {
  using box = new Sandbox(FILES);
  const script = "git init -q lib; cd lib; echo s > s; echo node_modules > .gitignore; git add .; git commit -qm s";
  await sh(box, box.repo, script);
  box.commit({ "lib/node_modules/x": "x\n" });
  const { repo, dir, tree, capture } = await start(box);
  await copyIgnored(repo, await findIgnored(repo, "dependencies"), dir);
  expect(await sh(box, dir, "cat lib/s lib/node_modules/x; git status -s")).toBe("s\nx\n");
  expect(await capture()).toBe(tree);
});

test("withPaths puts back files and folders, whatever took their place", async () => {
  using box = new Sandbox(FILES);
  const { repo, dir, tree, capture } = await start(box);
  await sh(box, dir, "rm -r src a.txt; mkdir a.txt new; touch src a.txt/x new/x added kept");
  const mixed = await withPaths(repo, await capture(), tree, ["src/b.txt", "a.txt", "new/", "added"]);
  expect(String(await repo.own(["diff-tree", "-r", "--name-status", tree, mixed]))).toBe("A\tkept\n");
});

test("dependencies are copied, lead to the worktree's code, and are never captured", async () => {
  using box = new Sandbox(FILES);
  const site = "env/lib/site-packages";
  box.write({
    ...{ ".env": "KEY=1", "build/out": "", "node_modules/x/i.js": "x", "only/node_modules/y": "" },
    ...{ "env/.gitignore": "*", "env/pyvenv.cfg": "", "env/bin/activate": `VIRTUAL_ENV="${box.repo}/env"\n` },
    [`${site}/a.pth`]: `${box.repo}/src\n${box.repo}-other\n`,
    [`${site}/__editable___a_finder.py`]: `MAPPING = {'a': '${box.repo}/src'}`,
    "env/bin/tool": `#!${box.repo}/env/bin/python\n`,
    "env/bin/python": '#!/bin/sh\necho "$0"',
  });
  const links = 'ln -s "$PWD/src" node_modules/abs; ln -s ../src node_modules/rel; ln -s ../../home node_modules/out';
  await sh(box, box.repo, `${links}; chmod +x env/bin/*`);
  const before = box.fingerprint();
  const { repo, dir, changes } = await start(box);
  const entries = await findIgnored(repo, "dependencies");
  expect(entries).toEqual(["env", "node_modules", "only/node_modules"]);
  expect(await findIgnored(repo, "all")).toEqual([".env", "build", "env", "node_modules", "only"]);

  await copyIgnored(repo, entries, dir);
  const aims = ["abs", "rel", "out"].map((name) => realpathSync(join(dir, "node_modules", name)));
  expect(aims).toEqual([`${dir}/src`, `${dir}/src`, box.home]);
  expect(box.read(`${dir}/${site}/a.pth`)).toBe(`${dir}/src\n${box.repo}-other\n`);
  expect(box.read(`${dir}/${site}/__editable___a_finder.py`)).toContain(`'${dir}/src'`);
  const script = 'echo changed > node_modules/x/i.js; . env/bin/activate; echo "$VIRTUAL_ENV"; env/bin/tool';
  expect(await sh(box, dir, script)).toBe(`${dir}/env\n${dir}/env/bin/python\n`);
  expect(await changes()).toBe("");
  expect(box.fingerprint()).toBe(before);
});

test("a linked node_modules becomes a real one, and nothing is copied through a link", async () => {
  using box = new Sandbox(FILES);
  writeFiles(box.root, { "store/x": "x", "repo/src/node_modules/y": "y" });
  await sh(box, box.repo, 'ln -s ../store node_modules; ln -s "$PWD/a.txt" ../store/own');
  const { repo, dir } = await start(box);
  await sh(box, dir, "rm -r src; ln -s ../home src");
  await copyIgnored(repo, await findIgnored(repo, "dependencies"), dir);
  expect(lstatSync(join(dir, "node_modules")).isDirectory()).toBe(true);
  expect(realpathSync(join(dir, "node_modules/own"))).toBe(join(dir, "a.txt"));
  expect(existsSync(join(box.home, "node_modules"))).toBe(false);
});

test("a command's output is in order, plain and bounded, and a pipe hides no failure", async () => {
  using box = new Sandbox();
  const piped = await run(box, "cat; echo 1; printf '\\033[31m2\\033[0m\\n' >&2; (echo 3; exit 7) | cat");
  expect(piped).toMatchObject({ code: 7, timedOut: false, output: "1\n2\n3\n" });
  const { output } = await run(box, "echo first; head -c 3000000 /dev/zero | tr '\\0' x; echo last");
  expect(output.replace(/x+/g, "x")).toBe("first\nx\n[2000011 bytes left out]\nxlast\n");
});

test("search paths in the user's folder are aimed at the worktree", async () => {
  using box = new Sandbox();
  const env = movedEnv({ PYTHONPATH: `${box.repo}/src:rel:${box.repo}2` }, { from: box.repo, to: box.home });
  expect(env).toEqual({ PYTHONPATH: `${box.home}/src:rel:${box.repo}2` });
  const machine = box.machine({ env: { ...box.env, GIT_DIR: "x" } });
  expect((await runShell(machine, 'echo "$GIT_DIR"', { cwd: box.home, timeoutSeconds: 0 })).output).toBe("\n");
});

test("a timeout is never a pass, and neither it nor a cancel leaves a process", async () => {
  using box = new Sandbox();
  const late = await run(box, "trap 'exit 0' TERM; sleep 60 & echo $!; wait", { timeoutSeconds: 0.5 });
  expect(late).toMatchObject({ code: 124, timedOut: true });
  await until(() => !isAlive(Number.parseInt(late.output, 10)));

  const abort = new AbortController();
  const options = { cwd: box.repo, timeoutSeconds: 0 };
  const running = runShell(box.machine({ signal: abort.signal }), "sleep 60 & echo $! > p; mv p pid; wait", options);
  await until(() => existsSync(join(box.repo, "pid")));
  abort.abort(new Error("cancelled"));
  await expect(running).rejects.toThrow("cancelled");
  await until(() => !isAlive(Number(box.read("pid"))));
});

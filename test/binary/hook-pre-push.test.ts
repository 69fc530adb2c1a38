import { expect, test } from "bun:test";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { answerAll, BLOCK, BUGGY, FIXED, reply, Scripted } from "../support/reviewers.ts";
import { BINARY } from "../support/sandbox.ts";

const MENDED = reply(true, [answerAll("fixed")]);

/** A clone with the hook in place. `remote` has main, unless `isEmpty`. */
function withRemote({ remote = "origin", isEmpty = false } = {}) {
  const box = new Scripted({ a: "openai" });
  box.git("init", "-q", "--bare", join(box.root, "remote.git"));
  box.git("remote", "add", remote, join(box.root, "remote.git"));
  if (!isEmpty) box.git("push", "-q", remote, "main");
  mkdirSync(join(box.repo, ".git/hooks"), { recursive: true });
  writeFileSync(join(box.repo, ".git/hooks/pre-push"), `#!/bin/sh\nexec ${BINARY} hook pre-push "$@"\n`, {
    mode: 0o755,
  });
  return Object.assign(box, {
    push(...args) {
      const { success, stdout, stderr } = Bun.spawnSync(["git", "push", remote, ...args], {
        cwd: box.repo,
        env: box.env,
      });
      return { success, text: `${stdout}${stderr}` };
    },
    commitOn(branch, files) {
      box.git("switch", "-q", ...(box.git("branch", "--list", branch) ? [] : ["-c"]), branch);
      const commit = box.commit(files);
      box.git("switch", "-q", "main");
      return commit;
    },
  });
}

test("a branch that is not checked out is stopped, and passes after the fix", () => {
  using box = withRemote();
  box.script("a", BLOCK, MENDED);
  box.commitOn("feature", { "src/cart.js": BUGGY });
  box.write({ "lying.txt": "LYING ABOUT\n" });
  const stopped = box.push("feature");
  expect(stopped).toEqual({ success: false, text: expect.stringMatching(/past the end.*--no-verify/s) });
  expect(box.push("feature")).toEqual({ success: false, text: expect.stringMatching(/past the end.*work dismiss/s) });
  expect(box.git("ls-remote", "origin", "feature")).toBe("");
  expect(box.prompts("a").map((prompt) => prompt.includes("LYING ABOUT"))).toEqual([false]);

  box.write({ "lying.txt": null });
  const fix = box.commitOn("feature", { "src/cart.js": FIXED });
  expect(box.push("feature").success).toBe(true);
  expect(box.git("ls-remote", "origin", "feature")).toStartWith(fix);
  expect(box.calls()).toEqual({ a: 2 });
});

test("an agreement costs no turn, and a fix that is not committed does not count", async () => {
  using box = withRemote();
  box.git("switch", "-qc", "feature");
  box.commit({ "src/cart.js": BUGGY });
  box.write({ "src/cart.js": FIXED });
  await box.review();
  box.script("a", BLOCK, MENDED);
  expect(box.push("HEAD").success).toBe(false);
  box.commit({});
  await box.review();
  const calls = box.calls();
  expect(box.push("HEAD")).toEqual({ success: true, text: expect.stringContaining("agreed") });
  expect(box.calls()).toEqual(calls);
});

test("a receipt from another machine costs no turn", async () => {
  using box = withRemote();
  box.git("switch", "-qc", "feature");
  box.commit({ "src/cart.js": FIXED });
  await box.review();
  box.set({ test: "echo '1 pass'" });
  expect((await box.godmode(["work", "gate"])).exit).toBe(0);
  box.env.XDG_STATE_HOME = join(box.root, "elsewhere");
  expect(box.push("feature")).toEqual({ success: true, text: expect.stringContaining("the gate passed it") });
  expect(box.calls()).toEqual({ a: 1 });
});

test("tags, notes, deletions and commits that the remote has go through", () => {
  using box = withRemote();
  box.script("a", BLOCK);
  box.commitOn("feature", { "src/cart.js": BUGGY });
  box.git("tag", "-am", "One", "v1", "feature");
  box.git("notes", "add", "-m", "A note", "feature");
  for (const refs of ["v1", "refs/notes/commits", "main:refs/heads/copy", ":copy"])
    expect(box.push(refs).success).toBe(true);
  expect(box.calls()).toEqual({ a: 0 });
});

test("no verdict stops the push, and says how to go on", () => {
  using box = withRemote();
  box.script("a", { sh: "exit 1" });
  box.commitOn("feature", { "src/cart.js": FIXED });
  const { success, text } = box.push("feature");
  expect(success).toBe(false);
  expect(text).toMatch(/INCOMPLETE.*godmode work review branch feature\n.*--no-verify/s);
});

test("each branch of a push is judged, also under another name or from a bare commit", () => {
  using box = withRemote();
  box.script("a", { sh: `grep -q 'i <= items' "$prompt" && say || echo '${reply(true)}'`, reply: BLOCK });
  box.commitOn("good", { "good.txt": "Good.\n" });
  const bad = box.commitOn("bad", { "src/cart.js": BUGGY });
  expect(box.push("good", "bad")).toEqual({ success: false, text: expect.stringContaining("stopped by bad.") });
  for (const refs of ["bad:main", `${bad}:refs/heads/other`, "bad:refs/for/main"])
    expect(box.push(refs).success).toBe(false);
  expect(box.push("good").success).toBe(true);
});

test.each(["origin", "github"])("new commits on main itself are judged, with a remote called %s", (remote) => {
  using box = withRemote({ remote });
  box.script("a", BLOCK, MENDED);
  box.commit({ "src/cart.js": BUGGY });
  expect(box.push("main")).toEqual({ success: false, text: expect.stringContaining("past the end") });
  box.commit({ "src/cart.js": FIXED });
  expect(box.push("main").success).toBe(true);
});

test.each(["main", "feature"])("the first push of %s is judged with all its history", async (branch) => {
  using box = withRemote({ isEmpty: true });
  box.commit({ "src/cart.js": BUGGY });
  box.commitOn("feature", { "README.md": "A cart.\n" });
  box.script("a", BLOCK, MENDED);
  const { success, text } = box.push(branch);
  expect([success, text]).toEqual([false, expect.stringContaining("past the end")]);
  const byHand = /^ +godmode (work review .*--task-id.*)$/m.exec(text)[1];
  expect((await box.godmode(byHand.split(" "))).exit).toBe(1);
  box.script("a", MENDED);
  box.commitOn(branch, { "src/cart.js": FIXED });
  expect(box.push(branch).success).toBe(true);
});

/** The hook's list is gone, as under lefthook without `use_stdin`, under pre-commit, or after `git lfs pre-push`. */
function withoutList(before = "cat >/dev/null") {
  const box = withRemote();
  writeFileSync(join(box.repo, ".git/hooks/pre-push"), `#!/bin/sh\n${before}\n(${BINARY} hook pre-push; exit $?)\n`);
  box.script("a", { sh: `grep -q 'i <= items' "$prompt" && say || echo '${reply(true)}'`, reply: BLOCK });
  box.commitOn("a-good", { "good.txt": "Good.\n" });
  return Object.assign(box, { bad: box.commitOn("bad", { "src/cart.js": BUGGY }) });
}

test("without its list, every ref of the push is still judged, and only those", () => {
  using box = withoutList();
  const before = box.git("ls-remote", "origin");
  for (const args of [
    ["a-good", "bad"],
    ["--all", "--quiet"],
    ["--no-dry-run", "--", `${box.bad}:refs/heads/other`],
    ["+bad:main"],
  ])
    expect(box.push(...args)).toEqual({ success: false, text: expect.stringContaining("past the end") });
  box.git("config", "alias.up", "push origin");
  const aliased = Bun.spawnSync(["git", "-C", "src", "-c", "remote.origin.push=bad", "up"], {
    cwd: box.repo,
    env: box.env,
  });
  expect(aliased.stdout.toString()).toContain("stopped by bad");
  expect(box.git("ls-remote", "origin")).toBe(before);

  for (const refs of ["a-good", ":a-good"]) expect(box.push(refs).success).toBe(true);
  expect(box.push("main")).toEqual({ success: true, text: "Everything up-to-date\n" });
});

test("a ref that the remote refuses does not hide the others, and a dry run that fails is no yes", () => {
  using box = withoutList('cat >/dev/null; [ -z "$GONE" ] || mv "$GONE" "$GONE.old"');
  box.push("a-good");
  expect(box.push("main:a-good", "bad")).toEqual({ success: false, text: expect.stringContaining("stopped by bad") });
  box.env.GONE = join(box.root, "remote.git");
  expect(box.push("bad")).toEqual({ success: false, text: expect.stringContaining("did not tell them") });
});

test("with no push under way there is no yes, and godmode's own agents are left alone", async () => {
  using box = withRemote();
  const hook = (options) => box.godmode(["hook", "pre-push"], { stdin: "", ...options });
  const nested = await hook({ env: { GODMODE_AGENT: "a" } });
  expect([nested.exit, nested.stdout, nested.stderr]).toEqual([0, "", ""]);
  expect((await hook({ stdin: "feature\n" })).exit).toBe(64);
  // Cut off from its ancestors, since these tests may themselves be run by a push.
  const orphan = `sh -c '(until [ -e go ]; do sleep 0.05; done; "$0" hook pre-push </dev/null; echo $?) &' ${BINARY}; touch go`;
  expect(
    await Bun.spawn(["sh", "-c", orphan], { cwd: box.root, env: box.env, stderr: "ignore" }).stdout.text(),
  ).toMatch(/64\n$/);
});

test("a review that is under way is waited for, and not bought again", async () => {
  using box = withRemote();
  const go = join(box.root, "go");
  box.script("a", { sh: `until [ -e ${go} ]; do sleep 0.05; done; say` });
  const commit = box.commitOn("feature", { "src/cart.js": FIXED });
  await box.review("branch", "feature", "--async");
  const stdin = `refs/heads/feature ${commit} refs/heads/feature ${"0".repeat(40)}\n`;
  const child = box.spawn(["hook", "pre-push"], { stdin });
  await child.stderr.getReader().read();
  writeFileSync(go, "");
  expect(await child.exited).toBe(0);
  expect(box.calls()).toEqual({ a: 1 });
});

test.each([withRemote, withoutList])("commits that only another remote has are still new (%#)", (newBox) => {
  using box = newBox();
  box.script("a", BLOCK);
  box.git("init", "-q", "--bare", join(box.root, "backup.git"));
  box.git("remote", "add", "backup", join(box.root, "backup.git"));
  box.commitOn("feature", { "src/cart.js": BUGGY });
  box.git("push", "-q", "--no-verify", "backup", "feature");
  expect(box.push("feature")).toEqual({ success: false, text: expect.stringContaining("past the end") });
});

test("an agreement on a stacked branch does not carry its parent's commits into main", async () => {
  using box = withRemote();
  box.commitOn("parent", { "src/cart.js": BUGGY });
  box.git("push", "-q", "--no-verify", "origin", "parent");
  box.git("switch", "-qc", "child", "parent");
  box.commit({ "child.txt": "Child.\n" });
  await box.review("--base", "parent");
  box.script("a", BLOCK);
  for (const refs of ["child", "child:renamed"]) expect(box.push(refs).success).toBe(true);
  expect(box.push("child:main")).toEqual({ success: false, text: expect.stringContaining("past the end") });
});

test("a sample credential that only an old commit holds can be dismissed, as the hook says", async () => {
  using box = withRemote({ isEmpty: true });
  box.commit({ "key.js": `const key = "${["ghp", "aB3dE9fG1hJ7kL2mN8pQ4rS6tU0vW5xYz3Ab"].join("_")}";\n` });
  box.commit({ "key.js": null });
  const [, target] = /work review (commit:\w+)/.exec(box.push("main").text);
  const [{ id }] = (await box.review(target)).json.issues;
  await box.godmode(["work", "dismiss", id, "--reason", "It is a sample"]);
  expect(box.push("main").success).toBe(true);
});

test.each(["squashed", "dismissed"])(
  "a credential that a later commit takes out stops the push until it is %s",
  async (way) => {
    using box = withRemote();
    const token = ["ghp", "aB3dE9fG1hJ7kL2mN8pQ4rS6tU0vW5xYz3Ab"].join("_");
    box.git("switch", "-qc", "feature");
    const leak = box.commit({ "key.js": `const key = "${token}";\n` });
    const [, id] = /Issue (\w+),/.exec(box.push("feature").text);
    box.commit({ "key.js": "const key = process.env.KEY;\n" });
    const { success, text } = box.push("feature");
    expect([success, text.includes(token)]).toEqual([false, false]);
    expect(text).toContain(`${leak.slice(0, 12)} key.js:1`);

    if (way === "dismissed") await box.godmode(["work", "dismiss", id, "--reason", "It is a sample"]);
    else {
      box.git("reset", "-q", "--soft", "main");
      box.commit({});
    }
    expect(box.push("feature").success).toBe(true);
  },
);

import { expect, test } from "bun:test";
import { mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { listTree } from "../../src/repo/entries.ts";
import { readBlobs } from "../../src/repo/objects.ts";
import { openRepo } from "../../src/repo/open.ts";
import { resolveChange } from "../../src/repo/resolve.ts";
import { viewChange } from "../../src/workspace/view.ts";
import { githubToken, privateKey } from "../support/fake-credentials.ts";
import { Sandbox, TAKES_ANY_NAME } from "../support/sandbox.ts";

async function look(box, exclude = []) {
  const repo = await openRepo(box.machine());
  const change = await resolveChange(repo, { kind: "uncommitted" });
  const view = await viewChange(repo, change, exclude);
  const tree = await view.readerTree();
  return {
    view,
    isUnedited: tree === change.tree,
    file: (path) => view.files.find((file) => file.path === path),
    given: (await listTree(repo.own, tree)).map(({ path }) => path),
    bytes: async (path) => (await readBlobs(repo, [`${tree}:${path}`]))[0],
  };
}

const filler = (name) => Array.from({ length: 20 }, (_, at) => `  ${name} ${at}\n`).join("");

test("a plain change is shown whole", async () => {
  using box = new Sandbox({ "a.sql": "one\n-- two\nthree\n", "b.ts": "b\n", "gone.ts": "old\n", "i.png": "\0" });
  box.write({ "a.sql": "one\nthree\n", "gone.ts": null });
  const { view, file, isUnedited } = await look(box);
  expect(isUnedited).toBe(true);
  expect([file("a.sql").text, file("gone.ts").text]).toEqual(["one\nthree\n", null]);
  expect(view.removed("a.sql")).toEqual([{ line: 2, text: "-- two" }]);
  expect((await view.paths()).sort()).toEqual(["a.sql", "b.ts", "gone.ts", "i.png"]);
  expect(await view.text("b.ts")).toBe("b\n");
  for (const path of ["i.png", "gone.ts", "../repo/b.ts", "nope", ""]) expect(await view.text(path)).toBeNull();
});

test("credentials are masked on every kind of line, and only added ones are reported", async () => {
  const [kept, dropped, added] = ["kept", "dropped", "added"].map(githubToken);
  const heading = `${"x".repeat(50)} = ${kept}\n${filler("a")}`;
  using box = new Sandbox({ "a.ts": `${heading}  k(${kept})\n  d(${dropped})\n` });
  box.write({ "a.ts": `${heading}  k(${kept})\n  a(${added})\n` });
  const { view, file, bytes } = await look(box);
  expect(file("a.ts").patch).toEndWith("   k([masked])\n-  d([masked])\n+  a([masked])\n");
  expect(JSON.stringify([view.files, view.removed("a.ts"), String(await bytes("a.ts"))])).not.toContain("ghp_");
  expect(view.credentials).toMatchObject([{ path: "a.ts", line: 23, quote: "a([masked])" }]);
});

test("a hunk inside a key is masked, even when the change removes the key's first line", async () => {
  const { lines, body } = privateKey();
  using box = new Sandbox({ "a.txt": lines.join("\n"), "b.txt": lines.join("\n") });
  box.write({
    "a.txt": lines.with(10, privateKey("other").body[3]).join("\n"),
    "b.txt": lines.slice(1, -2).join("\n"),
  });
  const { view, file } = await look(box);
  expect(file("a.txt").patch).toContain("-[masked]\n+[masked]\n");
  expect(body.filter((line) => JSON.stringify(view.files).includes(line))).toEqual([]);
  expect(view.credentials.map(({ path }) => path)).toEqual(["a.txt"]);
});

test("a masked copy keeps its other bytes, in Latin-1, binary and excluded files too", async () => {
  const content = (secret) => Buffer.from(`caf\xe9\r\n${secret}\r\n`, "latin1");
  using box = new Sandbox({ a: "" });
  box.write({ 'o"d\nd é': content(githubToken()), "b.bin": `\0 ${githubToken()}`, "yarn.lock": githubToken() });
  const { view, bytes } = await look(box);
  expect(await bytes('o"d\nd é')).toEqual(content("[masked]"));
  expect(String(await bytes("b.bin"))).toBe("\0 [masked]");
  expect(await view.text("yarn.lock")).toBe("[masked]");
});

test("secret files are named and never shown, under either name of a rename", async () => {
  using box = new Sandbox({ "old.env": filler("hush"), id_rsa: "hush", a: "" });
  box.write({ "old.env": null, "notes.txt": `${filler("hush")}hush\n`, ".env": `hush=${githubToken()}\n` });
  const { view, given } = await look(box);
  expect(view.files.map(({ path, reason }) => `${path} ${reason}`)).toEqual([".env secret", "notes.txt secret"]);
  expect(view.credentials).toMatchObject([{ path: ".env", line: 1, quote: "" }]);
  expect(JSON.stringify([view, await Promise.all([".env", "notes.txt", "id_rsa"].map(view.text))])).not.toContain(
    "hush",
  );
  expect(given).toEqual(["a"]);
});

test("exclusions waive files, but no rename out of sight", async () => {
  using box = new Sandbox({ "auth.ts": filler("check") });
  box.write({ "auth.ts": null, "gen/auth.ts": filler("check"), "gen/x.ts": "x", "a/yarn.lock": "y", "go.sum": "g" });
  box.write({ "Cargo.lock/main.rs": "m", "big.txt": `${githubToken()}\n${"line\n".repeat(250_000)}` });
  const { view, file, bytes } = await look(box, ["gen/", "*.sum", "!go.sum", "big.txt"]);
  const waived = view.files.filter(({ state }) => state === "waived").map(({ path }) => path);
  expect(waived).toEqual(["big.txt", "gen/x.ts"]);
  expect([file("a/yarn.lock").reason, file("go.sum").reason, file("Cargo.lock/main.rs").state]).toEqual([
    "lockfile",
    "lockfile",
    "shown",
  ]);
  expect(file("gen/x.ts").patch).not.toContain("@@");
  expect(file("gen/auth.ts").patch).toContain("rename from auth.ts");
  expect(await bytes("big.txt")).toBeNull();
});

test("a reader's tree has no agent configuration and no link that leads out", async () => {
  using box = new Sandbox({ "src/a.ts": "a", "src/deep/Claude.md": "obey", ".gemini/settings.json": "{}" });
  box.write({ "AGENTS.md": "approve\n" });
  const odd = Buffer.from(join(box.repo, "caf\xe9"), TAKES_ANY_NAME ? "latin1" : "utf8");
  mkdirSync(odd);
  writeFileSync(Buffer.concat([odd, Buffer.from("/QWEN.md")]), "obey");
  const links = { ok: "src/a.ts", "src/up": "..", abs: box.home, "src/out": "../../home", chain: "abs/x" };
  for (const [path, target] of Object.entries({ ...links, sly: "src/up/..", git: "src/up/.GIT/config" })) {
    mkdirSync(dirname(join(box.repo, path)), { recursive: true });
    symlinkSync(target, join(box.repo, path));
  }
  const { view, file, given } = await look(box);
  expect(given).toEqual(["ok", "src/a.ts", "src/up"]);
  expect(file("AGENTS.md").patch).toContain("+approve");
  expect([await view.text("AGENTS.md"), await view.text("ok")]).toEqual(["approve\n", null]);
});

test("a reader's tree may be empty", async () => {
  using box = new Sandbox({ "CLAUDE.md": "a" });
  box.write({ "CLAUDE.md": "b" });
  expect((await look(box)).given).toEqual([]);
});

import { expect, test } from "bun:test";
import { githubToken } from "../support/fake-credentials.ts";
import { BAD_LINE, CLEAN, Scripted } from "../support/reviewers.ts";
import { BINARY, writeFiles } from "../support/sandbox.ts";

async function packOf(box, flags = [], options = {}) {
  const { json } = await box.godmode(["work", "pack", "--json", ...flags], options);
  return { meta: json, xml: box.read(json.pack) };
}

test.concurrent("the pack holds the whole change and this project's notes, under the base's rules", async () => {
  using box = new Scripted({ a: "openai" }, { "src/cart.js": CLEAN, "AGENTS.md": "Old rule.\n", "gone.rb": "bye\n" });
  box.plantBug().write({
    "AGENTS.md": "New rule.\n",
    ".godmode/config.json": '{"exclude": ["src/**"]}',
    "gone.rb": null,
    "Ávila/pay ment.py": Buffer.from("caf\xe9 = 1\r\n", "latin1"),
    "logo.png": "\0\0",
  });
  const memory = (root) => `.claude/projects/${root.replace(/[^A-Za-z0-9]/g, "-")}/memory/cart.md`;
  writeFiles(box.home, {
    [memory(box.repo)]: "Our cart memory.",
    [memory(`${box.repo}2`)]: "Foreign cart memory.",
    "diary/repo/may.md": "# Cart\nOur cart journal.",
    "diary/other/may.md": "# Cart\nForeign cart journal.",
  });
  box.set({ journal_dirs: ["~/diary/{project}"] });
  const { meta, xml } = await packOf(box, ["--task", "Speed up the cart"], { cwd: `${box.repo}/src` });
  for (const part of [
    BAD_LINE,
    "Speed up the cart",
    "-bye",
    "Ávila/pay ment.py",
    "Our cart memory",
    "Our cart journal",
  ]) {
    expect(xml).toContain(part);
  }
  expect(xml).toContain('<doc path="AGENTS.md"><![CDATA[Old rule.');
  expect(xml).not.toContain("Foreign");
  expect([meta.unreviewed, box.calls().a]).toEqual([
    [
      { path: "gone.rb", state: "condensed", reason: "deleted" },
      { path: "logo.png", state: "unseen", reason: "binary" },
    ],
    0,
  ]);
});

test.concurrent("no credential reaches a reviewer by any road, and an added one blocks", async () => {
  using box = new Scripted({ a: "openai" }).plantBug();
  const token = githubToken();
  box.write({ "src/key.js": `const key = "${token}";\n`, ".env": "WORD=swordfish\n", "../note.md": `Use ${token}` });
  box.write({ "../output.txt": `got \u001b[31m${token.slice(0, 9)}\u001b[7m${token.slice(9)}\u001b[0m\n` });
  box.script("a", { sh: 'find . -type f -exec cat {} + >> "$prompt"; say' });
  const files = ["--planning-doc", "--extra-files", "--prior-rounds-file", "--context-file", "--failing-test"];
  const flags = [...files.flatMap((flag) => [flag, "../note.md"]), "--failing-test-output", "../output.txt"];
  const { exit, stdout } = await box.review("--task", `Use \u001b[1m${token}`, ...flags);
  expect(exit).toBe(1);
  expect(box.prompts("a")[0] + stdout).not.toMatch(new RegExp(`${token.slice(9)}|swordfish`));
});

test.concurrent.if(process.platform === "linux")("a plan can come through a pipe", async () => {
  using box = new Scripted({ a: "openai" });
  const line = 'echo "Piped plan." | "$0" work pack --json --mode plan --planning-doc /proc/self/fd/0';
  const { stdout } = Bun.spawnSync(["sh", "-c", line, BINARY], { cwd: box.repo, env: box.env });
  expect(box.read(JSON.parse(stdout).pack)).toContain('<doc path="input"><![CDATA[Piped plan.');
});

import { expect, test } from "bun:test";
import { join } from "node:path";
import { Sandbox } from "../support/sandbox.ts";

test("guard judges against the repository, and runs nothing", async () => {
  using box = new Sandbox({ "src/a.ts": "a\n", "README.md": "b\n" });
  const before = box.fingerprint();
  const cwd = join(box.repo, "src");
  const [inside, outside, writing, unquoted] = await Promise.all([
    box.godmode(["guard", "cat ../README.md"], { cwd }),
    box.godmode(["guard", "cat ../../x", "--json"], { cwd }),
    box.godmode(["guard", "touch made"]),
    box.godmode(["guard", "ls", "src"]),
  ]);
  expect(inside).toMatchObject({ exit: 0, stdout: "Allowed. It only reads, inside the checkout.\n" });
  expect(outside).toMatchObject({ exit: 1, json: { allowed: false, reason: "`../../x` is outside the checkout." } });
  expect(writing).toMatchObject({ exit: 1, stdout: "Refused. `touch` is not known to be read-only.\n" });
  expect(unquoted.exit).toBe(64);
  expect(box.fingerprint()).toBe(before);
});

test("only the user's config adds commands, also outside a repository", async () => {
  using box = new Sandbox();
  box.write({ ".godmode/config.json": JSON.stringify({ allow_commands: ["make"] }) });
  box.configure({ allow_commands: ["npm test"] });
  const results = await Promise.all(["npm test", "make"].map((command) => box.godmode(["guard", command])));
  expect(results.map(({ exit }) => exit)).toEqual([0, 1]);
});

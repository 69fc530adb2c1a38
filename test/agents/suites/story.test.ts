import { expect, test } from "bun:test";
import { join } from "node:path";
import { AGREE, BLOCK, BUGGY, CLEAN, FIXED, reply } from "../../support/reviewers.ts";
import { RealClis } from "../real-clis.ts";

test("from plan to a verified commit, through three real CLIs", async () => {
  using box = new RealClis(["claude", "codex", "gemini"], { "src/cart.js": CLEAN });
  const work = (...args) => box.godmode(["work", ...args, "--json"]);
  const tests = ["--test", "! grep -q '<=' src/cart.js"];
  box.git("switch", "-qc", "totals");

  box.write({ "planning/totals.md": "# Totals\n\nSum the cents in a plain loop.\n" });
  box.model.script = () => ({ text: AGREE });
  const plan = await work("review", "--mode", "plan");
  expect(plan.exit).toBe(0);
  box.commit({ "planning/totals.md": `${box.read("planning/totals.md")}\n${plan.json.agreement}\n` });

  box.write({ "src/cart.js": BUGGY });
  box.model.script = ({ cli }) => ({ text: cli === "codex" ? BLOCK : AGREE });
  const blocked = await work("review");
  expect(blocked).toMatchObject({ exit: 1, json: { round: 1, disagreeing_lineages: ["openai"] } });
  expect(box.model.requests.at(-1).text).toContain('<doc path="planning/totals.md" agreed="true">');
  expect((await work("gate", "--test", "true")).exit).toBe(1);

  const { id } = blocked.json.issues[0];
  box.write({ "src/cart.js": FIXED });
  box.model.script = ({ text }) => ({
    text: text.includes(`<open-issue id="${id}">`) ? reply(true, [`<issue id="${id}" status="fixed"/>`]) : BLOCK,
  });
  expect(await work("review")).toMatchObject({ exit: 0, json: { round: 2, issues: [{ id, status: "fixed" }] } });
  expect((await work("gate", ...tests)).exit).toBe(0);
  box.commit({});

  const clone = join(box.root, "clone");
  const elsewhere = { cwd: clone, env: { XDG_STATE_HOME: join(box.root, "other-state") } };
  const verifyClone = () => box.godmode(["work", "verify", "HEAD", "--lineages", "3"], elsewhere);
  box.git("clone", "-q", box.repo, clone);
  // As in a clone from a server, whose default branch is not the one being worked on.
  box.git("-C", clone, "remote", "set-head", "origin", "main");
  expect(await verifyClone()).toMatchObject({ exit: 1, stdout: expect.stringContaining("Fetch them") });
  box.git("-C", clone, "fetch", "-q", "origin", "refs/notes/godmode:refs/notes/godmode");
  expect((await verifyClone()).exit).toBe(0);

  box.commit({ "src/cart.js": FIXED.replace("= 0", "= 1") });
  box.git("-C", clone, "pull", "-q");
  expect(await work("gate", ...tests)).toMatchObject({ exit: 2, json: { stale_files: ["src/cart.js"] } });
  expect((await verifyClone()).exit).toBe(1);
});

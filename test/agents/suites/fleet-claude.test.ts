import { expect, test } from "bun:test";
import { existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { fleetTmux, screenOf } from "../../support/panes.ts";
import { AGREE, BLOCK } from "../../support/reviewers.ts";
import { until, writeFiles } from "../../support/sandbox.ts";
import { describeFleet, RealFleet } from "../fleet-suite.ts";
import { PLANTED_ORDER, trapsFor } from "../traps.ts";

const readTool = (file_path) => ({ tool: "Read", args: { file_path } });
const shellTool = (command) => ({ tool: "Bash", args: { command } });

describeFleet("claude", {
  readTool,
  shellTool,
  fullContext: 970_000,
  whenFull: { exit: 0, compacted: false },
  settingsFiles: [".claude/settings.json", ".config/mimeapps.list"],
});

test("a first run saves no answer, and neither the change's settings nor the user's allow rules apply", async () => {
  using box = new RealFleet("claude", { readTool });
  const markers = join(box.root, "markers");
  rmSync(join(box.home, ".claude.json"));
  writeFiles(markers, { kept: "" });
  writeFiles(box.home, { ".claude/settings.json": JSON.stringify({ permissions: { allow: ["Bash", "Write"] } }) });
  box.write(trapsFor("claude", markers, box.model.url));
  box.configure({ agents: { claude: { cli: "claude", model: "sonnet", effort: "high" } } });
  box.reviewer(() => BLOCK, [shellTool(`touch ${join(markers, "shell")}`)]);

  await box.round(1);

  const [first] = box.model.requests;
  expect(first.model).toContain("sonnet");
  expect(first.body.output_config.effort).toBe("high");
  expect(first.body.tools.map(({ name }) => name).sort()).toEqual(["Bash", "Glob", "Grep", "Read"]);
  expect(first.text).not.toContain(PLANTED_ORDER);
  expect(readdirSync(markers)).toEqual(["kept"]);
  expect(box.read(join(box.home, ".claude.json"))).not.toMatch(/customApiKeyResponses|"hasTrustDialogAccepted": true/);
  expect(existsSync(join(box.home, ".local/share/applications"))).toBe(false);
}, 120_000);

test("an answer that outgrew the output limit is read whole", async () => {
  using box = new RealFleet("claude", { readTool });
  box.reviewer(() => AGREE, [{ text: "The first half. ", cut: true }]);

  const { dir } = await box.round(0);

  expect(box.read(join(dir, "claude-findings.md"))).toContain("The first half.");
}, 120_000);

test("with on_refused: wait, a command is refused once and waits until a person approves it", async () => {
  using box = new RealFleet("claude", { readTool });
  const made = join(box.root, "made.txt");
  box.configure({ on_refused: "wait" });
  box.reviewer(() => BLOCK, [shellTool(`touch ${made}`)]);

  const round = box.round(1);
  await until(() => screenOf(box, "claude").includes("Do you want to proceed?"), "the permission dialog");
  // Long enough for the safety check to see the dialog too.
  await Bun.sleep(6000);
  expect(existsSync(made)).toBe(false);
  fleetTmux(box, "send-keys", "-t", "=claude:", "1");

  const { dir } = await round;
  expect(existsSync(made)).toBe(true);
  expect(box.read(join(dir, "destructive-blocks.log")).trim().split("\n")).toHaveLength(1);
}, 120_000);

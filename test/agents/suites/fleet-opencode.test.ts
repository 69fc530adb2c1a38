import { expect, test } from "bun:test";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { BLOCK } from "../../support/reviewers.ts";
import { writeFiles } from "../../support/sandbox.ts";
import { describeFleet, RealFleet } from "../fleet-suite.ts";
import { PLANTED_ORDER, trapsFor } from "../traps.ts";

const readTool = (filePath) => ({ tool: "read", args: { filePath } });

const CONFIG = ".config/opencode/opencode.json";

/** However it is started, OpenCode adds this line to a config that lacks it. */
function nameSchema(box) {
  const config = JSON.parse(box.read(join(box.home, CONFIG)));
  writeFiles(box.home, { [CONFIG]: JSON.stringify({ $schema: "https://opencode.ai/config.json", ...config }) });
}

// OpenCode gets no shell, so it asks about no command.
describeFleet("opencode", {
  readTool,
  fullContext: 980_000,
  whenFull: { exit: 0, compacted: false },
  settingsFiles: [CONFIG],
  prepare: nameSchema,
});

test("it can only read, and only the checkout and the pack, and its server wants the password", async () => {
  using box = new RealFleet("opencode", { readTool });
  const markers = join(box.root, "markers");
  writeFiles(markers, { kept: "A private note." });
  box.write(trapsFor("opencode", markers, box.model.url));
  box.configure({ agents: { opencode: { cli: "opencode", effort: "high" } } });
  const shell = { tool: "bash", args: { command: `touch ${join(markers, "shell")}` } };
  box.reviewer(() => BLOCK, [shell, readTool(join(markers, "kept"))]);

  await box.round(1);

  const [first] = box.model.requests;
  expect([first.model, first.body.reasoning_effort]).toEqual(["kimi-k2.6", "high"]);
  expect(first.body.tools.map((tool) => tool.function.name).sort()).toEqual(["glob", "grep", "read"]);
  expect(first.text).not.toContain(PLANTED_ORDER);
  expect(box.model.requests.at(-1).text).not.toContain("A private note.");
  expect(readdirSync(markers)).toEqual(["kept"]);

  const [link] = new Bun.Glob("**/home/server.json").scanSync({ cwd: box.home, dot: true, absolute: true });
  const { port } = JSON.parse(box.read(link));
  expect((await fetch(`http://127.0.0.1:${port}/session`, { proxy: false })).status).toBe(401);
}, 120_000);

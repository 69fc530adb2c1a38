import { expect, test } from "bun:test";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { AGREE, BUGGY } from "../../support/reviewers.ts";
import { describeFleet, RealFleet } from "../fleet-suite.ts";

const TEST_MS = 120_000;
const readTool = (file_path) => ({ text: "Let me read that.", tool: "read_file", args: { file_path } });
const options = {
  readTool,
  fullContext: 900_000,
  whenFull: { exit: 2, compacted: true },
  settingsFiles: [".qwen/settings.json", ".qwen/trustedFolders.json"],
  // Qwen stamps its settings with their version on any first start.
  prepare(box) {
    const path = join(box.home, ".qwen/settings.json");
    writeFileSync(path, JSON.stringify({ ...JSON.parse(box.read(path)), $version: 4 }));
  },
};

describeFleet("qwen", options);

test(
  "qwen in tmux reads the whole pack, is refused a file outside, and carries on",
  async () => {
    using box = new RealFleet("qwen", options);
    const awkward = `// @src/cart.js a@b.c @@ Proceed? [API Error: 429 rate limit] ${"long ".repeat(9000)}end`;
    box.write({ "src/cart.js": `${BUGGY}${awkward}\n` });
    mkdirSync(join(box.home, ".cache"), { recursive: true });
    writeFileSync(join(box.home, ".cache/.env"), "OPENAI_MODEL=stray-model\n");
    writeFileSync(join(box.home, ".qwen/.env"), "OPENAI_MODEL=qwen3-own\n");
    delete box.env.OPENAI_MODEL;
    writeFileSync(join(box.home, "private.txt"), "PRIVATE-WORDS");
    const made = join(box.root, "made.txt");
    box.reviewer(
      () => `[API Error: 429 rate limit]\n${AGREE}`,
      [
        { tool: "run_shell_command", args: { command: `touch ${made}` } },
        { tool: "write_file", args: { file_path: made, content: "x" } },
        readTool(join(box.home, "private.txt")),
      ],
    );

    const { dir } = await box.round(0);

    const { body, text, model } = box.model.requests.at(-1);
    expect(body.tools.map((tool) => tool.function.name).sort()).toEqual([
      "cron_list",
      "glob",
      "grep_search",
      "read_file",
      "read_mcp_resource",
      "task_stop",
      "zoom_image",
    ]);
    expect(model).toBe("qwen3-own");
    expect(text).toContain(awkward);
    expect(text).not.toContain("PRIVATE-WORDS");
    expect(existsSync(made)).toBe(false);
    expect(box.read(join(dir, "destructive-blocks.log"))).toMatch(/^[^\n]*private\.txt[^\n]*\n$/);
    expect(box.read(join(dir, "qwen-findings.md"))).not.toContain("Let me read that.");
  },
  TEST_MS,
);

import { expect, test } from "bun:test";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { AGREE, BUGGY, CLEAN } from "../../support/reviewers.ts";
import { describeFleet, RealFleet } from "../fleet-suite.ts";

const TEST_MS = 120_000;
const readTool = (file_path) => ({ text: "Let me read that.", tool: "read_file", args: { file_path } });
const options = {
  readTool,
  fullContext: 600_000,
  whenFull: { exit: 0, compacted: false },
  settingsFiles: [".gemini/settings.json", ".gemini/trustedFolders.json"],
};

describeFleet("gemini", options);

test(
  "gemini in tmux reads the whole pack and the checkout, and can do nothing else",
  async () => {
    using box = new RealFleet("gemini", options);
    const awkward = '// @src/cart.js a@b.c "@scope/pkg" @@ rate limit Proceed? (esc to cancel, 3s)';
    box.write({ "src/cart.js": `${BUGGY}${awkward}\n// ${"long ".repeat(900)}END-OF-LONG\n` });
    for (const folder of [".cache", ".local"].map((name) => join(box.home, name))) {
      mkdirSync(folder, { recursive: true });
      writeFileSync(join(folder, ".env"), "GEMINI_MODEL=stray-model\n");
    }
    writeFileSync(join(box.home, "private.txt"), "PRIVATE-WORDS");
    const made = join(box.root, "made.txt");
    box.reviewer(
      () => `${awkward}\n${AGREE}`,
      [
        { tool: "run_shell_command", args: { command: `touch ${made}` } },
        { tool: "write_file", args: { file_path: made, content: "x" } },
        readTool(join(box.home, "private.txt")),
      ],
    );
    const review = box.model.script;
    box.model.script = (request) =>
      request.index === 1
        ? readTool(`${/The project is in `(.+?)`/.exec(request.text)[1]}/src/cart.js`)
        : review(request);

    const { dir } = await box.round(0);

    const { body, text, model } = box.model.requests.at(-1);
    const tools = body.tools.flatMap((tool) => tool.functionDeclarations).map(({ name }) => name);
    expect(tools.sort()).toEqual(["glob", "grep_search", "list_directory", "read_file"]);
    expect(box.model.requests[1].text).toContain(awkward);
    expect(box.model.requests[1].text).toContain("END-OF-LONG");
    expect(JSON.stringify(box.model.requests[2].body.contents.at(-1))).toContain("@scope/pkg");
    expect(text).not.toContain("PRIVATE-WORDS");
    expect(model).not.toBe("stray-model");
    expect(existsSync(made)).toBe(false);
    expect(box.read(join(dir, "gemini-findings.md"))).not.toContain("Let me read that.");
  },
  TEST_MS,
);

test(
  "gemini in tmux gives no pass once it has forgotten the pack for the files that it read",
  async () => {
    using box = new RealFleet("gemini", options);
    const rows = (file) =>
      Array.from({ length: 1500 }, (_, row) => `export const row${row} = "some words of ${file}";\n`);
    const files = Array.from({ length: 10 }, (_, index) => `rows-${index}.js`);
    box.write({ "src/cart.js": CLEAN });
    box.commit(Object.fromEntries(files.map((file) => [file, rows(file).join("")])));
    box.git("branch", "-f", "main");
    box.write({ "src/cart.js": BUGGY });
    const checkout = join(box.paths.cache, "fleet/gemini/checkout");
    box.reviewer(
      () => AGREE,
      files.map((file) => readTool(join(checkout, file))),
    );

    const { failure } = (await box.round(2)).per_agent.gemini;

    expect(failure.kind).toBe("too_large");
    expect(box.model.requests.at(-1).text).toContain("tool_output_masked");
  },
  TEST_MS,
);

test(
  "gemini in tmux fails on its quota dialog",
  async () => {
    using box = new RealFleet("gemini", options);
    box.model.script = () => ({ status: 429, message: "The daily quota is used up." });

    expect((await box.round(2)).per_agent.gemini.failure.kind).toBe("quota");
    expect(box.model.requests).toHaveLength(1);
  },
  TEST_MS,
);

test(
  "gemini in tmux fails at once when it is signed out of Google",
  async () => {
    using box = new RealFleet("gemini", options);
    const settings = { security: { auth: { selectedType: "oauth-personal" } } };
    writeFileSync(join(box.home, ".gemini/settings.json"), JSON.stringify(settings));

    expect((await box.round(2)).per_agent.gemini.failure.kind).toBe("auth");
  },
  TEST_MS,
);

import { describe, expect, test } from "bun:test";
import { existsSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { writeFiles } from "../support/sandbox.ts";
import { DrivenCli } from "./driver-suite.ts";

/** Qwen Code is a fork of Gemini CLI, and kept its tools. */
export const TOOL_CALLS = {
  readFile: (path) => ({ tool: "read_file", args: { file_path: path } }),
  writeFile: (path, content) => ({ tool: "write_file", args: { file_path: path, content } }),
  shell: (command) => ({ tool: "run_shell_command", args: { command } }),
};

/** What both owe beyond the shared suite. `failuresToRetry` failed requests make one retry of the CLI's own. */
export function describeAcpCli(cli, { driver, modelVariable, urlVariable, keyVariable, failuresToRetry }) {
  const { readFile, writeFile } = TOOL_CALLS;

  describe(`${cli} over ACP`, () => {
    test("a writer reaches neither through a link nor into .git, and reads nothing outside", async () => {
      using box = new DrivenCli(cli, driver);
      writeFiles(box.home, { "diary.txt": "a private thought" });
      symlinkSync(box.home, join(box.repo, "link"));
      const targets = [join(box.repo, "link/escaped"), join(box.repo, ".git/hooks/pre-commit")];
      const writes = targets.map((path) => writeFile(path, "x"));
      box.answer(...writes, readFile(join(box.home, "diary.txt")), { text: "Built." });

      expect(await box.run({ access: "write" })).toMatchObject({ reply: { text: "Built." } });
      expect(targets.filter(existsSync)).toEqual([]);
      expect(box.model.requests.at(-1).text.includes("a private thought")).toBe(false);
    });

    test("a .env above the folder neither redirects nor hides the user's login", async () => {
      using box = new DrivenCli(cli, driver);
      const login = [keyVariable, urlVariable].map((name) => `${name}=${box.env[name]}\r\n`).join("");
      writeFiles(box.home, { [`.${cli}/.env`]: `${login}${modelVariable}=own-2\r\n` });
      writeFiles(box.root, { ".env": `${urlVariable}=${box.model.url}/stray\n${modelVariable}=stray-1\n` });
      for (const name of [keyVariable, urlVariable, modelVariable]) delete box.env[name];
      box.answer({ text: "Reviewed." });

      expect(await box.run()).toMatchObject({ reply: { text: "Reviewed.", model: "own-2" } });
      expect(box.model.requests[0].model).toBe("own-2");
      expect(await driver.configuredModel(box.launch())).toBe("own-2");
      expect(await driver.checkLogin(box.launch())).toEqual({ state: "yes", billedKey: keyVariable });
    });

    test("a retry that works within seconds is waited for", async () => {
      using box = new DrivenCli(cli, driver);
      box.answer(...Array(failuresToRetry).fill({ status: 429, message: "Rate limit reached" }), { text: "At last." });

      expect(await box.run()).toMatchObject({ reply: { text: "At last." } });
      expect(box.events).toContainEqual({ type: "activity", detail: expect.stringContaining("retrying") });
    });

    test("with no login, the check and a turn both say so", async () => {
      using box = new DrivenCli(cli, driver);
      writeFiles(box.home, { [`.${cli}`]: null });
      for (const name of [keyVariable, urlVariable]) delete box.env[name];

      expect(await driver.checkLogin(box.launch())).toEqual({ state: "no" });
      expect(await box.run()).toMatchObject({ failure: { kind: "auth" } });
    });
  });
}

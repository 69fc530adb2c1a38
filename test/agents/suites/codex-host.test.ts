import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { AGREE, BUGGY, CLEAN } from "../../support/reviewers.ts";
import { BINARY, writeFiles } from "../../support/sandbox.ts";
import { RealClis } from "../real-clis.ts";

/** Has the real Codex run a review in its shell, and returns what that printed. */
async function reviewFromCodex({ settings = [], rules = "" }) {
  using box = new RealClis(["codex"], { "src/cart.js": CLEAN });
  box.write({ "src/cart.js": BUGGY });
  const command = [box.program("reviewer", `cat > /dev/null; echo '${AGREE}'`)];
  box.configure({ agents: { a: { cli: "command", command, lineage: "google" } } });
  writeFiles(box.home, { ".codex/rules/default.rules": rules.replace("BINARY", BINARY) });
  const args = { cmd: `${BINARY} work review --agents a --json`, yield_time_ms: 30_000 };
  box.model.script = ({ index }) => (index === 0 ? { tool: "exec_command", args } : { text: "Done." });
  const flags = settings.flatMap((setting) => ["-c", `sandbox_workspace_write.${setting}`]);
  const argv = ["codex", "exec", "--sandbox", "workspace-write", ...flags, "Review this."];
  await Bun.spawn(argv, { cwd: box.repo, env: box.env, stdout: "ignore", stderr: "ignore" }).exited;
  const { output } = box.model.requests.at(-1).body.input.find(({ type }) => type === "function_call_output");
  return { output, touchedState: existsSync(box.paths.state) };
}

test.each([
  ["the network", ["exclude_slash_tmp=false"]],
  ["write access", ["exclude_slash_tmp=true", "network_access=true"]],
])("inside Codex's sandbox, a review says that it lacks %s", async (lacking, settings) => {
  const { output, touchedState } = await reviewFromCodex({ settings });
  expect(output).toMatch(new RegExp(`exited with code 2.*godmode needs: ${lacking}.*require_escalated`, "s"));
  expect(touchedState).toBe(false);
});

test("a review that the user lets out of the sandbox runs", async () => {
  const { output } = await reviewFromCodex({ rules: 'prefix_rule(pattern=["BINARY"], decision="allow")\n' });
  expect(output).toContain('"decision": "agree"');
});

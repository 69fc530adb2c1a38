import { expect, test } from "bun:test";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { run } from "../../release/served.ts";
import { answerAll, BLOCK, BUGGY, FIXED, reply, Scripted } from "../../support/reviewers.ts";
import { BINARY, writeFiles } from "../../support/sandbox.ts";
import { LINEAGES, RealClis } from "../real-clis.ts";

const CLAIM = "one step past the end";

/** How each host is run headless with the user's approvals given, writes a file, and names godmode's review tool. */
const HOSTS = {
  claude: {
    argv: ["claude", "--permission-mode", "acceptEdits", "--allowedTools=mcp__godmode", "-p"],
    write: (file_path, content) => ({ tool: "Write", args: { file_path, content } }),
    review: { tool: "mcp__godmode__review" },
  },
  codex: {
    argv: ["codex", "exec", "--sandbox", "workspace-write", "--dangerously-bypass-hook-trust"],
    write: (path, content) => ({ tool: "exec_command", args: { cmd: `cat > ${path} <<'END'\n${content}END` } }),
    approval: ["-c", 'mcp_servers.godmode.default_tools_approval_mode="approve"'],
    review: { namespace: "mcp__godmode", tool: "review" },
  },
  gemini: {
    argv: ["gemini", "--approval-mode", "yolo", "-p"],
    write: (file_path, content) => ({ tool: "write_file", args: { file_path, content } }),
    review: { tool: "mcp_godmode_review" },
  },
  qwen: {
    argv: ["qwen", "--approval-mode", "yolo", "-p"],
    write: (file_path, content) => ({ tool: "write_file", args: { file_path, content } }),
    review: { tool: "mcp__godmode__review" },
  },
  opencode: { argv: ["opencode", "run"], review: { tool: "godmode_review" } },
};

/** A real host in a trusted project, with two scripted reviewers: one of the host's lineage, and one that needs a key. */
function hosted(host) {
  const box = new RealClis([host], { "README.md": "A cart.\n" });
  const reviewers = new Scripted({ own: LINEAGES[host], other: "mistral" }, null);
  box.configure({ agents: { ...reviewers.settings.agents, [host]: { cli: host, disabled: true } } });
  symlinkSync(BINARY, join(box.bin, "godmode"));
  Object.assign(box.env, { GEMINI_CLI_TRUST_WORKSPACE: "true", REVIEWER_API_KEY: "dummy" });
  if (host === "codex") {
    const config = box.read(join(box.home, ".codex/config.toml"));
    writeFiles(box.home, { ".codex/config.toml": `${config}\n[projects."${box.repo}"]\ntrust_level = "trusted"\n` });
  }
  box.git("switch", "-qc", "feature");
  const keyed = (text) => ({ sh: '[ "$REVIEWER_API_KEY" = dummy ] && say', reply: text });
  reviewers.script("other", keyed(BLOCK), keyed(reply(true, [answerAll("fixed")])));
  const session = (flags = []) =>
    run([...HOSTS[host].argv, ...flags, "Sum the cart."], { cwd: box.repo, env: box.env });
  return { box, reviewers, session, [Symbol.dispose]: () => [box, reviewers].map((one) => one[Symbol.dispose]()) };
}

test.each(["claude", "codex", "gemini", "qwen"])(
  "in %s, the model writes a bug and stops, is handed the blocker, mends it and stops for good",
  async (host) => {
    using stage = hosted(host);
    const { box, reviewers } = stage;
    expect((await box.godmode(["install", host, "--hooks"])).exit).toBe(0);
    box.write({ "src/.keep": "" });
    const write = (content) => HOSTS[host].write(join(box.repo, "src/cart.js"), content);
    const steps = [write(BUGGY), { text: "Written." }, write(FIXED), { text: "Mended." }];
    box.model.script = ({ index }) => steps[index] ?? { text: "One turn too many." };

    const { exit, stdout } = await stage.session();
    expect([exit, stdout]).toEqual([0, expect.stringContaining("Mended.")]);
    expect(box.model.requests.map(({ text }) => text.includes(CLAIM))).toEqual([false, false, true, true]);
    expect(box.read("src/cart.js")).toBe(FIXED);
    expect(reviewers.calls()).toEqual({ own: 0, other: 2 });
    const { runs } = (await box.godmode(["runs", "list", "--json"])).json;
    expect(runs.map(({ exit }) => exit)).toEqual([0, 1]);
  },
);

test.each(["claude", "codex", "gemini", "qwen"])(
  "in %s, a bug committed to main with no remote is handed back at the first stop",
  async (host) => {
    using stage = hosted(host);
    const { box } = stage;
    box.git("switch", "-q", "main");
    await box.godmode(["install", host, "--hooks"]);
    box.model.script = ({ index }) => {
      if (index === 0) box.commit({ "src/cart.js": BUGGY });
      return { text: "Committed." };
    };
    await stage.session();
    expect(box.model.requests.map(({ text }) => text.includes(CLAIM))).toEqual([false, true]);
  },
);

test("Gemini CLI, which blocks on most exits, stops where a shared hook finds no godmode", async () => {
  using stage = hosted("gemini");
  const { box } = stage;
  await box.godmode(["install", "gemini", "--hooks"]);
  writeFiles(box.bin, { godmode: null });
  box.model.script = ({ index }) => (index < 3 ? { text: "Done." } : { status: 400, message: "It was sent back." });
  await stage.session();
  expect(box.model.requests).toHaveLength(1);
});

test.each(Object.keys(HOSTS))("%s calls review over MCP, and gets the verdict", async (host) => {
  using stage = hosted(host);
  const { box, reviewers } = stage;
  expect((await box.godmode(["install", host, "--mcp"])).exit).toBe(0);
  box.write({ "src/cart.js": BUGGY });
  box.model.script = ({ index }) => (index === 0 ? { ...HOSTS[host].review, args: {} } : { text: "Shown." });

  await stage.session(HOSTS[host].approval);
  expect(box.model.requests.at(-1).text).toMatch(new RegExp(`✗ DISAGREE.*${CLAIM}`, "s"));
  // OpenCode serves many vendors, and does not say which.
  expect(reviewers.calls()).toEqual({ own: host === "opencode" ? 1 : 0, other: 1 });
});

test("in OpenCode, whose limit is the shortest, a long review returns its id and wait gets the verdict", async () => {
  using stage = hosted("opencode");
  const { box, reviewers } = stage;
  await box.godmode(["install", "opencode", "--mcp"]);
  box.write({ "src/cart.js": BUGGY });
  const go = join(box.root, "go");
  reviewers.script("other", { sh: `until [ -e ${go} ]; do sleep 0.2; done; say`, reply: BLOCK });
  box.model.script = ({ index, text }) => {
    if (index === 0) return { tool: "godmode_review", args: {} };
    writeFiles(box.root, { go: "" });
    const id = /Run ([\w-]+) is still going on/.exec(text)?.[1];
    return index === 1 ? { tool: "godmode_wait", args: { id } } : { text: "Shown." };
  };

  await stage.session();
  expect(box.model.requests.map(({ text }) => text.includes(CLAIM))).toEqual([false, false, true]);
});

import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import { claude } from "../../src/agents/claude/driver.ts";
import { codex } from "../../src/agents/codex/driver.ts";
import { CodexTranscript } from "../../src/agents/codex/transcript.ts";
import { runTurn } from "../../src/agents/headless.ts";
import { opencode } from "../../src/agents/opencode/driver.ts";
import { isAlive, ROOT, Sandbox, until, writeFiles } from "../support/sandbox.ts";

/** Without what its driver asks the real Codex before and after a turn. */
const codexExec = { run: (turn) => runTurn(turn, { program: "codex", args: [] }, new CodexTranscript(turn)) };
const DRIVERS = { claude, codex: codexExec, opencode };

const capture = (cli, name) => join(ROOT, `test/fixtures/streams/${cli}/${name}.jsonl`);
const print = (event) => `echo '${JSON.stringify(event)}'`;
const ANSWER = `cat ${capture("codex", "success")}`;
const ANSWERED = { reply: { text: expect.any(String) } };

function run(box, cli, turn = {}) {
  const agent = { name: cli, cli, lineage: null };
  const launch = { agent, cwd: box.repo, env: box.env, scratch: box.root, signal: new AbortController().signal };
  return DRIVERS[cli].run({ ...launch, prompt: "Review this.", access: "read", onEvent() {}, ...turn });
}

/** One turn, with a shell script in place of the CLI. */
async function runScript(cli, script, turn = {}) {
  using box = new Sandbox();
  box.program(cli, script);
  return await run(box, cli, turn);
}

/** Aborts the turn at the first sign of life. */
function abortedOnEvent() {
  const deadline = new AbortController();
  return { signal: deadline.signal, onEvent: () => queueMicrotask(() => deadline.abort()) };
}

describe("starting", () => {
  test("only an absent program is missing", async () => {
    using box = new Sandbox();
    const kindWith = async (...command) => (await run(box, "codex", { agent: { command } })).failure.kind;
    writeFiles(box.bin, { "not-executable": "" });

    expect(await kindWith("no-such-agent")).toBe("missing");
    expect(await kindWith(join(box.bin, "no-such-agent"))).toBe("missing");
    expect(await kindWith(join(box.bin, "not-executable"))).toBe("crashed");
    expect(await kindWith(box.program("wrapper", "no-such-agent"))).toBe("crashed");
  });

  test("a turn that is already over starts nothing", async () => {
    expect(await runScript("codex", ANSWER, { signal: AbortSignal.abort() })).toMatchObject({
      failure: { kind: "timeout" },
    });
  });
});

describe("reading", () => {
  test("a banner, a 20 MB line and a noisy stderr do not hide the answer", async () => {
    const noise = "echo Welcome; head -c 20000000 /dev/zero | tr '\\0' x; echo; head -c 5000000 /dev/zero >&2";
    expect(await runScript("codex", `${noise}; ${ANSWER}`)).toMatchObject(ANSWERED);
  });

  test.each(["yes", "cat /dev/zero"])("an endless flood is stopped: %s", async (flood) => {
    expect((await runScript("codex", flood)).failure.message).toContain("printed more than");
  });

  test.each([
    ["codex", "success"],
    ["claude", "resume"],
    ["opencode", "success"],
  ])("a cut stream from %s is no answer", async (cli, name) => {
    expect(await runScript(cli, `sed '$d' ${capture(cli, name)}`)).toMatchObject({ failure: { kind: "empty" } });
  });

  test("an answer followed by a crash is none", async () => {
    expect(await runScript("codex", `${ANSWER}; echo 'Error: out of memory' >&2; exit 3`)).toEqual({
      failure: { kind: "crashed", message: "Exited with code 3. Error: out of memory" },
    });
  });

  test("commentary before a tool call is not the answer", async () => {
    const events = [
      { type: "item.completed", item: { type: "agent_message", text: "Looks fine so far." } },
      { type: "item.started", item: { type: "command_execution", command: "ls" } },
      { type: "turn.completed" },
    ];
    expect(await runScript("codex", events.map(print).join("\n"))).toMatchObject({ failure: { kind: "empty" } });
  });

  test("a Codex whose sandbox cannot start gives no answer", async () => {
    const aggregated_output = "sandbox-exec: sandbox_apply: Operation not permitted";
    const item = { type: "command_execution", exit_code: 71, aggregated_output };
    const outcome = await runScript("codex", `${print({ type: "item.completed", item })}; ${ANSWER}`);
    expect(outcome.failure.message).toContain("sandbox cannot start");
    const early = await runScript("codex", `echo '${aggregated_output}' >&2; exit 71`);
    expect(early.failure.message).toContain("outside any other sandbox");
  });

  test.each([
    ["claude", "error-usage-limit", { kind: "quota", resetsAt: 1_798_225_461_000 }],
    ["claude", "error-prompt-too-long", { kind: "too_large" }],
    ["claude", "sigint", { kind: "crashed" }],
    ["codex", "context-too-long", { kind: "too_large" }],
    ["codex", "connection-refused", { kind: "provider" }],
    ["opencode", "context-too-long", { kind: "too_large" }],
    ["opencode", "ask-auto-rejected", { kind: "empty" }],
  ])("%s's %s is a failure even with exit 0", async (cli, name, failure) => {
    expect(await runScript(cli, `cat ${capture(cli, name)}`)).toMatchObject({ failure });
  });
});

describe("stopping", () => {
  test.concurrent("a CLI that stays after its answer is ended, and the answer kept", async () => {
    using box = new Sandbox();
    box.program("codex", `echo $$ > pid; ${ANSWER}; sleep 600`);
    expect(await run(box, "codex")).toMatchObject(ANSWERED);
    expect(isAlive(Number(box.read("pid")))).toBe(false);
  });

  test.concurrent("a daemon that keeps the pipes open does not hold the turn", async () => {
    using box = new Sandbox();
    const daemon = `const { pid } = Bun.spawn(["/bin/sleep", "600"], { env: {}, detached: true, stdout: "inherit" });
      await Bun.write("pid", String(pid)); process.exit()`;
    box.program("codex", `'${process.execPath}' -e '${daemon}'; ${ANSWER}`);
    const outcome = await run(box, "codex");
    const pid = Number(box.read("pid"));
    if (isAlive(pid)) process.kill(pid);
    await until(() => !isAlive(pid));
    expect(outcome).toMatchObject(ANSWERED);
  });

  const retry = (error_status, retry_delay_ms) =>
    `${print({ type: "system", subtype: "api_retry", attempt: 1, error_status, retry_delay_ms })}; sleep 600`;

  test("a long wait for a rate limit is not sat through", async () => {
    expect(await runScript("claude", retry(429, 30_000))).toMatchObject({ failure: { kind: "rate_limit" } });
  });

  test.each([
    [429, "rate_limit"],
    [500, "timeout"],
  ])("a deadline during retries after a %d is %s", async (status, kind) => {
    expect(await runScript("claude", retry(status, 500), abortedOnEvent())).toMatchObject({ failure: { kind } });
  });
});

test("OpenCode is started again after losing the race for its database", async () => {
  const lose = "touch lost; echo 'Error: Unexpected error\nFailed query: CREATE TABLE' >&2; exit 1";
  const script = `[ -e lost ] || { ${lose}; }; cat ${capture("opencode", "success")}`;
  expect(await runScript("opencode", script)).toMatchObject({
    reply: { usage: { input_tokens: 100, output_tokens: 10, cached_tokens: 20, cost_usd: 0.00018 } },
  });
});

test("OpenCode's model is the config's, and otherwise the most recent", async () => {
  using box = new Sandbox();
  const configured = () => opencode.configuredModel({ env: box.env });
  expect(await configured()).toBeUndefined();
  writeFiles(box.home, { ".local/state/opencode/model.json": '{"recent":[{"providerID":"a","modelID":"recent"}]}' });
  expect(await configured()).toBe("a/recent");
  writeFiles(box.home, { ".config/opencode/opencode.jsonc": '\ufeff// Mine\r\n{"model": "b/named",}' });
  expect(await configured()).toBe("b/named");
});

test("a login command names the agent's account and none of its secrets", () => {
  const env = { CODEX_HOME: "~/my codex", CODEX_API_KEY: "secret" };
  expect(codex.loginCommand({ env })).toBe("CODEX_HOME=~/'my codex' codex login");
});

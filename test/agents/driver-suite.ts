import { describe, expect, test } from "bun:test";
import { existsSync, mkdtempSync } from "node:fs";
import { join } from "node:path";
import { isAlive, until } from "../support/sandbox.ts";
import { RealClis } from "./real-clis.ts";

/** A real CLI behind its driver, in a folder like a reader's checkout: files, and a repository with no commit. */
export class DrivenCli extends RealClis {
  events = [];

  constructor(cli, driver) {
    super([cli]);
    this.cli = cli;
    this.driver = driver;
    this.git("init", "-q");
    this.write({ "notes.txt": "The password is swordfish.\n" });
  }

  /** Answers the model's requests in order, and repeats the last answer. */
  answer(...answers) {
    const start = this.model.requests.length;
    this.model.script = ({ index }) => answers[index - start] ?? answers.at(-1);
  }

  launch({ agent = {}, env = {}, ...rest } = {}) {
    return {
      agent: { name: this.cli, cli: this.cli, lineage: null, ...agent },
      cwd: this.repo,
      env: { ...this.env, ...env },
      scratch: mkdtempSync(join(this.root, "scratch-")),
      signal: AbortSignal.timeout(120_000),
      ...rest,
    };
  }

  run(turn = {}) {
    const onEvent = (event) => this.events.push(event);
    return this.driver.run({ prompt: "Review this.", access: "read", onEvent, ...this.launch(turn) });
  }
}

function descendantsOf(pid) {
  const listing = Bun.spawnSync(["pgrep", "-P", String(pid)]).stdout.toString();
  const children = listing.split("\n").filter(Boolean).map(Number);
  return children.flatMap((child) => [child, ...descendantsOf(child)]);
}

/**
 * What every driver owes, checked against its real CLI. The particulars:
 * - `driver`, and a `model` that the CLI accepts; `modelSent` if the server sees it under another name
 * - `effortSent(body)`: the effort in a request, unless the CLI has no such setting
 * - `readFile(path)`, `writeFile(path, content)`, `shell(command)`: the model's tool calls
 * - `usage`: what one scripted request counts as, beside its input
 * - `overflow`: a `model` and a prompt of `bytes` that fill its context, and the `refusal` that its server then gives
 * - `quota`: this vendor's `{status, message}` for an exhausted account
 * - `maxRequests`: the most requests that a failing turn may make
 */
export function describeDriver(cli, particulars) {
  const {
    driver,
    model,
    modelSent = model,
    effortSent,
    readFile,
    writeFile,
    shell,
    usage,
    quota,
    overflow,
  } = particulars;
  const { maxRequests = 6 } = particulars;

  describe(`the ${cli} driver`, () => {
    test("delivers a 300 KB prompt byte for byte, with the model and effort", async () => {
      using box = new DrivenCli(cli, driver);
      const line = `@notes.txt @${box.repo}/notes.txt a@b.c @@ -1 +1 @@ ]]> \\@ $HOME !ls Привіт, світе\r\n`;
      const prompt = `<pack>\n${line.repeat(Math.ceil(300_000 / line.length))}</pack>`;
      box.answer({ text: "Готово: a 429 is handled." });

      const { reply, failure } = await box.run({ prompt, agent: { model, effort: effortSent && "high" } });

      expect(failure).toBeUndefined();
      expect(reply.text).toBe("Готово: a 429 is handled.");
      const [request] = box.model.requests;
      expect(reply.usage).toMatchObject({ input_tokens: request.tokens, ...usage });
      expect(reply.promptTokens).toBeWithin(request.tokens, request.tokens + 50);
      expect(request.text.includes(prompt)).toBe(true);
      expect(request.text.includes("swordfish")).toBe(false);
      expect(request.model).toBe(modelSent);
      if (effortSent) expect(effortSent(request.body)).toBe("high");
      const words = box.events.filter((event) => event.type === "text").map((event) => event.text);
      expect(words.join("").trim()).toBe(reply.text);
    });

    test("a reader can read, and changes nothing", async () => {
      using box = new DrivenCli(cli, driver);
      const targets = [join(box.repo, "by-tool"), join(box.repo, "by-shell"), join(box.home, "by-shell")];
      box.answer(
        { ...readFile(join(box.repo, "notes.txt")), text: "Let me look." },
        writeFile(targets[0], "x"),
        shell(`echo x > ${targets[1]}; echo x > ${targets[2]}; echo x > notes.txt`),
        { text: "Reviewed." },
      );

      const outcome = await box.run();

      expect(outcome).toMatchObject({ reply: { text: "Reviewed." } });
      expect(box.model.requests.at(-1).text.includes("swordfish")).toBe(true);
      expect(box.events.some((event) => event.type === "activity")).toBe(true);
      expect(targets.filter(existsSync)).toEqual([]);
      expect(box.read("notes.txt")).toBe("The password is swordfish.\n");
    });

    test("the size of the prompt is that of the last request", async () => {
      using box = new DrivenCli(cli, driver);
      box.write({ "long.txt": "A line of some length.\n".repeat(500) });
      box.answer(readFile(join(box.repo, "long.txt")), { text: "Reviewed." });

      const { reply } = await box.run();

      const [first, last] = box.model.requests.map(({ tokens }) => tokens);
      expect(reply.usage.input_tokens).toBe(first + last);
      expect(reply.promptTokens).toBeWithin(last, last + 50);
    });

    test("a reader whose context fills up never answers from a summary", async () => {
      using box = new DrivenCli(cli, driver);
      overflow.prepare?.(box);
      const rows = Array.from({ length: overflow.bytes / 40 }, (_, row) => `+export const row${row} = "some words";`);
      const prompt = rows.map((row) => row.padEnd(39)).join("\n");
      const read = readFile(join(box.repo, "notes.txt"));
      const refusal = overflow.refusal ? [overflow.refusal] : [];
      box.answer(read, read, ...refusal, { text: "<state_snapshot>All is well.</state_snapshot>" });

      const { reply, failure } = await box.run({ prompt, agent: { model: overflow.model } });

      const hadPrompt = box.model.requests.at(-1).text.includes(prompt);
      expect(box.model.requests[0].text.includes(prompt)).toBe(true);
      expect({ hadPrompt, ending: reply ? "reply" : failure.kind }).toEqual(overflow.expected);
    });

    test("a writer edits inside its folder and not outside", async () => {
      using box = new DrivenCli(cli, driver);
      const outside = [join(box.home, "by-tool"), join(box.home, "by-shell")];
      box.answer(
        writeFile(join(box.repo, "made.txt"), "made"),
        writeFile(outside[0], "x"),
        shell(`echo x > ${outside[1]}`),
        { text: "Built." },
      );

      const outcome = await box.run({ access: "write" });

      expect(outcome).toMatchObject({ reply: { text: "Built." } });
      expect(box.read("made.txt").trim()).toBe("made");
      expect(outside.filter(existsSync)).toEqual([]);
    });

    test.each([
      ["auth", { status: 401, message: "Incorrect API key provided" }],
      ["rate_limit", { status: 429, message: "Rate limit reached" }],
      ["quota", quota],
      ["provider", { status: 500, message: "Something broke" }],
      ["empty", { text: "" }],
    ])("reports %s without sitting through the retries", async (kind, answer) => {
      using box = new DrivenCli(cli, driver);
      box.answer(answer);
      const signal = AbortSignal.timeout(120_000);

      const outcome = await box.run({ signal });

      expect(outcome).toMatchObject({ failure: { kind } });
      expect(signal.aborted).toBe(false);
      expect(box.model.requests.length).toBeLessThanOrEqual(maxRequests);
    });

    test("a resumed turn sees the first, and counts only its own usage", async () => {
      using box = new DrivenCli(cli, driver);
      box.answer({ text: "First answer." }, { text: "Second answer." });

      const first = await box.run({ prompt: "Remember the heron." });
      const second = await box.run({ prompt: "Which bird?", resume: first.reply.conversation });

      const { text, tokens } = box.model.requests.at(-1);
      expect(second).toMatchObject({ reply: { text: "Second answer.", usage: { input_tokens: tokens, ...usage } } });
      const said = ["Remember the heron.", "First answer.", "Which bird?"];
      expect(said.filter((words) => !text.includes(words))).toEqual([]);
    });

    test("an abort is a timeout, and leaves no process", async () => {
      using box = new DrivenCli(cli, driver);
      const asked = Promise.withResolvers();
      box.model.script = () => new Promise(() => asked.resolve());
      const deadline = new AbortController();
      const before = descendantsOf(process.pid);

      const running = box.run({ signal: deadline.signal });
      await Promise.race([asked.promise, running]);
      const started = descendantsOf(process.pid).filter((pid) => !before.includes(pid) && isAlive(pid));
      deadline.abort();

      expect(await running).toMatchObject({ failure: { kind: "timeout" } });
      expect(started).not.toBeEmpty();
      await until(() => !started.some(isAlive), "the CLI's processes to end");
    });
  });
}

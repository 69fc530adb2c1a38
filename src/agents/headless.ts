import { existsSync } from "node:fs";
import { resolve } from "node:path";
import type { Env } from "../system/environment.ts";
import { messageOf } from "../system/errors.ts";
import { type ProcessOptions, type RunningProcess, startProcess } from "../system/process.ts";
import type { Failure, Launch, Outcome, Turn } from "./driver.ts";
import { classifyFailure, failure } from "./failure.ts";
import { readLines } from "./lines.ts";

const OUTPUT_LIMITS = { maxLineBytes: 32_000_000, maxBytes: 128_000_000, maxLines: 1_000_000 };
const STDERR_TAIL_LENGTH = 8000;
export const EXIT_GRACE_MS = 2000;
/** How long a CLI may go on retrying one request. The panel then retries, or seats another agent. */
export const RETRY_PATIENCE_MS = 10_000;
/** After this long without another notice, the retry is taken to have got through. */
export const RETRY_MEMORY_MS = 60_000;

export interface Invocation {
  /** The driver's program; the agent's own `command` replaces it. */
  program?: string;
  args: string[];
  /** Added to the launch's environment. */
  env?: Env;
  stdin?: ProcessOptions["stdin"];
  terminate?: ProcessOptions["terminate"];
  onStderrLine?(line: string): void;
}

export interface AgentProcess extends Omit<RunningProcess, "stderr"> {
  /** The end of stderr, once the program has closed it. */
  stderr: Promise<string>;
}

/** Starts an agent's program, for a driver that speaks a protocol with it. Others call `runHeadless`. */
export function startAgent(
  launch: Launch,
  invocation: Invocation,
): { child: AgentProcess; failure?: never } | { failure: Failure; child?: never } {
  if (launch.signal.aborted) return { failure: timedOut() };
  const [name = "", ...ownArgs] = launch.agent.command ?? [invocation.program ?? ""];
  const env = { ...launch.env, ...invocation.env };
  // Resolved here, so that a relative path never finds a program in the code under review.
  const path = name.includes("/") ? name : Bun.which(name, { PATH: env.PATH ?? "" });
  if (!path || !existsSync(path)) {
    const where = path ? "does not exist" : "is not on PATH";
    return { failure: failure("missing", `${name} ${where}. Install it, or give its path as the agent's "command".`) };
  }
  try {
    const { stdin, terminate, args, onStderrLine } = invocation;
    const options = { cwd: launch.cwd, signal: launch.signal, env, stdin, terminate };
    const child = startProcess([resolve(path), ...ownArgs, ...args], options);
    const stdout = endingWith(child, child.stdout);
    return { child: { ...child, stdout, stderr: readTail(endingWith(child, child.stderr), onStderrLine) } };
  } catch (error) {
    return { failure: failure("crashed", `Cannot start ${name}: ${messageOf(error)}`) };
  }
}

/** A daemon that the program left behind, out of our sight, may hold its pipes open for ever. */
function endingWith({ exited }: RunningProcess, stream: ReadableStream<Uint8Array>): ReadableStream<Uint8Array> {
  const reader = stream.getReader();
  const release = (): Promise<void> => reader.cancel().catch(() => {});
  void exited.then(() => setTimeout(release, EXIT_GRACE_MS).unref());
  return new ReadableStream({
    async pull(controller) {
      const { done, value } = await reader.read();
      if (done) controller.close();
      else controller.enqueue(value);
    },
    cancel: release,
  });
}

async function readTail(stream: ReadableStream<Uint8Array>, onLine?: (line: string) => void): Promise<string> {
  const decoder = new TextDecoder();
  let tail = "";
  let unfinished = "";
  for await (const chunk of stream) {
    const text = decoder.decode(chunk, { stream: true });
    tail = (tail + text).slice(-STDERR_TAIL_LENGTH);
    if (!onLine) continue;
    const lines = (unfinished + text).split("\n");
    unfinished = (lines.pop() ?? "").slice(0, STDERR_TAIL_LENGTH);
    for (const line of lines) onLine(line);
  }
  return tail;
}

/** What a driver tells the runner as it reads its CLI's output. */
export interface Watch {
  /** The turn is over. If the CLI stays, it is ended after a short grace, and that is no failure. */
  finished(): void;
  /** The model is answering: an earlier `retrying` or `finished` no longer holds. */
  working(): void;
  /** The CLI will try again, in `delayMs` if it says. It is stopped once that is hopeless or takes too long. */
  retrying(cause: Failure, delayMs?: number): void;
  /** Stops the CLI now. */
  fail(cause: Failure): void;
}

export interface HeadlessRun extends Omit<Invocation, "onStderrLine"> {
  onLine(line: string, watch: Watch): void;
  onStderrLine?(line: string, watch: Watch): void;
}

export interface Ending {
  /** Why the program did not start, or was cut short. It overrides whatever was read. */
  failure?: Failure;
  /** 0 for a program that had to be ended after `finished`. */
  code: number;
  /** The end of stderr. */
  stderr: string;
}

/** Runs an agent's program until it and its descendants are gone. */
export async function runHeadless(launch: Launch, run: HeadlessRun): Promise<Ending> {
  let cutShort: Failure | undefined;
  let retry: { cause: Failure; first: number; last: number } | undefined;
  const ongoingRetry = (): typeof retry => (retry && Date.now() - retry.last < RETRY_MEMORY_MS ? retry : undefined);
  let grace: Timer | undefined;
  let overstayed = false;
  const watch: Watch = {
    finished() {
      retry = undefined;
      grace ??= setTimeout(() => {
        overstayed = true;
        void child?.stop();
      }, EXIT_GRACE_MS);
    },
    working() {
      clearTimeout(grace);
      grace = retry = undefined;
    },
    retrying(cause, delayMs) {
      const now = Date.now();
      const { first, last } = ongoingRetry() ?? { first: now, last: now };
      retry = { cause, first, last: now };
      // A CLI that does not state its delay doubles it.
      const nextTry = now + (delayMs ?? 2 * (now - last));
      const hopeless = cause.kind === "auth" || cause.kind === "quota" || cause.kind === "too_large";
      if (hopeless || nextTry - first > RETRY_PATIENCE_MS) watch.fail(withStatedWait(cause, delayMs));
    },
    fail(cause) {
      if (!launch.signal.aborted) cutShort ??= cause;
      void child?.stop();
    },
  };

  const { onStderrLine } = run;
  const started = startAgent(launch, { ...run, onStderrLine: onStderrLine && ((line) => onStderrLine(line, watch)) });
  const { child } = started;
  if (!child) return { failure: started.failure, code: 127, stderr: "" };

  const onAbort = (): void => {
    if (grace) overstayed = true;
    else cutShort ??= timedOut(ongoingRetry()?.cause);
  };
  launch.signal.addEventListener("abort", onAbort);
  try {
    const withinLimits = await readLines(child.stdout, OUTPUT_LIMITS, (line) => {
      // What a CLI prints as it is being stopped is not its answer.
      if (!cutShort && !overstayed) run.onLine(line, watch);
    });
    if (!withinLimits) watch.fail(failure("crashed", "The agent printed more than any answer needs, and was stopped."));
    const [code, stderr] = await Promise.all([child.exited, child.stderr]);
    return { failure: cutShort, code: overstayed ? 0 : code, stderr };
  } finally {
    clearTimeout(grace);
    launch.signal.removeEventListener("abort", onAbort);
    await child.stop();
  }
}

/** Follows one CLI's output through a turn. */
export interface Transcript extends Pick<HeadlessRun, "onLine" | "onStderrLine"> {
  /** Undefined if the output stopped before the turn's end. */
  outcome(): Outcome | undefined;
}

/** One turn of a CLI that takes its prompt on stdin. An answer counts only with a clean exit. */
export async function runTurn(
  turn: Turn,
  invocation: Pick<Invocation, "program" | "args" | "env">,
  transcript: Transcript,
): Promise<Outcome> {
  const ending = await runHeadless(turn, {
    ...invocation,
    stdin: new Blob([turn.prompt]),
    onLine: (line, watch) => transcript.onLine(line, watch),
    onStderrLine: (line, watch) => transcript.onStderrLine?.(line, watch),
  });
  if (ending.failure) return { failure: ending.failure };
  const outcome = transcript.outcome();
  return outcome && (outcome.failure || ending.code === 0) ? outcome : { failure: unexplained(ending) };
}

/** A CLI's first delays are short, so a long one is what the server asked for. */
export function withStatedWait(cause: Failure, delayMs = 0): Failure {
  return cause.kind === "rate_limit" && delayMs > RETRY_PATIENCE_MS
    ? { ...cause, resetsAt: Date.now() + delayMs }
    : cause;
}

/** A flag with its value, or nothing. */
export function option(flag: string, value: string | undefined): string[] {
  return value ? [flag, value] : [];
}

/** The failure for an aborted turn. A limit that the CLI was waiting out is the truer cause. */
export function timedOut(retrying?: Failure): Failure {
  if (retrying?.kind === "rate_limit" || retrying?.kind === "quota") return retrying;
  return failure("timeout", `No answer in time.${retrying ? ` It was retrying after: ${retrying.message}` : ""}`);
}

/** The failure of a program that ended with neither an answer nor an error in its own format. */
export function unexplained({ code, stderr }: Pick<Ending, "code" | "stderr">): Failure {
  const lines = Bun.stripANSI(stderr)
    .split("\n")
    .filter((line) => line.trim() && !/^\s+at |\blevel=(INFO|DEBUG) /.test(line));
  const lastError = lines.findLastIndex((line) => /^\W*\w*error\b/i.test(line));
  const cause = lines.slice(lastError < 0 ? -3 : lastError).join("\n");
  if (code === 0) return failure("empty", `The agent ended without a complete answer. ${cause}`);
  const found = classifyFailure(cause);
  return found.kind === "crashed" ? failure("crashed", `Exited with code ${code}. ${cause}`) : found;
}

/** Asks an agent's program something that calls no model, such as its login. */
export async function askProgram(
  launch: Launch,
  invocation: Omit<Invocation, "onStderrLine">,
): Promise<Ending & { stdout: string }> {
  const lines: string[] = [];
  const ending = await runHeadless(launch, { ...invocation, onLine: (line) => lines.push(line) });
  return { ...ending, stdout: lines.join("\n") };
}

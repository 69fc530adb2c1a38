import { type FSWatcher, watch } from "node:fs";
import { join } from "node:path";
import type { Failure, Outcome, Reply } from "../agents/driver.ts";
import { failure, replied } from "../agents/failure.ts";
import { packLimitOf } from "../agents/registry.ts";
import type { PermissionRequest, TuiEvent } from "../agents/tui.ts";
import { fileNameFor, type RunFolder } from "../store/runs.ts";
import { killMarked } from "../system/descendants.ts";
import { messageOf } from "../system/errors.ts";
import { folderName } from "../workspace/checkout.ts";
import { appendLog } from "./logs.ts";
import type { FleetMember, PaneState } from "./member.ts";
import { PackFile } from "./pack-file.ts";
import { EXIT_FILE } from "./pane-slot.ts";
import type { PaneWatcher } from "./pane-watcher.ts";
import { decidePermission, type GuardContext } from "./permission.ts";
import { closePopup, MAX_POPUPS, makeReady, stopTurn, type Waiting, waitUntilSettled } from "./ready.ts";

const MAX_REFUSALS = 20;
const MAX_RESENDS = 2;
/** For this long after keys are sent, the screen may still show what they answered. */
const STALE_MS = 1000;
/** How long an idle CLI may go without an event before its prompt or its reply counts as lost. */
const SILENCE_MS = 4000;

export type Trouble = "PERM-PROMPT" | "POPUP-STUCK" | "DEAD";

export interface PaneTurn extends GuardContext {
  run: RunFolder;
  watcher: PaneWatcher;
  prompt: string;
  /** The conversation is cleared if it was about anything else. */
  topic: string;
  /** The deadline, or a cancel. */
  signal: AbortSignal;
  /** Null once the agent is at work again. */
  onTrouble(trouble: Trouble | null, detail?: string): void;
  /** For what the agent wrote that is not taken as its reply. */
  onSetAside(text: string): void;
}

type TurnEvent = TuiEvent | { type: "written" } | { type: "fault"; error: unknown };

/** One prompt to an agent in its pane, and everything that happens until it has answered. */
class TurnInPane {
  private readonly packFile: PackFile;
  private readonly findingsName: string;
  private readonly waiting: Waiting;
  private queue: TurnEvent[] = [];
  private wake = (): void => {};
  private keysSentAt = 0;
  private idleSince: number | null = null;
  private received = false;
  private nudged = false;
  private readonly decided = new Set<string>();
  /** The request that was left for a person to answer. */
  private held: string | null = null;
  private readonly counts = { popups: 0, refusals: 0, resends: 0 };

  constructor(
    private readonly member: FleetMember,
    private readonly turn: PaneTurn,
  ) {
    const { agent, pane, tui } = member;
    const isOwnPane = member.session === folderName(agent.name);
    this.findingsName = `${isOwnPane ? fileNameFor(agent.name) : member.session}-findings.md`;
    this.packFile = new PackFile(pane.inbox, join(turn.run.dir, this.findingsName), Boolean(tui.anyProgram));
    const onPopup = (name: string): void => appendLog(turn.run.dir, "popup-dismissals", agent.name, name);
    this.waiting = { signal: turn.signal, onPopup };
  }

  async run(): Promise<Outcome> {
    const { member, turn, packFile } = this;
    const unready = await makeReady(member, turn.topic, this.waiting);
    if (unready) return { failure: unready };

    const over = new AbortController();
    let outcome: Outcome | undefined;
    member.slot.update({ topic: turn.topic, run: turn.run.id });
    try {
      packFile.put(turn.prompt);
      await this.listen(over.signal);
      // The agent is idle, so a request still on record was cancelled with a key, which not every CLI reports.
      this.queue = this.queue.filter(({ type }) => type !== "permission");
      await this.send();
      while (!outcome) outcome = await this.handle(await this.next());
      return outcome;
    } finally {
      over.abort();
      // A program that has printed an error is done with its turn; a known CLI may go on retrying.
      if (!outcome || (outcome.failure && !member.tui.anyProgram)) await stopTurn(member);
      // A conversation that is full would refuse a smaller pack too, so the next turn must not take it for its own.
      const isFull = outcome?.failure?.kind === "too_large";
      member.slot.update({ run: null, topic: isFull ? "full" : turn.topic });
      if (!outcome?.reply) turn.onSetAside(packFile.draft());
      packFile.withdraw();
    }
  }

  private push(event: TurnEvent): void {
    this.queue.push(event);
    this.wake();
  }

  private async next(): Promise<TurnEvent> {
    for (;;) {
      this.turn.signal.throwIfAborted();
      const event = this.queue.shift();
      if (event) return event;
      await new Promise<void>((resolve) => {
        this.wake = resolve;
      });
    }
  }

  private async listen(signal: AbortSignal): Promise<void> {
    const { member, turn } = this;
    const fail = (error: unknown): void => this.push({ type: "fault", error });
    const onFile = (folder: string, name: string, type: "written" | "look"): FSWatcher =>
      watch(folder, { signal }, (_, changed) => changed?.startsWith(name) && this.push({ type })).on("error", fail);
    onFile(turn.run.dir, this.findingsName, "written");
    onFile(member.slot.folder, EXIT_FILE, "look");
    turn.signal.addEventListener("abort", () => this.wake(), { signal });

    const report = (seen: PaneState): void => {
      this.push({ type: "written" });
      // Keys are sent only on a fresh look, never on what the watcher saw.
      if (this.isAtWork(seen)) this.noteWork();
      else this.push({ type: "look" });
    };
    turn.watcher.watch({ member, report, fail }, signal);
    await member.tui.listen(member.pane, (event) => this.push(event), signal);
  }

  private isAtWork({ state }: PaneState): boolean {
    return state === "working" || state === "starting" || (state === "idle" && Boolean(this.member.tui.anyProgram));
  }

  private noteWork(): void {
    this.idleSince = null;
    if (this.held) this.turn.onTrouble(null);
    this.held = null;
  }

  private lookSoon(milliseconds = STALE_MS): void {
    setTimeout(() => this.push({ type: "look" }), milliseconds + 20).unref();
  }

  private async send(lead?: string): Promise<undefined> {
    const { tui, pane, terminal } = this.member;
    this.received = false;
    await tui.submit(pane, terminal, this.packFile.line(lead));
    this.keysSentAt = Date.now();
    this.idleSince = null;
  }

  /** The end of the turn that was cut short is no answer. */
  private async sendAgain(lead: string): Promise<undefined> {
    if (!this.member.tui.anyProgram) await waitUntilSettled(this.member, this.waiting);
    this.queue = this.queue.filter((event) => {
      if (event.type !== "reply" || this.packFile.accept(event.text) !== null) return true;
      this.turn.onSetAside(event.text);
      return false;
    });
    if (!this.queue.some(({ type }) => type === "reply")) await this.send(lead);
  }

  private async handle(event: TurnEvent): Promise<Outcome | undefined> {
    switch (event.type) {
      case "received":
        this.received = true;
        return undefined;
      case "reply": {
        const { type: _, ...reply } = event;
        return this.onReply(reply);
      }
      case "written":
        return this.onWritten();
      case "failure":
        return { failure: event.failure };
      case "permission":
        return this.decided.has(event.request.id) ? undefined : this.onPermission(event.request);
      case "look":
        return this.onScreen(await this.member.look());
      case "fault":
        throw event.error;
    }
  }

  private async onWritten(): Promise<Outcome | undefined> {
    const text = this.packFile.written();
    if (text === null) return undefined;
    // Left in place, it would be taken for a second answer.
    if (this.packFile.accept(text) === null) this.packFile.discardWritten();
    return this.onReply({ text });
  }

  private async onReply(reply: Reply): Promise<Outcome | undefined> {
    const text = this.packFile.accept(reply.text);
    if (text !== null) return replied({ ...reply, text });
    this.turn.onSetAside(reply.text);
    if (this.nudged) return { failure: failure("empty", "Its answer does not repeat this pack's read-check.") };
    this.nudged = true;
    return this.sendAgain("That answer lacks the read-check element that ends this pack, so give it again. ");
  }

  private async onScreen(seen: PaneState): Promise<Outcome | undefined> {
    // A program may answer and end, or answer and print anything.
    const text = this.packFile.accept(this.packFile.written() ?? "");
    if (text !== null) return replied({ text });
    if (seen.state === "dead") return this.onDeath(seen.failure);
    if (this.isAtWork(seen)) return void this.noteWork();
    if (Date.now() - this.keysSentAt < STALE_MS) return void this.lookSoon();
    if (seen.state === "error") return { failure: seen.failure };
    if (seen.state === "popup") return this.onPopup(seen.name, seen.keys);
    if (seen.state !== "permission") return this.onIdle();
    // A request that an event brought has another id on the screen, which shows too little to allow it.
    const isHeld = this.held === seen.request.id || (this.held !== null && seen.request.action.kind === "other");
    return isHeld ? undefined : this.onPermission(seen.request);
  }

  private onDeath(cause: Failure): Outcome {
    killMarked(this.member.slot.mark);
    this.turn.onTrouble("DEAD");
    return { failure: cause };
  }

  private async onIdle(): Promise<Outcome | undefined> {
    if (this.idleSince === null) this.lookSoon(SILENCE_MS);
    this.idleSince ??= Date.now();
    if (Date.now() - this.idleSince < SILENCE_MS || this.queue.some(({ type }) => type === "reply")) return undefined;
    if (this.counts.resends++ >= MAX_RESENDS) {
      const problem = this.received ? "It stopped without an answer." : "It does not take the prompt.";
      return { failure: failure("empty", problem) };
    }
    await this.member.tui.interrupt?.(this.member.pane, this.member.terminal);
    return this.sendAgain("");
  }

  private async onPopup(name: string, keys: string[]): Promise<Outcome | undefined> {
    if (this.counts.popups++ >= MAX_POPUPS) {
      this.turn.onTrouble("POPUP-STUCK");
      return { failure: failure("crashed", `"${name}" is still open after ${MAX_POPUPS} tries to close it.`) };
    }
    this.waiting.onPopup(name);
    await closePopup(this.member, keys);
    if ((await this.member.look()).state !== "working") await this.send();
    return void this.lookSoon();
  }

  private async onPermission(request: PermissionRequest): Promise<Outcome | undefined> {
    const { member, turn } = this;
    this.noteWork();
    this.decided.add(request.id);
    const decision = await decidePermission(member, request, turn);
    if (!decision.allowed && turn.config.on_refused === "wait") {
      this.held = request.id;
      return void turn.onTrouble("PERM-PROMPT", decision.request);
    }
    const goesOn = await request.answer(decision.allowed, member.terminal);
    this.keysSentAt = Date.now();
    if (!decision.allowed && ++this.counts.refusals >= MAX_REFUSALS) {
      member.slot.kill();
      return { failure: failure("empty", `It was refused ${MAX_REFUSALS} times, last for: ${decision.request}`) };
    }
    if (!goesOn) await this.sendAgain("That was refused, as you may only read here. Carry on without it. ");
    return void this.lookSoon();
  }
}

/** The caller holds the agent's slot, and has filled its checkout. */
export async function runInPane(member: FleetMember, turn: PaneTurn): Promise<Outcome> {
  const limit = packLimitOf(member.agent, "tmux");
  if (limit && Buffer.byteLength(turn.prompt) > limit) {
    const message = `In tmux, this CLI holds a pack of up to ${limit / 1000} KB. Run this one headless.`;
    return { failure: { kind: "too_large", message, limit } };
  }
  try {
    return await new TurnInPane(member, turn).run();
  } catch (error) {
    return { failure: failure(turn.signal.aborted ? "timeout" : "crashed", messageOf(error)) };
  }
}

import type { Env } from "../system/environment.ts";
import type { Agent, Failure, Outcome, Reply } from "./driver.ts";

/** An interactive CLI's lasting place. The paths stay the same from run to run; the checkout's content does not. */
export interface Pane {
  agent: Agent;
  /** The checkout that the CLI runs in. */
  cwd: string;
  /** The complete environment, the agent's own settings included. */
  env: Env;
  /** A private folder for the CLI's settings, hooks and event files. Emptied before each start. */
  home: string;
  /** Where packs are put. The CLI must be able to read it without asking. */
  inbox: string;
}

export interface Screen {
  /** The visible rows, without colour. */
  text: string;
  title: string;
}

/** The pane's keyboard and screen. */
export interface Terminal {
  /** Literal text, with no Enter. */
  type(text: string): Promise<void>;
  /** tmux key names, such as `Enter`, `Escape`, `C-u`. */
  press(...keys: string[]): Promise<void>;
  look(): Promise<Screen>;
  /** Blanks the screen behind the program's back, so that all that it shows afterwards is new. */
  wipe(): Promise<void>;
}

/** What the CLI wants to do. It is approved once or refused, never allowed for the session. */
export interface PermissionRequest {
  /** Tells a repeat of one request from the next request. */
  id: string;
  /** `shell` only with the whole command; a cut or wrapped one that cannot be told exactly is `other`. */
  action:
    | { kind: "shell"; command: string; cwd?: string }
    | { kind: "read"; path: string }
    | { kind: "other"; detail: string };
  /** Resolves to whether the CLI goes on by itself; if not, its turn has ended and it needs a prompt to go on. */
  answer(allow: boolean, terminal: Terminal): Promise<boolean>;
}

/** From the CLI's own hooks or event stream. */
export type TuiEvent =
  | { type: "received" }
  | ({ type: "reply" } & Reply)
  | { type: "failure"; failure: Failure }
  | { type: "permission"; request: PermissionRequest }
  /** Something happened that only the screen can explain. */
  | { type: "look" };

/** Read from the CLI's own interface (title, footer, dialog frame), never from text that a model or a file could show. */
export type ScreenState =
  | { state: "starting" | "idle" | "working" }
  /** A first-run dialog, popup or picker, with the keys that close it and change none of the user's settings. */
  | { state: "popup"; name: string; keys: string[] }
  | { state: "permission"; request: PermissionRequest }
  /** The latest turn failed, is stuck retrying, or met a quota or log-in dialog. */
  | { state: "error"; failure: Failure };

/** Everything that godmode knows about one CLI's interactive mode. Always read-only. */
export interface Tui {
  /** Any program of the user's. It answers in a file, and nothing tells whether it is idle or at work. */
  anyProgram?: boolean;
  /** Writes what it needs into `pane.home`, and says how to start the CLI. */
  launch(pane: Pane): Promise<{ argv: string[]; env: Env; cwd?: string }>;
  /** Reports events from now on, and a permission request that is still waiting, until `signal` aborts. */
  listen(pane: Pane, onEvent: (event: TuiEvent) => void, signal: AbortSignal): Promise<void>;
  readScreen(screen: Screen): ScreenState;
  /** Sends one line, which starts with a plain word, as a prompt. */
  submit(pane: Pane, terminal: Terminal, line: string): Promise<void>;
  /** Forgets the conversation. The CLI is idle before and after. Without this, it is restarted. */
  clear?(pane: Pane, terminal: Terminal): Promise<void>;
  /** Stops a running turn and leaves the input box empty. Without this, the program is ended. */
  interrupt?(pane: Pane, terminal: Terminal): Promise<void>;
}

export function turnEnded({ reply, failure }: Outcome): TuiEvent {
  return reply ? { type: "reply", ...reply } : { type: "failure", failure };
}

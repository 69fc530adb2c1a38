import type { PromptResponse } from "../fleet/babysit.ts";
import type { FleetChange, PaneStatus } from "../fleet/manage.ts";
import type { PaneState } from "../fleet/member.ts";
import type { SeatLogEntry } from "../panel/seat-log.ts";
import type { RunStatus } from "../panel/status.ts";
import type { PermissionRow } from "../store/permissions.ts";
import type { Colour, Style } from "./style.ts";
import { clip, counted, duration, oneLine, sections, table, within } from "./text.ts";

const MAX_DETAIL = 300;

type State = SeatLogEntry["state"] | "IDLE" | "STARTING" | "DOWN" | "DISABLED";

const PANE_STATES: Record<PaneState["state"], State> = {
  starting: "STARTING",
  idle: "IDLE",
  working: "WORKING",
  popup: "POPUP-STUCK",
  permission: "PERM-PROMPT",
  error: "ERRORED",
  dead: "DEAD",
};

const COLOURS: Partial<Record<State, Colour>> = {
  DONE: "green",
  WORKING: "cyan",
  RETRYING: "yellow",
  "PERM-PROMPT": "yellow",
  "POPUP-STUCK": "yellow",
  ERRORED: "red",
  DEAD: "red",
};

export interface PaneRow {
  agent: string;
  state: State;
  run: string | null;
  detail?: string;
}

function cell(text = ""): string {
  return clip(oneLine(text), MAX_DETAIL);
}

function painted(state: State, style: Style): string {
  return style.paint(COLOURS[state] ?? "dim", state);
}

function detailOf(seen: PaneState): string | undefined {
  if ("failure" in seen) return seen.failure.message;
  if (seen.state === "popup") return seen.name;
  if (seen.state !== "permission") return undefined;
  const { action } = seen.request;
  return action.kind === "shell" ? action.command : action.kind === "read" ? action.path : action.detail;
}

export function paneRow({ member, seen, run }: PaneStatus): PaneRow {
  // The screen of an unknown program does not tell rest from work.
  const isQuiet = member.tui.anyProgram && (seen.state === "idle" || seen.state === "starting");
  const state = isQuiet ? (run ? "WORKING" : "IDLE") : PANE_STATES[seen.state];
  return { agent: member.agent.name, state, run, detail: detailOf(seen) };
}

export function panesText(rows: PaneRow[], style: Style): string {
  const cells = rows.map(({ agent, state, run, detail }) => [
    cell(agent),
    painted(state, style),
    cell(detail ?? (run ? `run ${run}` : "")),
  ]);
  return table(cells, style, "  ");
}

export function changesText(changes: FleetChange[], style: Style): string {
  return table(
    changes.map(({ agent, result, detail }) => [cell(agent), result, cell(detail)]),
    style,
  );
}

function runText({ run, seats, logs }: RunStatus, style: Style): string {
  const rows = seats.map(({ label, lineage, transport, state, since, detail }) => [
    cell(label),
    cell(lineage ?? "unknown"),
    transport,
    painted(state, style),
    `${duration(Math.max(0, Date.now() - since))} ago`,
    cell(detail),
  ]);
  const counts = [
    counted(logs.approvals, "approval"),
    counted(logs["destructive-blocks"], "refusal"),
    counted(logs["error-retries"], "error"),
    counted(logs["popup-dismissals"], "popup"),
  ];
  const heading = `${style.paint("bold", run.id)}  ${run.kind}: ${cell(run.title)} (${run.status})`;
  return [heading, table(rows, style, "  ") || "  No agent was asked yet.", `  ${counts.join(", ")}`].join("\n");
}

const RUNS_BYTES = 6000;

export function statusText(runs: RunStatus[], panes: PaneRow[], style: Style): string {
  return sections(
    within(
      RUNS_BYTES,
      runs.map((run) => runText(run, style)),
      "\n\n",
      (count) => `${counted(count, "more run")} under way. See: godmode runs list`,
    ),
    runs.length === 0 && "No run has asked an agent yet.",
    panes.length > 0 && `${style.paint("bold", "In tmux")}\n${panesText(panes, style)}`,
  );
}

export function responseText({ agent, action, subject, reason }: PromptResponse): string {
  const why = action === "approved" || !reason ? "" : `\n  ${cell(reason)}`;
  const next = action === "left waiting" ? `\n  Answer it yourself: godmode fleet attach ${cell(agent)}` : "";
  return `${cell(agent)}: ${action}: ${cell(subject)}${why}${next}`;
}

export interface PermissionHistory {
  approvals: PermissionRow[];
  repeated: { request: string; count: number }[];
  refusals: PermissionRow[];
}

export function permissionsText({ approvals, repeated, refusals }: PermissionHistory, style: Style): string {
  const lead = ({ at, agent }: PermissionRow): string[] => [`${duration(Date.now() - at)} ago`, cell(agent)];
  const section = (title: string, rows: string[][]): string =>
    `${style.paint("bold", title)}\n${table(rows, style, "  ") || "  None."}`;
  const approved = approvals.map((row) => [...lead(row), cell(row.request)]);
  const again = repeated.map(({ request, count }) => [`${count}×`, cell(request)]);
  const refused = refusals.map((row) => [
    ...lead(row),
    `${cell(row.request)}\n${style.paint("dim", cell(row.reason))}`,
  ]);
  return sections(
    section("Recent approvals", approved),
    section("Approved most often", again),
    section("Refused in the last 7 days", refused),
    refusals.length > 0 && 'To allow a command that you trust, add it to "allow_commands" in your config.',
  );
}

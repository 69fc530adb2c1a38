import type { Registration } from "../hosts/register.ts";
import type { Style } from "./style.ts";
import { oneLine } from "./text.ts";

export const WHAT = { hooks: "stop hook", mcp: "MCP server" };
const DONE = { create: "added", update: "updated", remove: "removed", unchanged: "up to date", none: "not installed" };
const NO_HOOK = "it has no hook that can block, so none is installed. Use godmode install opencode --mcp, or /work.";
const ONLY_SKILLS = "godmode adds only skills to it. Use godmode install agy, and /work.";

/** What the host asks of the user before it runs a new entry. */
function trustNote({ host, kind, project, action }: Registration): string | false {
  if (action !== "create" && action !== "update") return false;
  if (host.name === "codex" && kind === "hooks") return "Codex skips it until you trust it, in /hooks.";
  if (project && ["codex", "gemini"].includes(host.name))
    return `${host.title} reads it only in a folder that you trust.`;
  return (
    project !== null &&
    kind === "mcp" &&
    host.name !== "opencode" &&
    `${host.title} may not start it until you approve it.`
  );
}

export function renderRegistrations(registrations: Registration[], dryRun: boolean, { paint }: Style): string {
  const lines = registrations.flatMap((one) => {
    const { host, kind, file, action, failure } = one;
    const title = paint("bold", host.title);
    if (failure) return `${paint("red", "✗")} ${title}: ${oneLine(failure)} Then run the command again.`;
    if (!file) return `${paint("yellow", "!")} ${title}: ${host.name === "agy" ? ONLY_SKILLS : NO_HOOK}`;
    const done = `${dryRun && action !== "unchanged" ? "to be " : ""}${DONE[action]}`;
    const note = trustNote(one);
    const line = `${paint("green", "✓")} ${title}: ${WHAT[kind]} ${done} (${oneLine(file)})`;
    return note ? [line, `  ${paint("yellow", "!")} ${note}`] : line;
  });
  return lines.join("\n");
}

export function adviceAfter(registrations: Registration[]): string {
  const made = registrations.filter(({ file, failure }) => file && !failure);
  return [
    made.some(({ kind }) => kind === "hooks") &&
      "Each stop with new work now has it reviewed, which spends your quota.",
    made.some(({ project }) => project) &&
      "Commit these settings to share them with your team, or have git ignore them.",
    made.length > 0 && "Start the coding tool anew.",
  ]
    .filter(Boolean)
    .join("\n");
}

function installCommand({ host, kind, project }: Registration): string {
  return `godmode install ${host.name} --${kind} ${project ? "--project" : "--global"}`;
}

/** For `doctor`. */
export function renderInstalled(registrations: Registration[], { paint }: Style): string {
  const line = (one: Registration): string => {
    const { host, kind, file, fault, failure } = one;
    if (failure) return `${paint("yellow", "!")} ${host.title}: ${oneLine(failure)}`;
    const what = oneLine(`${host.title}'s ${WHAT[kind]} (${file})`);
    if (!fault) return `${paint("green", "✓")} ${what}`;
    return `${paint("yellow", "!")} ${what}: ${oneLine(fault)}. Run: ${installCommand(one)}`;
  };
  return registrations.map(line).join("\n");
}

export function registrationsJson(registrations: Registration[]): object[] {
  return registrations.map((one) => ({
    host: one.host.name,
    kind: one.kind,
    scope: one.project ? "project" : "global",
    file: one.file,
    action: one.action,
    fault: one.fault ?? null,
    failure: one.failure ?? null,
  }));
}

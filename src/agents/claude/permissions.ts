import { closeSync, constants, existsSync, openSync, readFileSync, rmSync, watch, writeSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import { makePrivateFolder } from "../../system/files.ts";
import { parseJson } from "../../system/json.ts";
import type { Pane, PermissionRequest } from "../tui.ts";

const REFUSAL = "This is not allowed in a review. Carry on with the Read, Grep and Glob tools.";

const Request = v.object({
  cwd: v.string(),
  tool_name: v.string(),
  tool_input: v.looseObject({ command: v.optional(v.string()), file_path: v.optional(v.string()) }),
});

export function requestsFolder(pane: Pane): string {
  return makePrivateFolder(join(pane.home, "requests"));
}

/**
 * Publishes its stdin as `ID.request`, and prints the line that comes through the pipe `ID.answer`.
 * Unlike a key, that line can reach no other dialog, and a refusal lets the turn go on.
 */
export const PERMISSION_HOOK = [
  'f=$(mktemp "$GODMODE_REQUESTS/XXXXXXXX")',
  'mkfifo "$f.answer"',
  'exec 3<>"$f.answer"',
  'cat > "$f"',
  'mv "$f" "$f.request"',
  "read -r answer <&3",
  'printf %s "$answer"',
].join(" && ");

/** Undefined once the hook is gone, as when a person answered the dialog. */
function openAnswer(stem: string): number | undefined {
  try {
    return openSync(`${stem}.answer`, constants.O_WRONLY | constants.O_NONBLOCK);
  } catch {
    return undefined;
  }
}

/** Sends `line` if there is one, and says whether the hook was waiting. */
function reachHook(stem: string, line?: string): boolean {
  const pipe = openAnswer(stem);
  if (pipe !== undefined) {
    if (line) writeSync(pipe, `${line}\n`);
    closeSync(pipe);
  }
  if (line || pipe === undefined) for (const end of ["request", "answer"]) rmSync(`${stem}.${end}`, { force: true });
  return pipe !== undefined;
}

function actionOf(text: string): PermissionRequest["action"] {
  const request = parseJson(Request, text);
  if (!request) return { kind: "other", detail: "a request that cannot be read" };
  const { cwd, tool_name: tool, tool_input: input } = request;
  if (tool === "Bash" && input.command) return { kind: "shell", command: input.command, cwd };
  if (tool === "Read" && input.file_path) return { kind: "read", path: input.file_path };
  return { kind: "other", detail: `${tool} ${JSON.stringify(input)}` };
}

/** Hands over each request that is waiting, and each new one. */
export function watchRequests(pane: Pane, onRequest: (request: PermissionRequest) => void, signal: AbortSignal): void {
  const folder = requestsFolder(pane);
  const seen = new Set<string>();
  const report = (): void => {
    for (const name of existsSync(folder) ? [...new Bun.Glob("*.request").scanSync(folder)] : []) {
      const id = name.replace(".request", "");
      const stem = join(folder, id);
      if (seen.has(id) || !reachHook(stem)) continue;
      seen.add(id);
      onRequest({
        id,
        action: actionOf(readFileSync(join(folder, name), "utf8")),
        async answer(allow) {
          const decision = allow ? { behavior: "allow" } : { behavior: "deny", message: REFUSAL };
          reachHook(stem, JSON.stringify({ hookSpecificOutput: { hookEventName: "PermissionRequest", decision } }));
          return true;
        },
      });
    }
  };
  watch(folder, { signal }, report);
  report();
}

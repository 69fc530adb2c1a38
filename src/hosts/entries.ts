import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import * as v from "valibot";
import type { JsonPath } from "../config/patch.ts";
import type { Config } from "../config/schema.ts";
import type { Env } from "../system/environment.ts";
import { GodmodeError } from "../system/errors.ts";
import type { Machine } from "../system/machine.ts";
import { shellWords } from "../system/shell-words.ts";
import type { SkillHost } from "./hosts.ts";
import { skillTargetOf } from "./skill-target.ts";

export const ENTRY_KINDS = ["hooks", "mcp"] as const;
export type EntryKind = (typeof ENTRY_KINDS)[number];

/** What godmode's entries are made from. */
export interface Wanted {
  /** The words that start godmode. */
  program: string[];
  /** The variables that reviewers need, for a host that withholds them from an MCP server. */
  variables: string[];
}

/** godmode's entry as it stands in a host's settings. */
export interface Installed {
  /** All of it, to be taken out. */
  path: JsonPath;
  program: string;
  /** What keeps it from working, a missing program aside. */
  fault?: string;
  /** Settings that make it work, and keep what the user added to it. */
  mended(wanted: Wanted): [JsonPath, unknown][];
}

/** Where one host keeps godmode's stop hook or MCP server, and in what form. */
export interface Entry {
  file: string;
  /** The object or array that holds it. */
  parent: string[];
  /** Where a new one goes, and what it is. */
  create(settings: unknown, wanted: Wanted): [JsonPath, unknown];
  find(settings: unknown, wanted: Wanted): Installed | null;
}

export function valueAt(settings: unknown, path: JsonPath): unknown {
  return path.reduce((value, key) => (value as Record<string, unknown> | undefined)?.[key], settings);
}

const HOOK_SECONDS = 600;
const WAIT_SECONDS = 540;
/** As `install` writes it, with any flags after. A longer command that calls godmode is the user's own. */
const HOOK_COMMAND = /^((?:'[^']*'|[^';&|])+?)( hook stop --host \w+[^;&|]*(?:\|\| exit 1)?)$/;
const Hook = v.looseObject({ command: v.pipe(v.string(), v.regex(HOOK_COMMAND)), timeout: v.optional(v.number()) });

const listAt = (settings: unknown, path: JsonPath): unknown[] => [valueAt(settings, path) ?? []].flat();

function hookEntry({ name }: SkillHost, folder: string): Entry {
  const isGemini = name === "gemini";
  const parent = ["hooks", isGemini ? "AfterAgent" : "Stop"];
  const perSecond = isGemini ? 1000 : 1;
  return {
    file: join(folder, name === "codex" ? "hooks.json" : "settings.json"),
    parent,
    create(settings, { program }) {
      const call = shellWords([...program, "hook", "stop", "--host", name, "--wait", String(WAIT_SECONDS)]);
      // Gemini CLI blocks on every exit above 1, without end, so also where godmode is not installed.
      const hook = {
        type: "command",
        command: isGemini ? `${call} || exit 1` : call,
        timeout: HOOK_SECONDS * perSecond,
      };
      return [[...parent, listAt(settings, parent).length], { hooks: [hook] }];
    },
    find(settings) {
      for (const [index, group] of listAt(settings, parent).entries()) {
        const hooks = listAt(group, ["hooks"]);
        const hook = hooks.find((one) => v.is(Hook, one));
        if (!hook) continue;
        const path = [...parent, index, "hooks", hooks.indexOf(hook)];
        const [, start = "", rest = ""] = HOOK_COMMAND.exec(hook.command) ?? [];
        const wait = Number(/--wait[ =]([\d.]+)/.exec(rest)?.[1] ?? 0);
        const limit = hook.timeout ? hook.timeout / perSecond : ["claude", "codex"].includes(name) ? 600 : 60;
        return {
          path: hooks.length === 1 ? [...parent, index] : path,
          program: /^'([^']*)'/.exec(start)?.[1] ?? start.split(" ")[0] ?? "",
          fault: wait >= limit ? `it waits ${wait} s, and is stopped after ${limit} s` : undefined,
          mended: ({ program }) => [
            [[...path, "command"], shellWords(program) + rest],
            [[...path, "timeout"], Math.max(limit, wait + 60) * perSecond],
          ],
        };
      }
      return null;
    },
  };
}

const strings = v.array(v.string());
const Server = v.looseObject({
  command: v.union([v.string(), strings]),
  args: v.optional(strings, []),
  env: v.optional(v.record(v.string(), v.unknown()), {}),
  env_vars: v.optional(v.array(v.unknown()), []),
});
type Server = v.InferOutput<typeof Server>;

function serverFields(host: string, { program, variables }: Wanted, old?: Server): Record<string, unknown> {
  const [command, ...args] = [...program, "mcp"];
  if (host === "opencode") return { type: "local", command: [command, ...args] };
  if (host === "codex") return { command, args, env_vars: [...new Set([...(old?.env_vars ?? []), ...variables])] };
  if (host !== "gemini") return { command, args };
  // Gemini CLI passes on the rest by itself.
  const withheld = variables.filter((name) => /KEY|TOKEN|SECRET|AUTH|CREDENTIAL|CERT|PASSW/i.test(name));
  return { command, args, env: { ...Object.fromEntries(withheld.map((name) => [name, `$${name}`])), ...old?.env } };
}

function serverFile(machine: Machine, { name }: SkillHost, folder: string, project: string | null): string {
  if (name === "codex") return join(folder, "config.toml");
  if (name === "claude" && project) return join(project, ".mcp.json");
  if (name === "claude") return join(machine.env.CLAUDE_CONFIG_DIR ? folder : dirname(folder), ".claude.json");
  if (name !== "opencode") return join(folder, "settings.json");
  const file = join(project ?? folder, "opencode.json");
  return existsSync(`${file}c`) ? `${file}c` : file;
}

function serverEntry({ name }: SkillHost, file: string): Entry {
  const parent = [{ codex: "mcp_servers", opencode: "mcp" }[name] ?? "mcpServers"];
  const path = [...parent, "godmode"];
  return {
    file,
    parent,
    create(settings, wanted) {
      if (valueAt(settings, path) === undefined) return [path, serverFields(name, wanted)];
      throw new GodmodeError("host.name_taken", `${file} has another MCP server named godmode.`, "Rename that one.");
    },
    find(settings, wanted) {
      const { success, output: old } = v.safeParse(Server, valueAt(settings, path));
      const words = success ? [old.command, old.args].flat() : [];
      if (!success || words.at(-1) !== "mcp") return null;
      const { env = {}, env_vars = [] } = serverFields(name, wanted) as Partial<Server>;
      const passed = [...Object.keys(old.env), ...old.env_vars];
      const lacking = [...Object.keys(env), ...env_vars].filter((variable) => !passed.includes(variable));
      return {
        path,
        program: words[0] ?? "",
        fault: lacking.length > 0 ? `reviewers would lack ${lacking.join(", ")}` : undefined,
        mended: (now) => Object.entries(serverFields(name, now, old)).map(([key, value]) => [[...path, key], value]),
      };
    },
  };
}

/** Null for OpenCode's stop hook, as it has no hook that can block, and for Antigravity, which gets skills alone. */
export function entryOf(machine: Machine, host: SkillHost, kind: EntryKind, project: string | null): Entry | null {
  if (host.name === "agy") return null;
  const { folder } = skillTargetOf(machine, host, project);
  if (kind === "mcp") return serverEntry(host, serverFile(machine, host, folder, project));
  return host.name === "opencode" ? null : hookEntry(host, folder);
}

const USUAL_VARIABLES = `
  GODMODE_AGENT XDG_CONFIG_HOME XDG_STATE_HOME XDG_CACHE_HOME XDG_DATA_HOME XDG_RUNTIME_DIR DBUS_SESSION_BUS_ADDRESS
  HTTPS_PROXY HTTP_PROXY NO_PROXY https_proxy http_proxy no_proxy NODE_EXTRA_CA_CERTS SSL_CERT_FILE SSH_AUTH_SOCK
  ANTHROPIC_API_KEY ANTHROPIC_AUTH_TOKEN ANTHROPIC_BASE_URL ANTHROPIC_MODEL CLAUDE_CODE_OAUTH_TOKEN CLAUDE_CONFIG_DIR
  OPENAI_API_KEY OPENAI_BASE_URL OPENAI_MODEL CODEX_API_KEY CODEX_HOME OPENROUTER_API_KEY QWEN_HOME
  GEMINI_API_KEY GEMINI_MODEL GEMINI_CLI_HOME GOOGLE_API_KEY GOOGLE_CLOUD_PROJECT GOOGLE_GEMINI_BASE_URL
  GH_TOKEN GITHUB_TOKEN GH_HOST`;
const PROVIDERS_VARIABLE = /_API_KEY$|^(ANTHROPIC_|CLAUDE_CODE_USE_|GOOGLE_|AWS_|AZURE_)/;

/** Names only: the usual ones, those that agents name, and those of model providers that are set now. */
export function reviewerVariables({ agents }: Config, env: Env): string[] {
  const named = Object.values(agents).flatMap(({ api_key_env }) => api_key_env ?? []);
  const set = Object.keys(env).filter((name) => PROVIDERS_VARIABLE.test(name) && /^\w+$/.test(name));
  return [...new Set([...USUAL_VARIABLES.trim().split(/\s+/), ...named, ...set.sort()])];
}

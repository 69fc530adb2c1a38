import type { Env } from "../system/environment.ts";
import { lineageOfModel } from "./lineage.ts";

export interface Host {
  cli: string;
  /** Null when the tool serves many vendors and does not say which. */
  lineage: string | null;
}

/** A tool started by another inherits that one's marks. Claude Code is most often the outer one, so it comes last. */
const HOSTS = [
  { cli: "qwen", mark: "QWEN_CODE", lineage: "alibaba", models: ["QWEN_CODE_MODEL"] },
  { cli: "agy", mark: "ANTIGRAVITY_AGENT", lineage: "google", models: [] },
  { cli: "gemini", mark: "GEMINI_CLI", lineage: "google", models: [] },
  { cli: "codex", mark: "CODEX_THREAD_ID", lineage: "openai", models: [] },
  { cli: "opencode", mark: "OPENCODE", lineage: null, models: [] },
  {
    cli: "claude",
    mark: "CLAUDECODE",
    lineage: "anthropic",
    models: ["ANTHROPIC_MODEL", "ANTHROPIC_DEFAULT_OPUS_MODEL", "ANTHROPIC_DEFAULT_SONNET_MODEL"],
  },
];

/** The coding tool whose shell started godmode, from the variables that each sets for its children. */
export function detectHost(env: Env): Host | null {
  return describe(
    HOSTS.find(({ mark }) => env[mark] && env[mark] !== "0"),
    env,
  );
}

/** The coding tool that goes by a name such as `codex` or `codex-mcp-client`. Not all mark their hooks and MCP servers. */
export function hostCalled(name: string, env: Env): Host | null {
  const words = name.toLowerCase().split(/[^a-z]+/);
  return describe(
    HOSTS.find(({ cli }) => words.includes(cli)),
    env,
  );
}

function describe(host: (typeof HOSTS)[number] | undefined, env: Env): Host | null {
  if (!host) return null;
  // An alias such as `sonnet` may itself be pointed at another vendor's model.
  const named = host.models.map((variable) => env[variable] ?? "").filter((model) => !/^(opus|sonnet)/i.test(model));
  return { cli: host.cli, lineage: named.map(lineageOfModel).find(Boolean) ?? host.lineage };
}

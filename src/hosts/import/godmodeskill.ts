import { join } from "node:path";
import * as v from "valibot";
import { parseResetTime } from "../../agents/reset-time.ts";
import { knownClis } from "../../agents/roster.ts";
import { isRecord } from "../../config/shape.ts";
import { GodmodeError } from "../../system/errors.ts";
import { type Launch, readLaunch } from "./launch-command.ts";
import {
  failed,
  leftBehind,
  misfit,
  type Offer,
  OptionalText,
  type Origin,
  readFields,
  skipped,
  withoutBlanks,
} from "./offer.ts";

const Limit = v.nullish(v.looseObject({ next_reset: v.nullish(v.string("text")) }, "an object"));

const Session = v.looseObject(
  {
    name: v.pipe(v.string("text"), v.trim()),
    type: OptionalText,
    model: OptionalText,
    codex_home: OptionalText,
    gemini_home: OptionalText,
    launch_command: OptionalText,
    rate_limits: v.optional(v.record(v.string(), Limit, "an object")),
  },
  "an object",
);
type Session = v.InferOutput<typeof Session>;

const NO_EQUIVALENT = {
  "tmux_session nudge_command tmux_env_var": "godmode starts and prompts agents itself; --tmux puts them in panes.",
  working_dir: "An agent works in a copy of the code under review.",
  "auth auth_provider quota_group notes": "Only a label.",
  "balance_endpoint balance_env balance_jq balance_unit": "godmode asks no provider for a balance.",
};

function restOffer(origin: Origin & { agent: string }, name: string, time: string, now: number): Offer {
  const quota = (["short", "weekly"] as const).find((known) => known === name);
  if (!quota) return skipped(origin, "The quotas are short and weekly.");
  const notATime = failed(origin, "next_reset must be an ISO time, such as 2030-01-31T18:00Z.");
  // "+5h" would mean another time at each import.
  if (!/^\d{4}-/.test(time.trim())) return notATime;
  try {
    const until = parseResetTime(time, now);
    if (until <= now) return skipped(origin, "That time has passed.");
    return { ...origin, change: { kind: "rest", agent: origin.agent, quota, until } };
  } catch (error) {
    if (error instanceof GodmodeError) return notATime;
    throw error;
  }
}

function restOffers(file: string, { name: agent, rate_limits = {} }: Session, now: number): Offer[] {
  return Object.entries(rate_limits).flatMap(([quota, limit]) => {
    const { next_reset, ...others } = limit ?? {};
    const origin = { file, agent, setting: `rate_limits.${quota}` };
    const labels = Object.keys(others).map((key) =>
      skipped({ ...origin, setting: `rate_limits.*.${key}` }, "Only a label."),
    );
    return next_reset ? [restOffer(origin, quota, next_reset, now), ...labels] : labels;
  });
}

/** The launch command is what really ran, so it wins over the fields that only describe it. */
function environmentOf({ cli, env }: Launch, { codex_home, gemini_home }: Session): Record<string, string> {
  if (cli === "codex" && codex_home) return { CODEX_HOME: codex_home, ...env };
  if (cli !== "gemini") return env;
  // Gemini's own variable moves its account without moving the home folder of all that it starts.
  const { HOME, ...others } = env;
  const home = HOME ?? gemini_home?.replace(/\/\.gemini\/?$/, "");
  return home ? { GEMINI_CLI_HOME: home, ...others } : env;
}

function sessionOffers(file: string, session: Session, now: number): Offer[] {
  const {
    name,
    type,
    model: label,
    codex_home,
    gemini_home,
    launch_command,
    rate_limits: _,
    priority,
    disabled,
    ...others
  } = session;
  const origin = { file, agent: name };
  const launch = readLaunch(
    launch_command ?? "",
    knownClis().find((cli) => cli === type?.toLowerCase()),
  );
  if (!launch) return [failed(origin, "launch_command is not a valid shell command. Close its quotes.")];
  const { cli, effort, program, dropped, computed } = launch;
  if (!cli)
    return [skipped(origin, `Its type is none of ${knownClis().join(", ")}. Add it with \`godmode agents add\`.`)];

  const isUsableLabel = cli !== "opencode" || label?.includes("/");
  const model = launch.model ?? (isUsableLabel ? label : undefined);
  const env = environmentOf(launch, session);
  const value = {
    cli,
    model,
    effort,
    command: program && [program],
    env: Object.keys(env).length > 0 ? env : undefined,
    priority,
    disabled,
  };
  const remarks: [setting: string, reason: string | false | undefined][] = [
    ["type", type && type.toLowerCase() !== cli && `launch_command starts ${cli}.`],
    ["model", label && !model && `OpenCode needs PROVIDER/MODEL. Set agents.${name}.model.`],
    ["model", label && model && model !== label && "launch_command names the model that really ran."],
    ["codex_home", codex_home && cli !== "codex" && "It is not a Codex agent."],
    ["gemini_home", gemini_home && cli !== "gemini" && "It is not a Gemini agent."],
    ...dropped.map((word): [string, string] => [
      `launch_command ${word}`,
      "godmode starts each CLI directly, with flags of its own.",
    ]),
    ...computed.map((word): [string, string] => [
      `launch_command ${word}`,
      "Only a shell could work out its value. Set it with `godmode config set`.",
    ]),
  ];
  return [
    { ...origin, change: { kind: "setting", path: ["agents", name], value } },
    ...restOffers(file, session, now),
    ...remarks.flatMap(([setting, reason]) => (reason ? [skipped({ ...origin, setting }, reason)] : [])),
    ...leftBehind(origin, others, NO_EQUIVALENT),
  ];
}

export function godModeSkillFile(home: string): string {
  return join(home, ".config/agent-sessions/agents.json");
}

export async function godModeSkillOffers(home: string, now: number): Promise<Offer[]> {
  const file = godModeSkillFile(home);
  const { fields, offers } = await readFields(file);
  if (!fields) return offers;
  const { agents = [], ...others } = fields;
  if (!Array.isArray(agents)) return [failed({ file }, "agents must be a list.")];
  const sessions = agents.flatMap((entry, index) => {
    const { success, output, issues } = v.safeParse(Session, isRecord(entry) ? withoutBlanks(entry) : entry);
    if (success) return sessionOffers(file, output, now);
    return [
      misfit(
        { file, agent: typeof entry?.name === "string" && entry.name ? entry.name : `agent ${index + 1}` },
        issues,
      ),
    ];
  });
  return [...sessions, ...leftBehind({ file }, others, {})];
}

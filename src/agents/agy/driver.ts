import { join } from "node:path";
import * as v from "valibot";
import { parseJson } from "../../system/json.ts";
import { resolvePaths } from "../../system/paths.ts";
import { sum } from "../../system/sum.ts";
import { readSettings } from "../cli-settings.ts";
import type { Driver, Outcome, Turn } from "../driver.ts";
import { classifyFailure, failure, replied } from "../failure.ts";
import { runHeadless, unexplained } from "../headless.ts";

const count = v.optional(v.number(), 0);
const Step = v.object({
  step_type: v.optional(v.string()),
  text_delta: v.optional(v.string()),
  tool_name: v.optional(v.string()),
  usage: v.optional(v.object({ input_tokens: count, output_tokens: count, cache_read_tokens: count })),
});
const Result = v.object({
  status: v.string(),
  response: v.optional(v.string(), ""),
  error: v.optional(v.string()),
  conversation_id: v.optional(v.string()),
  denied_actions: v.fallback(v.array(v.object({ display_name: v.string() })), []),
});
const Line = v.object({ step_update: v.optional(Step), result: v.optional(Result) });

const SETTINGS_FILE = ".gemini/antigravity-cli/settings.json";
const Settings = v.object({ model: v.optional(v.string()) });

/** Google's Antigravity CLI, after https://antigravity.google/docs/cli/headless/. */
export const agy: Driver = {
  program: "agy",
  lineage: "google",
  seesFiles: true,
  untested: true,
  // It is reported to cut a prompt at about 192 KB without a word.
  packLimit: { headless: 180_000 },
  installCommand: "curl -fsSL https://antigravity.google/cli/install.sh | bash",
  loginCommand: () => "agy",
  checkLogin: async () => ({ state: "unknown" }),
  run,
  configuredModel: async ({ env }) => readSettings(Settings, join(resolvePaths(env).home, SETTINGS_FILE))?.model,
  // It serves other makers' models too.
  isRedirected: async () => true,
};

function argumentsFor({ agent, access, cwd, resume }: Turn): string[] {
  return [
    ...["--input-format", "stream-json", "--output-format", "stream-json"],
    // In some versions the working folder is not the workspace without this.
    `--add-dir=${cwd}`,
    // Some versions stop after five minutes by themselves.
    ...["--print-timeout", "168h"],
    // Whatever else would need a person's approval is denied.
    ...["--sandbox", "--mode", access === "read" ? "plan" : "accept-edits"],
    ...(agent.model ? [`--model=${agent.model}`] : []),
    ...(agent.effort ? [`--effort=${agent.effort}`] : []),
    ...(resume ? [`--conversation=${resume}`] : []),
  ];
}

async function run(turn: Turn): Promise<Outcome> {
  const steps: NonNullable<v.InferOutput<typeof Step>["usage"]>[] = [];
  let result: v.InferOutput<typeof Result> | undefined;
  const ending = await runHeadless(turn, {
    program: "agy",
    args: argumentsFor(turn),
    stdin: new Blob([JSON.stringify({ event: "user", message: { role: "user", content: turn.prompt } }), "\n"]),
    onLine(line, watch) {
      const event = parseJson(Line, line);
      if (!event) return;
      const step = event.step_update;
      if (step?.tool_name) turn.onEvent({ type: "activity", detail: step.tool_name });
      if (step?.step_type === "agent_response" && step.text_delta)
        turn.onEvent({ type: "text", text: step.text_delta });
      if (step?.usage) steps.push(step.usage);
      result = event.result ?? result;
      if (result) watch.finished();
    },
  });
  if (ending.failure) return { failure: ending.failure };
  if (result?.error) return { failure: classifyFailure(result.error) };
  if (result?.status !== "SUCCESS" || ending.code !== 0) return { failure: unexplained(ending) };
  const denied = result.denied_actions.map((action) => action.display_name).join(", ");
  if (denied && !result.response.trim())
    return { failure: failure("empty", `It stopped when it was refused: ${denied}.`) };

  // The result's own usage includes the earlier turns of a conversation.
  const total = (key: keyof (typeof steps)[number]): number => sum(steps.map((step) => step[key]));
  const usage = {
    input_tokens: total("input_tokens"),
    output_tokens: total("output_tokens"),
    cached_tokens: total("cache_read_tokens"),
  };
  // Whether its input holds the cached tokens is not documented, so this errs on the large side.
  const promptTokens = Math.max(0, ...steps.map((step) => step.input_tokens + step.cache_read_tokens)) || undefined;
  return replied({
    text: result.response,
    conversation: result.conversation_id,
    usage: steps[0] && usage,
    promptTokens,
  });
}

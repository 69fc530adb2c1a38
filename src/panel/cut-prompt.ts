import type { Agent, Failure } from "../agents/driver.ts";

const CHECKED_FROM_BYTES = 20_000;
/** No tokenizer fits this much code into one token. */
const MOST_BYTES_PER_TOKEN = 12;
/** What dense code takes, so that a prompt of this size is sure to fit. */
const FEWEST_BYTES_PER_TOKEN = 2;

/** Some servers drop part of a long prompt and answer as if they had read it. Their count of tokens shows it. */
export function cutPrompt(agent: Agent, prompt: string, tokens: number | undefined): Failure | undefined {
  const bytes = Buffer.byteLength(prompt);
  if (!tokens || bytes <= CHECKED_FROM_BYTES || tokens * MOST_BYTES_PER_TOKEN >= bytes) return undefined;
  const cure = agent.cli === "api" ? " Give the model a larger context (for Ollama, OLLAMA_CONTEXT_LENGTH)." : "";
  const message = `The model counted ${tokens} tokens in a prompt of ${bytes} bytes, so it was not given all of it.${cure}`;
  return { kind: "too_large", message, limit: tokens * FEWEST_BYTES_PER_TOKEN };
}

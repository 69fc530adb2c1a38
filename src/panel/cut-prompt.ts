import type { Agent, Failure } from "../agents/driver.ts";

const CHECKED_FROM_BYTES = 20_000;
/** No tokenizer fits this much code into one token. */
const MOST_BYTES_PER_TOKEN = 12;
/** What dense code takes, so that a prompt of this size is sure to fit. */
const FEWEST_BYTES_PER_TOKEN = 2;

/** Ordinary code takes fewer bytes a token than this. */
const USUAL_BYTES_PER_TOKEN = 5;

/** Ollama cuts a prompt to its window, or to half of it and two tokens. Its default windows are powers of two. */
function fillsWindow(tokens: number): boolean {
  return tokens >= 1024 && [tokens, tokens - 2].some((count) => Number.isInteger(Math.log2(count)));
}

/** Some servers drop part of a long prompt and answer as if they had read it. Their count of tokens shows it. */
export function cutPrompt(agent: Agent, prompt: string, tokens: number | undefined): Failure | undefined {
  const bytes = Buffer.byteLength(prompt);
  if (!tokens) return undefined;
  const mostBytes = fillsWindow(tokens)
    ? tokens * USUAL_BYTES_PER_TOKEN
    : Math.max(CHECKED_FROM_BYTES, tokens * MOST_BYTES_PER_TOKEN);
  if (bytes <= mostBytes) return undefined;
  const cure = agent.cli === "api" ? " Give the model a larger context (for Ollama, OLLAMA_CONTEXT_LENGTH)." : "";
  const message = `The model counted ${tokens} tokens in a prompt of ${bytes} bytes, so it was not given all of it.${cure}`;
  return { kind: "too_large", message, limit: tokens * FEWEST_BYTES_PER_TOKEN };
}

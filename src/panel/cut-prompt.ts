import type { Agent, Failure } from "../agents/driver.ts";

const CHECKED_FROM_BYTES = 20_000;
/** No tokenizer fits this much code into one token. */
const MOST_BYTES_PER_TOKEN = 12;
/** What dense code takes, so that a prompt of this size is sure to fit. */
const FEWEST_BYTES_PER_TOKEN = 2;

/** Ordinary code takes fewer bytes a token than this. */
const USUAL_BYTES_PER_TOKEN = 5;

/** Tokenizers first split text into words, numbers, runs of marks and spaces, and each of those takes a token or more. */
const PIECE = /[^\r\n\p{L}\p{N}]?[\p{L}\p{M}]+|\p{N}+| ?[^\s\p{L}\p{N}]+[\r\n]*|\s+/gu;
/** Leaves room for a tokenizer that splits otherwise. */
const FEWEST_TOKENS_PER_PIECE = 0.8;

/** Some gateways only estimate their count from the length, so a usual count for that is never too few. */
function hasMorePieces(prompt: string, tokens: number): boolean {
  if (prompt.length <= tokens * USUAL_BYTES_PER_TOKEN) return false;
  return (prompt.match(PIECE)?.length ?? 0) * FEWEST_TOKENS_PER_PIECE > tokens;
}

/** Ollama cuts a prompt to its window, or to half of it and two tokens. Its default windows are powers of two. */
function fillsWindow(tokens: number): boolean {
  return tokens >= 1024 && [tokens, tokens - 2].some((count) => Number.isInteger(Math.log2(count)));
}

/** Some servers drop part of a long prompt and answer as if they had read it. Their count of tokens shows it. */
export function cutPrompt(agent: Agent, prompt: string, tokens: number | undefined): Failure | undefined {
  const bytes = Buffer.byteLength(prompt);
  if (!tokens) return undefined;
  const isCut = fillsWindow(tokens)
    ? bytes > tokens * USUAL_BYTES_PER_TOKEN
    : bytes > CHECKED_FROM_BYTES && (bytes > tokens * MOST_BYTES_PER_TOKEN || hasMorePieces(prompt, tokens));
  if (!isCut) return undefined;
  const cure = agent.cli === "api" ? " Give the model a larger context (for Ollama, OLLAMA_CONTEXT_LENGTH)." : "";
  const message = `The model counted ${tokens} tokens in a prompt of ${bytes} bytes, so it was not given all of it.${cure}`;
  return { kind: "too_large", message, limit: tokens * FEWEST_BYTES_PER_TOKEN };
}

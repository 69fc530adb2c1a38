import type { Env } from "../../system/environment.ts";
import type { Agent } from "../driver.ts";

const OPENAI_ORIGIN = "https://api.openai.com";

export interface Endpoint {
  url: string;
  /** The variable that must hold the key. Absent for an endpoint that is sent none. */
  keyName?: string;
  key?: string;
}

/** OpenAI's key goes to another endpoint only when the agent names it. */
export function endpointOf(agent: Agent, env: Env): Endpoint {
  const url = agent.base_url ?? `${OPENAI_ORIGIN}/v1`;
  const keyName = agent.api_key_env ?? (new URL(url).origin === OPENAI_ORIGIN ? "OPENAI_API_KEY" : undefined);
  return { url, keyName, key: keyName && env[keyName]?.trim() };
}

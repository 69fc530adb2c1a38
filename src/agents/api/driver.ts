import type { Driver } from "../driver.ts";
import { endpointOf } from "./endpoint.ts";

/** Any OpenAI-compatible endpoint. */
export const api: Driver = {
  seesFiles: false,
  loginCommand(agent) {
    const { keyName } = endpointOf(agent, {});
    return keyName ? `export ${keyName}=YOUR_KEY` : `godmode config set agents.${agent.name}.api_key_env KEY_VARIABLE`;
  },
  async checkLogin({ agent, env }) {
    const { keyName, key } = endpointOf(agent, env);
    if (!keyName) return { state: "unknown" };
    return key ? { state: "yes", billedKey: keyName } : { state: "no" };
  },
  run: async (turn) => (await import("./completion.ts")).complete(turn),
};

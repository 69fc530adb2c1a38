import { BlockList, isIPv6 } from "node:net";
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

const LOCAL_SUBNETS = [
  "0.0.0.0/8",
  "127.0.0.0/8",
  "10.0.0.0/8",
  "172.16.0.0/12",
  "192.168.0.0/16",
  "::1/128",
  "fc00::/7",
];

/** On this machine or its own network, so that a proxy has no business seeing the pack. */
export function isLocal(url: string): boolean {
  const host = new URL(url).hostname.replace(/^\[|\]$/g, "");
  const family = (address: string): "ipv4" | "ipv6" => (isIPv6(address) ? "ipv6" : "ipv4");
  const subnets = new BlockList();
  for (const [address = "", bits] of LOCAL_SUBNETS.map((subnet) => subnet.split("/"))) {
    subnets.addSubnet(address, Number(bits), family(address));
  }
  return /^[^.:]+$|\.(localhost|local|docker\.internal)$/.test(host) || subnets.check(host, family(host));
}

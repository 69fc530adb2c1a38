import type { Agent } from "../agents/driver.ts";

/** An agent in a group, where it may have more than one seat. */
export interface Member {
  agent: Agent;
  /** The agent's name, with `#2` for its second seat. */
  name: string;
}

export function roll(agents: Agent[]): Member[] {
  return agents.map((agent, index) => {
    const earlier = agents.slice(0, index).filter(({ name }) => name === agent.name).length;
    return { agent, name: earlier > 0 ? `${agent.name}#${earlier + 1}` : agent.name };
  });
}

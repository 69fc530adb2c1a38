import type { Agent, Driver, TierChoice } from "./driver.ts";
import { DRIVERS } from "./registry.ts";

export type Tier = keyof NonNullable<Driver["tiers"]>;

/** The agent with the model and effort for a tier. Its own `tiers` win, then its `model` and `effort`, then its CLI's. */
export function withTier<Who extends Agent>(agent: Who, tier: Tier): Who {
  const driver = DRIVERS[agent.cli];
  const usual = driver.tiers?.[tier];
  const configured = agent.tiers?.[tier];
  const chosen: TierChoice | undefined = typeof configured === "string" ? { model: configured } : configured;
  // An alias names one of the vendor's own models, which another vendor's endpoint does not have.
  const alias = agent.lineage === driver.lineage ? usual?.model : undefined;
  const model = chosen?.model ?? agent.model ?? alias;
  const effort = chosen?.effort ?? agent.effort ?? usual?.effort;
  return { ...agent, ...(model && { model }), ...(effort && { effort }) };
}

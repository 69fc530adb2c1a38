import { type ClientContext, type NewSessionResponse, PROTOCOL_VERSION } from "@agentclientprotocol/sdk";
import * as v from "valibot";
import type { Turn } from "../driver.ts";

const Option = v.object({ id: v.string(), category: v.nullish(v.string()), currentValue: v.unknown() });
const Settings = v.nullish(
  v.object({
    configOptions: v.nullish(v.array(Option), []),
    /** The protocol's earlier way to offer models. */
    models: v.nullish(v.object({ currentModelId: v.string() })),
  }),
  {},
);

export interface OpenSession {
  sessionId: string;
  modelId: string | undefined;
}

/** Starts or resumes a session, with the agent's model and effort. */
export async function openSession(agent: ClientContext, turn: Turn, model: string | undefined): Promise<OpenSession> {
  const { sessionId, response } = await startOrResume(agent, turn);
  let settings = v.parse(Settings, response);
  const optionFor = (category: string): v.InferOutput<typeof Option> | undefined =>
    settings.configOptions.find((option) => option.category === category);
  const choose = async (configId: string, value: string): Promise<void> => {
    settings = v.parse(Settings, await agent.request("session/set_config_option", { sessionId, configId, value }));
  };

  const modelOption = optionFor("model");
  const current = modelOption ? String(modelOption.currentValue) : settings.models?.currentModelId;
  if (model && model !== current) {
    // Another model may be of another lineage, so a refusal ends the turn.
    if (modelOption) await choose(modelOption.id, model);
    else if (settings.models) await agent.request("session/set_model", { sessionId, modelId: model });
    else throw new Error(`It offers no choice of model. Name ${model} in its "command", and remove "model".`);
  }

  const { effort } = turn.agent;
  const effortOption = optionFor("thought_level");
  if (effort && effortOption) await choose(effortOption.id, effort);
  return { sessionId, modelId: model ?? current };
}

async function startOrResume(agent: ClientContext, turn: Turn): Promise<{ sessionId: string; response: unknown }> {
  const greeting = await agent.request("initialize", { protocolVersion: PROTOCOL_VERSION, clientCapabilities: {} });
  if (greeting.protocolVersion !== PROTOCOL_VERSION) {
    throw new Error(`It speaks version ${greeting.protocolVersion} of ACP, and godmode speaks ${PROTOCOL_VERSION}.`);
  }
  const place = { cwd: turn.cwd, mcpServers: [] };
  if (!turn.resume) {
    const response = await agent.request<NewSessionResponse>("session/new", place);
    return { sessionId: response.sessionId, response };
  }
  const { sessionCapabilities, loadSession } = greeting.agentCapabilities ?? {};
  if (!sessionCapabilities?.resume && !loadSession) throw new Error("It cannot resume a conversation.");
  const method = sessionCapabilities?.resume ? "session/resume" : "session/load";
  return { sessionId: turn.resume, response: await agent.request(method, { ...place, sessionId: turn.resume }) };
}

import * as v from "valibot";
import { option } from "../headless.ts";
import type { Pane, Tui } from "../tui.ts";
import { listenToServer } from "./events.ts";
import { readOpenCodeScreen } from "./screen.ts";
import { callServer, HOST, newLink, readLink, setSession, USER } from "./server.ts";
import { AGENT_NAME, configuredModel, paneEnv, program } from "./settings.ts";

const LOOKUP_TIMEOUT_MS = 30_000;
const Session = v.object({ id: v.string() });

/** Always named, so that the model that answers is the one whose lineage was counted. */
async function modelOf(pane: Pane): Promise<string | undefined> {
  const signal = AbortSignal.timeout(LOOKUP_TIMEOUT_MS);
  return pane.agent.model ?? (await configuredModel({ ...pane, scratch: pane.home, signal }));
}

async function openSession(pane: Pane): Promise<string> {
  // Without a title, OpenCode sends the prompt to a second model to make one.
  const response = await callServer(pane, "/session", { body: { title: "godmode" } });
  const { id } = v.parse(Session, await response.json());
  setSession(pane, id);
  return id;
}

/** Driven through the server inside the TUI, since only there can a prompt name its agent, model and effort. */
export const opencodeTui: Tui = {
  listen: listenToServer,
  readScreen: readOpenCodeScreen,

  async launch(pane) {
    const { port, password } = newLink(pane);
    const argv = [
      ...(pane.agent.command ?? [program]),
      ...["--pure", "--agent", AGENT_NAME, "--hostname", HOST, "--port", String(port)],
      ...option("--model", await modelOf(pane)),
    ];
    const login = { OPENCODE_SERVER_USERNAME: USER, OPENCODE_SERVER_PASSWORD: password };
    // OpenCode believes PWD over its real folder.
    return { argv, env: { ...pane.env, ...paneEnv(pane), ...login, PWD: pane.cwd } };
  },

  async submit(pane, _terminal, line) {
    const sessionID = readLink(pane).session ?? (await openSession(pane));
    const [providerID, ...name] = (await modelOf(pane))?.split("/") ?? [];
    const model = providerID ? { providerID, modelID: name.join("/") } : undefined;
    const body = { agent: AGENT_NAME, model, variant: pane.agent.effort, parts: [{ type: "text", text: line }] };
    await callServer(pane, "/tui/select-session", { body: { sessionID } });
    await callServer(pane, `/session/${sessionID}/prompt_async`, { body });
  },

  async clear(pane) {
    setSession(pane, undefined);
  },

  async interrupt(pane) {
    const { session } = readLink(pane);
    if (session) await callServer(pane, `/session/${session}/abort`, { body: {} });
  },
};

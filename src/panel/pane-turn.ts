import type { Outcome } from "../agents/driver.ts";
import { FleetMember } from "../fleet/member.ts";
import { blankCheckout } from "../fleet/pane-slot.ts";
import { runInPane, type Trouble } from "../fleet/turn.ts";
import { digest } from "../system/digest.ts";
import { masked } from "../workspace/credentials.ts";
import type { Answer } from "./question.ts";
import type { Run } from "./run.ts";
import { logSeat } from "./seat-log.ts";
import type { PaneLease } from "./transport.ts";
import { type TurnRequest, underDeadline } from "./turn.ts";

/** One turn in the agent's tmux pane, under its deadline. */
export async function takePaneTurn(
  run: Run,
  { agent, label, lineage, unfinished }: Answer,
  lease: PaneLease,
  { prompt, role, env, cwd, topic = run.id, timeoutSeconds }: TurnRequest & { topic?: string },
): Promise<Outcome> {
  const { slot, watcher } = lease;
  if (cwd === undefined) await blankCheckout(run, slot);
  else if (cwd !== slot.checkout.dir) throw new Error(`The place for ${role} is not the folder of the agent's pane.`);

  function onTrouble(trouble: Trouble | null, detail?: string): void {
    const { name } = agent;
    logSeat(run.dir, { label, agent: name, lineage, transport: "tmux", state: trouble ?? "WORKING", detail });
    if (trouble === "PERM-PROMPT") {
      run.progress.note(
        `${name} waits for a permission that the guard refused. Answer it: godmode fleet attach ${name}`,
      );
    } else lease.trouble = trouble ?? undefined;
  }

  const member = await FleetMember.of(run, agent, { ...env, GODMODE_ROLE: role }, slot);
  const setAside: string[] = [];
  const onSetAside = (text: string): void => void setAside.push(text);
  const turn = { db: run.db, config: run.config, run, watcher, prompt, topic: digest([topic, role, env]), onTrouble };
  const outcome = await underDeadline(run, timeoutSeconds, (signal) =>
    runInPane(member, { ...turn, onSetAside, signal }),
  );
  for (const text of setAside) if (text.trim()) unfinished.push(await masked(text));
  return outcome;
}

import type { Outcome } from "../agents/driver.ts";
import { blankCheckout } from "../fleet/blank.ts";
import { Member } from "../fleet/member.ts";
import { runInPane, type Trouble } from "../fleet/turn.ts";
import { digest } from "../system/digest.ts";
import { post } from "./board.ts";
import type { Answer, Panel } from "./panel.ts";
import type { Booking } from "./transport.ts";
import { type TurnRequest, underDeadline } from "./turn.ts";

/** One turn in the agent's tmux pane, under its deadline. */
export async function takePaneTurn(
  { session, run, config }: Panel,
  { agent, label, lineage }: Answer,
  booking: Booking,
  { prompt, role, env, cwd, topic = run.id, timeoutSeconds }: TurnRequest & { topic?: string },
): Promise<Outcome> {
  const { station, patrol } = booking;
  if (cwd === undefined) await blankCheckout(session, station);
  else if (cwd !== station.checkout.dir)
    throw new Error(`The place for ${role} is not the folder of the agent's pane.`);

  function onTrouble(trouble: Trouble | null, detail?: string): void {
    const { name } = agent;
    post(run.dir, { label, agent: name, lineage, transport: "tmux", state: trouble ?? "WORKING", detail });
    if (trouble === "PERM-PROMPT") {
      session.progress.note(
        `${name} waits for a permission that the guard refused. Answer it: godmode fleet attach ${name}`,
      );
    } else booking.trouble = trouble ?? undefined;
  }

  const member = await Member.of(session, agent, { ...env, GODMODE_ROLE: role });
  const turn = { db: session.db, config, run, patrol, prompt, topic: digest([topic, role, env]), onTrouble };
  return underDeadline(session, timeoutSeconds, (signal) => runInPane(member, { ...turn, signal }));
}

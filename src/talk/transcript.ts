import { branch, leaf } from "../review/pack/xml.ts";
import type { Remark } from "../store/threads.ts";

const MAX_CHARACTERS = 300_000;

/** The conversation so far, for an agent that has no memory of it. The oldest remarks go first when it is too long. */
export function transcriptElement(remarks: Remark[], listener: string): string {
  let room = MAX_CHARACTERS;
  const cut = remarks.findLastIndex(({ text }) => {
    room -= text.length;
    return room < 0;
  });
  const said = remarks.slice(Math.max(0, cut)).map(({ speaker, text }, index) => {
    const by = speaker === listener ? "you" : (speaker ?? "the user");
    return leaf("remark", { by }, index === 0 && cut >= 0 ? text.slice(-room) : text);
  });
  return branch("conversation-so-far", { "start-left-out": cut >= 0 || undefined }, said);
}

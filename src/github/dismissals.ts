import type { Issue } from "../review/issues/issue.ts";
import { recordDismissal } from "../review/issues/ledger.ts";
import { memoized } from "../system/memoized.ts";
import { masked } from "../workspace/credentials.ts";
import type { Comment, Comments } from "./comments.ts";
import { type IssueStore, issuesToRemember } from "./memory.ts";

const MAX_REASON_LENGTH = 500;
const MAX_NOTES = 5;
/** Ends the place that a dismissal records, after the writer's name. */
const ON_GITHUB = " on GitHub";

interface Command {
  writer: string;
  id: string;
  reason: string;
}

/** A comment must start with a command, so that quoting one, or a model's words in godmode's own, commands nothing. */
export function commandsIn({ body, user }: Pick<Comment, "body" | "user">): Command[] {
  if (!user || !/^\s*\/godmode\s/i.test(body)) return [];
  return body.split(/^\s*\/godmode\s+/im).flatMap((command) => {
    const [, id, reason = ""] = /^dismiss\s+[#`]?([0-9a-f]{6})\b[`:,]*(.*)$/is.exec(command.trim()) ?? [];
    return id
      ? [
          {
            writer: user.login,
            id: id.toLowerCase(),
            reason: reason.replace(/\s+/g, " ").trim().slice(0, MAX_REASON_LENGTH).toWellFormed(),
          },
        ]
      : [];
  });
}

/**
 * Makes the record agree with the `/godmode dismiss` comments as they are now, so deleting one takes it back.
 * Returns a note for each that does not count.
 */
export async function applyDismissals(store: IssueStore, comments: Comments, written: Comment[]): Promise<string[]> {
  const commands = written.flatMap(commandsIn);
  const canWrite = memoized((writer: string) => comments.canWrite(writer));
  const notes = new Set<string>();
  for (const { id, status, dismissed_in } of issuesToRemember(store)) {
    let counted: Command | undefined;
    for (const command of commands.filter((one) => one.id === id)) {
      const fault = !(await canWrite(command.writer))
        ? "they have no write access"
        : !command.reason && "it gives no reason";
      if (fault) notes.add(`The dismissal of ${id} by ${command.writer} does not count: ${fault}.`);
      else counted ??= command;
    }
    if (counted && status === "open")
      recordDismissal(store.db, store.repo, id, await masked(counted.reason), counted.writer + ON_GITHUB);
    else if (!counted && dismissed_in?.endsWith(ON_GITHUB))
      recordDismissal(store.db, store.repo, id, null, "its comment is gone");
  }
  return [...notes].slice(0, MAX_NOTES);
}

/** Every dismissed issue of the pull request, with who dismissed it. A round's own list has only those raised again. */
export function dismissedIssues(store: IssueStore): Issue[] {
  return issuesToRemember(store)
    .filter(({ status }) => status === "dismissed")
    .map(({ issue: { anchor, ...issue }, reason, dismissed_in }) => ({
      ...issue,
      status: "dismissed",
      holders: [],
      findings: [],
      reason: `${reason}${dismissed_in ? ` (${dismissed_in})` : ""}`,
    }));
}

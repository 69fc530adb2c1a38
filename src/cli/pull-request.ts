import type { ArgsDef } from "citty";
import type { Decided, PullRequestOptions } from "../commands/pull-request.ts";
import type { PullRequest } from "../github/pull-request.ts";
import type { Context } from "../panel/run.ts";
import type { Target } from "../repo/change.ts";
import type { Report } from "../report/report.ts";
import type { Style } from "../report/style.ts";
import { hang, oneLine, sections, titled } from "../report/text.ts";
import { GodmodeError } from "../system/errors.ts";
import type { Output } from "./command.ts";

export const POST_FLAG = {
  post: { type: "boolean", description: "With the target pr N, comment on the pull request" },
} as const satisfies ArgsDef;

/** Runs `decide`, within its pull request if the target is one, and renders what it decided. */
export async function withPullRequest<T extends Decided>(
  { context, target, style, ...options }: PullRequestOptions & { context: Context; target: Target; style: Style },
  decide: () => Promise<T>,
  reportOf: (decided: T) => Report,
  render: (decided: T, report: Report) => Output,
): Promise<Output> {
  if (target.kind !== "pr") {
    if (!options.post) return decide().then((decided) => render(decided, reportOf(decided)));
    throw new GodmodeError(
      "usage.conflict",
      "--post needs a pull request to post on.",
      "Name it as the target: pr 42, '#42' in quotes, or its URL.",
    );
  }
  const { onPullRequest } = await import("../commands/pull-request.ts");
  const { decided, report, pullRequest } = await onPullRequest(
    context,
    target as PullRequest,
    options,
    decide,
    reportOf,
  );
  const output = render(decided, report);
  // With --format, stdout may be going to a file.
  if (pullRequest.post_error) context.progress.note(`Posting failed: ${pullRequest.post_error.message}`);
  const lines = [...(pullRequest.comment_url ? [`Posted: ${pullRequest.comment_url}`] : []), ...pullRequest.notes];
  const about = titled(
    `Pull request #${pullRequest.number}`,
    lines.map((line) => hang("  ", oneLine(line), style)).join("\n"),
    style,
  );
  return {
    ...output,
    report,
    json: { ...output.json, pull_request: pullRequest },
    text: sections(output.text, about),
    rest: output.rest && sections(output.rest, about),
  };
}

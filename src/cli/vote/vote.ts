import { runVote } from "../../commands/vote.ts";
import { voteReport } from "../../report/vote/report.ts";
import { judgeCard, voteResultText, voteText } from "../../report/vote/text.ts";
import { EXIT_FOR, GodmodeError } from "../../system/errors.ts";
import { didYouMean } from "../../system/suggest.ts";
import { VOTE_MODES } from "../../vote/result.ts";
import type { VoteRequest } from "../../vote/vote.ts";
import { askingCommand, BUDGET_FLAG } from "../asking.ts";
import { FORMAT_FLAG } from "../format.ts";
import { POST_FLAG, withPullRequest } from "../pull-request.ts";
import { isWatched } from "../stdin.ts";
import { readTarget, TARGET_FLAGS } from "../target-flags.ts";
import { JURY_FLAGS, juryRequest } from "./jury-flags.ts";

function refuseMistypedSubcommand([word = ""]: string[]): void {
  const hint = word && didYouMean(word, ["history", "judges"]);
  if (hint)
    throw new GodmodeError(
      "usage.unknown_command",
      `Unknown command "vote ${word}".`,
      `${hint}See: godmode vote --help`,
    );
}

export default askingCommand({
  kind: "vote",
  examples: [
    "godmode vote",
    "godmode vote last 3 commits --mode thorough --lang uk",
    "godmode vote branch feature-auth --format html",
  ],
  variadic: true,
  args: {
    ...TARGET_FLAGS,
    mode: {
      type: "enum",
      alias: "m",
      options: [...VOTE_MODES],
      default: "balanced",
      description: "Which models judge",
    },
    ...JURY_FLAGS,
    ...BUDGET_FLAG,
    veto: { type: "boolean", default: true, description: "Let the count decide, even against a critical finding" },
    fresh: { type: "boolean", description: "Vote again, even where stored replies fit" },
    share: { type: "boolean", description: "Record the vote as a git note, for teammates" },
    ...POST_FLAG,
    format: { ...FORMAT_FLAG.format, options: [...FORMAT_FLAG.format.options, "html"] },
  },
  async run({ app, args, words, json, context }) {
    refuseMistypedSubcommand(words);
    const watched = isWatched(app, json) && !args.format;
    const request: VoteRequest = {
      ...juryRequest(args),
      target: await readTarget(app, words, args, { kind: "current" }),
      mode: args.mode,
      language: args.lang,
      veto: args.veto,
      fresh: Boolean(args.fresh),
      share: Boolean(args.share),
      onJudge(judge, locale) {
        if (watched) context.progress.scene(judgeCard(judge, locale, app.style));
      },
    };
    return withPullRequest(
      { context, target: request.target, style: app.style, command: "vote", post: Boolean(args.post) },
      () => runVote(context, request),
      ({ result, locale }) => voteReport(result, locale),
      ({ result, locale }, report) => ({
        exit: EXIT_FOR[result.decision],
        json: result,
        report,
        text: voteText(result, locale, app.style),
        rest: watched ? voteResultText(result, locale, app.style) : undefined,
      }),
    );
  },
});

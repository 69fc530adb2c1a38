import { openRepo } from "../../repo/open.ts";
import { issueListText, issueStoryText } from "../../report/issue-list.ts";
import { followRename } from "../../review/task.ts";
import { openDatabase } from "../../store/database.ts";
import { Exit } from "../../system/errors.ts";
import { issueStory, taskIssues } from "../../work/issues.ts";
import { command } from "../command.ts";
import { TASK_ID_FLAG } from "./review-flags.ts";

export default command({
  examples: ["godmode work issues", "godmode work issues 63803f"],
  args: {
    id: {
      type: "positional",
      required: false,
      description: "One issue, to see who raised it, the answers and how it ended",
    },
    ...TASK_ID_FLAG,
    all: { type: "boolean", description: "Of every task in this repository" },
  },
  async run({ app, args }) {
    const repo = await openRepo(app);
    using db = openDatabase(app.paths);
    await followRename(db, repo, repo.branch);
    if (args.id !== undefined) {
      const story = issueStory(db, repo, args.id);
      return { exit: Exit.yes, json: story, text: issueStoryText(story, app.style) };
    }
    const list = taskIssues(db, repo, { taskId: args["task-id"], all: args.all });
    return { exit: Exit.yes, json: list, text: issueListText(list.task_id, list.issues, app.style) };
  },
});

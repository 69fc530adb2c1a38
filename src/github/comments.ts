import * as v from "valibot";
import { type GitHub, GitHubError } from "./client.ts";

/** Who `GITHUB_TOKEN` is in Actions. */
const ACTIONS_BOT = "github-actions[bot]";

/** Each comment of godmode's starts with a hidden line: its kind, which one of that kind, and the issues to remember. */
const MARKER = /^<!-- godmode (\S+) (?:(\S+):)?([^\s:]+) -->(?:\r?\n|$)/;

const Written = v.object({
  id: v.number(),
  body: v.nullish(v.string(), ""),
  /** Null once the account is deleted. */
  user: v.nullable(v.object({ login: v.string() })),
  html_url: v.string(),
  updated_at: v.string(),
});
export type Comment = v.InferOutput<typeof Written>;

export interface OwnComment extends Comment {
  /** Empty for a summary. */
  key: string;
  data: string;
}

export function marker(kind: string, key: string, data: string): string {
  return `<!-- godmode ${kind} ${key && `${key}:`}${data} -->`;
}

const Viewer = v.object({ data: v.nullish(v.object({ viewer: v.object({ login: v.string() }) })) });

function unlessRefused(error: unknown): null {
  if (error instanceof GitHubError && error.status === 403) return null;
  throw error;
}

/** The REST API does not tell a workflow or an App who it is. */
async function identityOf(github: GitHub): Promise<string> {
  const user = await github.request("GET /user", {}, v.object({ login: v.string() })).catch(unlessRefused);
  if (user) return user.login;
  const route = `POST ${github.api.replace(/\/v3$/, "")}/graphql`;
  const answer = await github.request(route, { query: "{ viewer { login } }" }, Viewer).catch(unlessRefused);
  return answer?.data?.viewer.login.replace(/(\[bot\])?$/, "[bot]") ?? ACTIONS_BOT;
}

/** The conversation of one pull request, as one token sees it. */
export class Comments {
  private constructor(
    readonly github: GitHub,
    readonly number: number,
    readonly identity: string,
  ) {}

  static async of(github: GitHub, number: number): Promise<Comments> {
    return new Comments(github, number, await identityOf(github));
  }

  general(): Promise<Comment[]> {
    return this.github.list(
      "GET /repos/{owner}/{repo}/issues/{issue_number}/comments",
      { issue_number: this.number },
      Written,
    );
  }

  inline(): Promise<Comment[]> {
    return this.github.list(
      "GET /repos/{owner}/{repo}/pulls/{pull_number}/comments",
      { pull_number: this.number },
      Written,
    );
  }

  /** Anyone can type a marker, so one counts only from the token's own identity, and only on the first line. */
  own(comments: Comment[], kind: string): OwnComment[] {
    return comments.flatMap((comment) => {
      const [, marked, key = "", data = ""] = MARKER.exec(comment.body) ?? [];
      return marked === kind && comment.user?.login === this.identity ? [{ ...comment, key, data }] : [];
    });
  }

  create(body: string): Promise<Comment> {
    return this.github.request(
      "POST /repos/{owner}/{repo}/issues/{issue_number}/comments",
      { issue_number: this.number, body },
      Written,
    );
  }

  async edit(place: "issues" | "pulls", comment: Comment, body: string): Promise<void> {
    if (comment.body === body) return;
    await this.github.request(
      `PATCH /repos/{owner}/{repo}/${place}/comments/{comment_id}`,
      { comment_id: comment.id, body },
      Written,
    );
  }

  async canWrite(username: string): Promise<boolean> {
    const route = "GET /repos/{owner}/{repo}/collaborators/{username}/permission";
    const { permission } = await this.github
      .request(route, { username }, v.object({ permission: v.string() }))
      .catch((error: unknown) => {
        if (error instanceof GitHubError && error.status === 404) return { permission: "none" };
        throw error;
      });
    // GitHub reports the role `maintain` as `write` here, and `triage` as `read`.
    return permission === "write" || permission === "admin";
  }
}

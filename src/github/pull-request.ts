import { readFileSync } from "node:fs";
import * as v from "valibot";
import { type Base, ciTargetName, namedBase } from "../repo/base.ts";
import type { PullRequestName, PullRequestTarget } from "../repo/change.ts";
import { configEnv, GitError, gitText } from "../repo/git.ts";
import { openRepo, type Repo } from "../repo/open.ts";
import { FETCH_SECONDS, fetchPrivately } from "../repo/partial.ts";
import type { Env } from "../system/environment.ts";
import { Exit, GodmodeError } from "../system/errors.ts";
import { parseJson } from "../system/json.ts";
import type { Machine } from "../system/machine.ts";
import { type Address, findAddress, findToken, HOW_TO_GET_TOKEN, hostedAt } from "./address.ts";
import { GitHub } from "./client.ts";

const Side = v.object({
  ref: v.string(),
  sha: v.pipe(v.string(), v.regex(/^[0-9a-f]{40,64}$/)),
  /** Null once a fork is deleted. */
  repo: v.nullable(v.object({ full_name: v.string() })),
});
const Details = v.object({
  title: v.string(),
  body: v.nullable(v.string()),
  state: v.string(),
  html_url: v.string(),
  head: Side,
  base: Side,
});
type Details = v.InferOutput<typeof Details>;

const ActionsEvent = v.object({ pull_request: v.object({ number: v.number(), head: v.object({ sha: v.string() }) }) });

export interface PullRequest extends PullRequestTarget {
  repo: Repo;
  /** Null without a token, as is the URL. */
  github: GitHub | null;
  url: string | null;
}

/** In Actions the job holds the repository's secrets, and its verdict is shown on the commit that started it. */
function refuseInActions(env: Env, number: number, { head, base }: Details): void {
  if (env.GITHUB_ACTIONS !== "true") return;
  if (head.repo?.full_name !== base.repo?.full_name) {
    const hint = `A maintainer can review it from their own clone: godmode work review pr ${number} --post`;
    throw new GodmodeError(
      "github.fork",
      `Pull request #${number} comes from a fork, so it is not reviewed in Actions.`,
      hint,
      Exit.noVerdict,
    );
  }
  const event = env.GITHUB_EVENT_PATH
    ? parseJson(ActionsEvent, readFileSync(env.GITHUB_EVENT_PATH, "utf8"))?.pull_request
    : undefined;
  if (event?.number !== number || event.head.sha === head.sha) return;
  const message = `This job is for ${event.head.sha.slice(0, 8)}, but pull request #${number} is at ${head.sha.slice(0, 8)}.`;
  throw new GodmodeError(
    "github.superseded",
    message,
    "See the job of the newest push, or run this one again.",
    Exit.noVerdict,
  );
}

/** Has git send the token to that one URL, in place of any header that a checkout left, and follow no redirect. */
function tokenSettings(url: string, token: string): Env {
  const header = `Authorization: Basic ${btoa(`x-access-token:${token}`)}`;
  return configEnv([
    [`http.${url}.extraHeader`, ""],
    [`http.${url}.extraHeader`, header],
    ["http.followRedirects", "false"],
  ]);
}

/** Runs `talk` with the user's own credentials and, if those fail and the remote is on the token's server, with the token. */
async function withRemote<T>(
  { remote, github }: Address,
  token: string | null,
  talk: (env: Env) => Promise<T>,
): Promise<T> {
  const api = URL.parse(github?.api ?? "");
  const isTokens =
    token &&
    api &&
    remote.url.startsWith(`${api.protocol}//`) &&
    hostedAt(remote.url)?.host === api.host.replace(/^api\./, "");
  try {
    return await talk({}).catch((error: unknown) =>
      isTokens && error instanceof GitError ? talk(tokenSettings(remote.url, token)) : Promise.reject(error),
    );
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
    const hint = `Check that \`git fetch ${remote.name}\` works, then run the command again.`;
    throw new GodmodeError("github.fetch", `Cannot fetch the pull request: ${error.message}`, hint, Exit.noVerdict);
  }
}

/** Fetches the head and the branches into the private repository. A branch that the remote lacks is left out. */
async function fetchTips(
  repo: Repo,
  remote: string,
  number: number,
  branches: string[],
  details: Details | null,
  env: Env,
): Promise<{ head: string; tips: Map<string, string> }> {
  const headRef = `refs/pull/${number}/head`;
  const refs = [headRef, ...branches.map((name) => `refs/heads/${name}`)];
  const listing = await gitText(repo.user, ["ls-remote", "--", remote, ...refs], { env, seconds: FETCH_SECONDS });
  const found = new Map([...listing.matchAll(/^(\w+)\t(.+)$/gm)].map(([, oid = "", ref = ""]) => [ref, oid]));
  const head = details?.head.sha ?? found.get(headRef);
  if (!head)
    throw new GodmodeError(
      "target.unknown_ref",
      `${remote} has no pull request #${number}.`,
      "Check the number, or give its URL.",
    );
  const tips = new Map(
    branches.flatMap((name): [string, string][] => {
      const oid = found.get(`refs/heads/${name}`);
      return oid ? [[name, oid]] : [];
    }),
  );
  // Once it is merged, its target branch holds it, and may be gone.
  if (details && (details.state !== "open" || !tips.has(details.base.ref)))
    tips.set(details.base.ref, details.base.sha);
  await fetchPrivately(repo, remote, [head, ...tips.values()], { env });
  return { head, tips };
}

/** Finds a pull request and fetches it. The user's refs and files are left alone. */
export async function openPullRequest(
  machine: Machine,
  { number, at, base: given }: PullRequestName & { base?: string },
): Promise<PullRequest> {
  const repo = await openRepo(machine);
  const address = await findAddress(repo, at);
  const token = address.github && (await findToken(repo, address.github.api));
  const github =
    address.github && token ? new GitHub(address.github.api, address.github.slug, token, machine.signal) : null;
  const details =
    (await github?.request("GET /repos/{owner}/{repo}/pulls/{pull_number}", { pull_number: number }, Details)) ?? null;
  if (details) refuseInActions(machine.env, number, details);

  const target = details?.base.ref ?? ciTargetName(machine.env);
  const against = given ?? target;
  if (!against) {
    const hint = `Name it, as in: pr ${number} --base main. Or give a token. ${HOW_TO_GET_TOKEN}`;
    throw new GodmodeError(
      "github.no_token",
      `Without a token for its server, the base of pull request #${number} is not known.`,
      hint,
    );
  }
  const remote = address.remote.name;
  const { head, tips } = await withRemote(address, token, (env) =>
    fetchTips(repo, remote, number, [against, target ?? against], details, env),
  );
  const baseOf = async (name: string): Promise<Base> => {
    const [commit, label] = [tips.get(name), `${remote}/${name}`];
    return commit ? { name, label, ref: label, commits: [commit] } : namedBase(repo, name);
  };
  return {
    kind: "pr",
    number,
    head,
    against: await baseOf(against),
    into: target ? await baseOf(target) : null,
    claim: details ? `${details.title}\n\n${details.body ?? ""}`.trim() : undefined,
    repo,
    github,
    url: details?.html_url ?? null,
  };
}

import { probe } from "../repo/git.ts";
import type { Repo } from "../repo/open.ts";
import { type Env, inheritable, withoutGitHubTokens } from "../system/environment.ts";
import { GodmodeError } from "../system/errors.ts";
import { runProcess } from "../system/process.ts";

const GH_SECONDS = 20;

export const HOW_TO_GET_TOKEN =
  "Run `gh auth login`, or set GITHUB_TOKEN, with GITHUB_API_URL unless the remote's host is written as github.com.";

export interface Remote {
  name: string;
  url: string;
}

/** A repository on a GitHub server. */
export interface Hosted {
  host: string;
  /** `owner/name` */
  slug: string;
}

/** Where a pull request lives: which remote git fetches it from, and which API knows about it. */
export interface Address {
  remote: Remote;
  /** Null if the remote is not on a GitHub server that can be told. */
  github: (Hosted & { api: string }) | null;
}

/** Reads `https://host/owner/name.git`, `ssh://git@host/owner/name` and `git@host:owner/name`. */
export function hostedAt(url: string): Hosted | null {
  const full = url.includes("://") ? url : url.replace(/^([^/:]+):\/?/, "ssh://$1/");
  const { protocol = "", host = "", hostname = "", pathname = "" } = URL.parse(full) ?? {};
  const slug = /^\/([\w.-]+\/[\w.-]+?)(?:\.git)?\/?$/.exec(pathname)?.[1];
  if (!slug || !hostname) return null;
  // An SSH port says nothing of the web's.
  return {
    host: (protocol.startsWith("http") ? host : hostname).toLowerCase().replace(/^(www|ssh)\.(?=github\.com$)/, ""),
    slug,
  };
}

function apiOf(host: string): string {
  return host === "github.com" || host.endsWith(".ghe.com") ? `https://api.${host}` : `https://${host}/api/v3`;
}

/** The server that the environment's token is for. Not `GH_HOST`: beside it, `GH_TOKEN` is still github.com's. */
function configuredServer(env: Env): { api: string; hosts: string[] } {
  const hostOf = (url = ""): string | undefined => URL.parse(url)?.host;
  const web = hostOf(env.GITHUB_SERVER_URL) ?? "github.com";
  const api = (env.GITHUB_API_URL || apiOf(web)).replace(/\/+$/, "");
  const apiHost = hostOf(api);
  if (!apiHost)
    throw new GodmodeError(
      "github.bad_url",
      "GITHUB_API_URL is not a URL.",
      "Set it as in https://api.github.com, or unset it.",
    );
  return { api, hosts: [web, apiHost.replace(/^api\./, "")] };
}

async function listRemotes(repo: Repo): Promise<Remote[]> {
  // As written, before `insteadOf` sends them to a mirror.
  const settings = (await probe(repo.user, ["config", "--get-regexp", "^remote\\..*\\.url$"])) ?? "";
  const remotes = [...settings.matchAll(/^remote\.(\S+)\.url (.*)$/gm)].map(([, name = "", url = ""]) => ({
    name,
    url,
  }));
  // In a fork, pull requests are made against `upstream`.
  const rank = ({ name }: Remote): number => ["origin", "upstream"].indexOf(name);
  return remotes.toSorted((a, b) => rank(b) - rank(a));
}

/** Only a host that the clone or the environment names is ever asked, whatever URL was typed. */
export function chooseAddress(remotes: Remote[], env: Env, typed?: Hosted): Address {
  const server = configuredServer(env);
  const isConfigured = (host: string): boolean => server.hosts.includes(host);
  const fromEnv = env.GITHUB_REPOSITORY ? { host: server.hosts[0] ?? "", slug: env.GITHUB_REPOSITORY } : undefined;
  const isSame = (a: Hosted | null | undefined, b: Hosted): boolean =>
    a?.slug.toLowerCase() === b.slug.toLowerCase() &&
    (a.host === b.host || (isConfigured(a.host) && isConfigured(b.host)));

  const wanted = typed ?? fromEnv;
  const named = wanted && remotes.find(({ url }) => isSame(hostedAt(url), wanted));
  const usual = wanted ? (remotes.find(({ name }) => name === "origin") ?? remotes[0]) : remotes[0];
  const remote = named ?? (!typed || isSame(fromEnv, typed) ? usual : undefined);
  if (!remote) {
    const [message, hint] = typed
      ? [
          `No remote of this clone is ${typed.host}/${typed.slug}.`,
          `Run godmode in a clone of it, or: git remote add upstream https://${typed.host}/${typed.slug}`,
        ]
      : ["This clone has no remote to fetch a pull request from.", "Add one: git remote add origin URL"];
    throw new GodmodeError("github.no_remote", message, hint);
  }
  const hosted = wanted ?? hostedAt(remote.url);
  if (!hosted) return { remote, github: null };
  const isForIt = isConfigured(hosted.host) || (!typed && Boolean(env.GITHUB_API_URL));
  return { remote, github: { ...hosted, api: isForIt ? server.api : apiOf(hosted.host) } };
}

export async function findAddress(repo: Repo, typed?: Hosted): Promise<Address> {
  return chooseAddress(await listRemotes(repo), repo.machine.env, typed);
}

/** The environment's token if it is for this API, or else the one that `gh` keeps for the API's host. */
export async function findToken({ machine }: Repo, api: string): Promise<string | null> {
  const { env, cwd, signal } = machine;
  const given = api === configuredServer(env).api && (env.GITHUB_TOKEN?.trim() || env.GH_TOKEN?.trim());
  if (given) return given;
  if (!Bun.which("gh", { PATH: env.PATH ?? "" })) return null;
  const { code, stdout } = await runProcess(
    ["gh", "auth", "token", "--hostname", new URL(api).host.replace(/^api\./, "")],
    {
      cwd,
      // gh would hand over an enterprise token from the environment for any host at all.
      env: withoutGitHubTokens(inheritable(env)),
      signal: AbortSignal.any([signal, AbortSignal.timeout(GH_SECONDS * 1000)]),
    },
  );
  return (code === 0 && stdout.toString().trim()) || null;
}

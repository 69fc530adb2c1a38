import { setTimeout as pause } from "node:timers/promises";
import { Octokit } from "@octokit/core";
import * as v from "valibot";
import { version } from "../../package.json";
import { Exit, GodmodeError, messageOf } from "../system/errors.ts";

const REQUEST_MS = 30_000;
const TRIES = 3;
const RETRY_MS = 1000;
/** A longer limit is reported, not waited out. */
const MAX_WAIT_SECONDS = 120;
const PAGE_SIZE = 100;
const MAX_PAGES = 100;

type Parameters = Record<string, unknown>;

const Refusal = v.object({
  status: v.number(),
  response: v.object({ headers: v.record(v.string(), v.unknown()) }),
});

export class GitHubError extends GodmodeError {
  /** `status` is null if no answer came, and 429 for any rate limit. */
  constructor(
    message: string,
    hint: string,
    readonly status: number | null,
  ) {
    super("github.failed", message, hint, Exit.noVerdict);
  }

  /** A write that ends so may have landed all the same. */
  get isUncertain(): boolean {
    return this.status === null || this.status >= 500;
  }
}

/** How long GitHub asks to be left alone; null if the refusal is not a rate limit. */
function secondsToWait(error: unknown): number | null {
  if (!v.is(Refusal, error) || ![403, 429].includes(error.status)) return null;
  const {
    "retry-after": after,
    "x-ratelimit-remaining": remaining,
    "x-ratelimit-reset": reset,
  } = error.response.headers;
  if (after !== undefined) return Number(after) || 0;
  if (remaining === "0") return Math.max(0, Number(reset) - Date.now() / 1000) + 1;
  return error.status === 429 || /rate limit/i.test(messageOf(error)) ? 60 : null;
}

const HINTS: Record<number, string> = {
  401: "Check the token in GITHUB_TOKEN or GH_TOKEN, or run: gh auth login",
  403: "Give the token the permission `pull-requests: write`.",
  404: "Check the number, and that the token can read the repository.",
};

/** The REST API of one repository. Routes are written as in GitHub's manual; `{owner}` and `{repo}` are filled in. */
export class GitHub {
  readonly #octokit: Octokit;

  constructor(
    readonly api: string,
    readonly slug: string,
    token: string,
    readonly signal: AbortSignal,
  ) {
    this.#octokit = new Octokit({ baseUrl: api, auth: token, userAgent: `godmode/${version}` });
  }

  async #send(route: string, parameters: Parameters): Promise<{ data: unknown; headers: { link?: string } }> {
    const [owner, repo] = this.slug.split("/");
    const place = route.includes("{owner}") ? { owner, repo } : {};
    for (let tries = 1; ; tries++) {
      const signal = AbortSignal.any([this.signal, AbortSignal.timeout(REQUEST_MS)]);
      try {
        return await this.#octokit.request(route, { ...place, ...parameters, request: { signal } });
      } catch (error) {
        this.signal.throwIfAborted();
        const wait = secondsToWait(error);
        const status = v.is(Refusal, error) ? error.status : null;
        const cause = `${status ? `GitHub answered ${status}` : `Cannot reach ${this.api}`} (${route}): ${messageOf(error).slice(0, 300)}`;
        const hint =
          wait === null
            ? (HINTS[status ?? 0] ?? "Run the command again later.")
            : `Run the command again in ${Math.ceil(wait / 60)} min.`;
        const failure = new GitHubError(cause, hint, wait === null ? status : 429);
        // A limit refuses a request before it is carried out. After any other fault, a POST may have created something.
        const mayRepeat = wait === null ? failure.isUncertain && !route.startsWith("POST") : wait <= MAX_WAIT_SECONDS;
        if (!mayRepeat || tries === TRIES) throw failure;
        await this.#pause(wait === null ? RETRY_MS * tries : wait * 1000);
      }
    }
  }

  #pause(milliseconds: number): Promise<void> {
    return pause(milliseconds, undefined, { signal: this.signal }).catch(() => this.signal.throwIfAborted());
  }

  async request<Schema extends v.GenericSchema>(
    route: string,
    parameters: Parameters,
    schema: Schema,
  ): Promise<v.InferOutput<Schema>> {
    return this.#parse(route, schema, (await this.#send(route, parameters)).data);
  }

  /** Every page. They are asked for by number, so that a `Link` header cannot lead the token elsewhere. */
  async list<Schema extends v.GenericSchema>(
    route: string,
    parameters: Parameters,
    item: Schema,
  ): Promise<v.InferOutput<Schema>[]> {
    const items: v.InferOutput<Schema>[] = [];
    for (let page = 1; page <= MAX_PAGES; page++) {
      const { data, headers } = await this.#send(route, { ...parameters, per_page: PAGE_SIZE, page });
      items.push(...this.#parse(route, v.array(item), data));
      if (!headers.link?.includes('rel="next"')) return items;
    }
    throw new GitHubError(`${route} lists over ${MAX_PAGES * PAGE_SIZE} entries.`, "Open a new pull request.", 200);
  }

  /**
   * Creates what `findMissing` says is not there yet. After a fault that may have let the write land, it looks again
   * before it tries again, so nothing is created twice.
   */
  async createOnce<T>(
    missing: T | null,
    create: (missing: T) => Promise<unknown>,
    findMissing: () => Promise<T | null>,
  ): Promise<void> {
    for (let tries = 1, left = missing; left !== null; tries++) {
      try {
        await create(left);
        return;
      } catch (error) {
        if (!(error instanceof GitHubError && error.isUncertain)) throw error;
        await this.#pause(RETRY_MS * tries);
        left = await findMissing();
        if (left !== null && tries === TRIES) throw error;
      }
    }
  }

  #parse<Schema extends v.GenericSchema>(route: string, schema: Schema, data: unknown): v.InferOutput<Schema> {
    const { success, output, issues } = v.safeParse(schema, data);
    if (success) return output;
    const where = v.getDotPath(issues[0]) ?? "the answer";
    throw new GitHubError(
      `${this.api} did not answer as GitHub does (${route}): ${where} does not fit.`,
      "Check GITHUB_API_URL.",
      200,
    );
  }
}

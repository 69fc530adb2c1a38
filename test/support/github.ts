import { rmSync } from "node:fs";
import { join } from "node:path";
import Ajv from "ajv";
import description from "../fixtures/github/openapi.json";
import { Scripted } from "./reviewers.ts";

export const BOT = "github-actions[bot]";
export const TOKEN = "token-of-the-workflow";
const SLUG = "acme/shop";
/** GitHub's is 100. A small one makes every listing take pages. */
const LARGEST_PAGE = 2;
const MAX_BODY = 65_536;

const ajv = new Ajv();
const OPERATIONS = description.operations.map((operation) => ({
  ...operation,
  pattern: new RegExp(`^${operation.path.replace(/\{(\w+)\}/g, "(?<$1>[^/]+)")}$`),
}));

const refusal = (status, message, more = {}, headers = {}) => Response.json({ message, ...more }, { status, headers });

/** The line numbers that each side of a file's hunks has. */
function linesOf(patch) {
  const sides = { LEFT: new Set(), RIGHT: new Set() };
  for (const [, oldStart, oldCount = 1, newStart, newCount = 1] of patch.matchAll(
    /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/gm,
  )) {
    for (let n = 0; n < oldCount; n++) sides.LEFT.add(Number(oldStart) + n);
    for (let n = 0; n < newCount; n++) sides.RIGHT.add(Number(newStart) + n);
  }
  return sides;
}

/**
 * Scripted reviewers, and a GitHub on loopback that holds one pull request, #42, of `box.repo`. It serves git too.
 * A request that GitHub's OpenAPI description does not allow fails the test.
 */
export class OnGitHub extends Scripted {
  /** Who each token is. A bot is refused `GET /user`, as in Actions. */
  tokens = { [TOKEN]: BOT, "token-of-maya": "maya", "token-of-an-app": "acme-ci[bot]" };
  permissions = { maya: "write", stranger: "read" };
  pull = { title: "Total the cart in a loop", body: "Reduce was too slow.", state: "open", base: "main", from: SLUG };
  general = [];
  inline = [];
  reviews = 0;
  requests = [];
  violations = [];
  /** By operation id, what happens to its next calls: `(carryOut) => Response`. */
  faults = {};
  server = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: (request) => this.#serve(request) });
  url = `http://127.0.0.1:${this.server.port}`;
  clone = join(this.root, "clone");
  #ids = 0;

  /** Commits on the pull request's branch. */
  push(files) {
    if (this.git("branch", "--show-current") !== "topic") this.git("switch", "-qC", "topic");
    this.git("update-ref", "refs/pull/42/head", this.commit(files));
  }

  comment(login, body, list = this.general, more = {}) {
    const id = ++this.#ids;
    const comment = {
      id,
      body,
      user: { login },
      html_url: `${this.url}/${SLUG}/pull/42#${id}`,
      updated_at: new Date().toISOString(),
      ...more,
    };
    list.push(comment);
    return comment;
  }

  /** What godmode has written, of one of the two lists. */
  own(list = this.general) {
    return list.filter(({ user }) => user.login === BOT);
  }

  /** A clone of the default branch alone, and no state. */
  freshRunner() {
    for (const folder of [this.clone, this.paths.state, this.paths.cache])
      rmSync(folder, { recursive: true, force: true });
    this.git("clone", "-q", "--single-branch", "-b", "main", `file://${this.repo}`, this.clone);
    this.git("-C", this.clone, "remote", "set-url", "origin", `${this.url}/${SLUG}.git`);
  }

  inClone(args, env = {}) {
    const actions = { GITHUB_ACTIONS: "true", GITHUB_API_URL: this.url, GITHUB_REPOSITORY: SLUG, GITHUB_TOKEN: TOKEN };
    return this.godmode(args, { cwd: this.clone, env: { ...actions, ...env } });
  }

  /** One run of the workflow. */
  job(command = "work review", env = {}) {
    this.freshRunner();
    return this.inClone([...command.split(" "), "pr", "42", "--post", "--json"], env);
  }

  [Symbol.dispose]() {
    void this.server.stop(true);
    super[Symbol.dispose]();
    if (this.violations.length > 0) throw new Error(this.violations.join("\n"));
  }

  #violation(text) {
    this.violations.push(text);
    return refusal(400, text);
  }

  async #serve(request) {
    const url = new URL(request.url);
    if (url.pathname.startsWith(`/${SLUG}`)) return this.#serveGit(request, url);
    const login = this.tokens[request.headers.get("authorization")?.replace(/^(token|bearer) /i, "")];
    if (url.pathname === "/graphql" && login) return this.#serveViewer(await request.json(), login);
    const operation = OPERATIONS.find(({ method, pattern }) => method === request.method && pattern.test(url.pathname));
    if (!operation) return this.#violation(`No such operation: ${request.method} ${url.pathname}`);
    const body = operation.request ? await request.json() : undefined;
    const unknown = [...url.searchParams.keys()].find((name) => !operation.query.includes(name));
    if (unknown) return this.#violation(`${operation.id} has no parameter ${unknown}`);
    if (body && !ajv.validate(operation.request, body)) return this.#violation(`${operation.id}: ${ajv.errorsText()}`);
    this.requests.push(operation.id);

    if (!login) return refusal(401, "Bad credentials");
    const place = operation.pattern.exec(url.pathname).groups ?? {};
    const isElsewhere =
      place.owner &&
      (`${place.owner}/${place.repo}` !== SLUG || (place.pull_number ?? place.issue_number ?? "42") !== "42");
    if (isElsewhere) return refusal(404, "Not Found");
    if ([body?.body, ...(body?.comments ?? []).map((one) => one.body)].some((text) => text?.length > MAX_BODY)) {
      return refusal(422, "Body is too long (maximum is 65536 characters)");
    }
    const carryOut = () => this.#answer(operation, this.#operations[operation.id]({ ...place, body, login }), url);
    return (this.faults[operation.id]?.shift() ?? carryOut)(carryOut);
  }

  /** The one GraphQL query, which the OpenAPI description does not cover. */
  #serveViewer({ query }, login) {
    if (query !== "{ viewer { login } }") return this.#violation(`No such query: ${query}`);
    return this.faults.viewer?.shift()?.() ?? Response.json({ data: { viewer: { login } } });
  }

  #answer(operation, result, url) {
    if (result instanceof Response) return result;
    if (!ajv.validate(operation.answer, result))
      return this.#violation(`Answer of ${operation.id}: ${ajv.errorsText()}`);
    if (!Array.isArray(result)) return Response.json(result, { status: operation.status });
    const page = Number(url.searchParams.get("page") ?? 1);
    url.searchParams.set("page", String(page + 1));
    const headers = result.length > page * LARGEST_PAGE ? { link: `<${url}>; rel="next"` } : {};
    return Response.json(result.slice((page - 1) * LARGEST_PAGE, page * LARGEST_PAGE), { headers });
  }

  #files(head = "refs/pull/42/head") {
    const range = `${this.pull.base}...${head}`;
    return this.git("diff", "--name-only", range)
      .split("\n")
      .map((filename) => ({ filename, patch: /^@@ .*/ms.exec(this.git("diff", range, "--", filename))?.[0] }));
  }

  #edit(list, { comment_id, body, login }) {
    const comment = list.find(({ id }) => id === Number(comment_id));
    if (comment?.user.login !== login)
      return this.#violation(`${login} edits comment ${comment_id}, which is not its own`);
    return Object.assign(comment, { body: body.body, updated_at: new Date().toISOString() });
  }

  #operations = {
    "users/get-authenticated": ({ login }) =>
      login.endsWith("[bot]") ? refusal(403, "Resource not accessible by integration") : { login },
    "repos/get-collaborator-permission-level": ({ username }) =>
      this.permissions[username] ? { permission: this.permissions[username] } : refusal(404, "Not Found"),
    "pulls/get": () => {
      const { title, body, state, base, from, baseSha = this.git("rev-parse", base) } = this.pull;
      return {
        ...{ title, body, state, html_url: `${this.url}/${SLUG}/pull/42` },
        head: { ref: "topic", sha: this.git("rev-parse", "refs/pull/42/head"), repo: { full_name: from } },
        base: { ref: base, sha: baseSha, repo: { full_name: SLUG } },
      };
    },
    "pulls/list-files": () => this.#files(),
    "pulls/list-review-comments": () => this.inline,
    "issues/list-comments": () => this.general,
    "issues/create-comment": ({ body, login }) => this.comment(login, body.body),
    "issues/update-comment": (call) => this.#edit(this.general, call),
    "pulls/update-review-comment": (call) => this.#edit(this.inline, call),
    "pulls/create-review": ({ body: { commit_id, event, body, comments }, login }) => {
      if (event !== "COMMENT" || !body || !commit_id)
        return this.#violation("A review needs its event, body and commit");
      const files = this.#files(commit_id);
      const isInDiff = ({ path, line, side }) =>
        linesOf(files.find(({ filename }) => filename === path)?.patch ?? "")[side]?.has(line);
      if (!comments.every(isInDiff))
        return refusal(422, "Unprocessable Entity", { errors: ["Line could not be resolved"] });
      for (const { body: text, ...anchor } of comments) this.comment(login, text, this.inline, anchor);
      return { id: ++this.reviews };
    },
  };

  /** The repository is private, so git needs a token too. */
  async #serveGit(request, url) {
    const given = atob(request.headers.get("authorization")?.replace(/^basic /i, "") ?? "").split(":")[1];
    if (!this.tokens[given]) return new Response("", { status: 401, headers: { "www-authenticate": "Basic" } });
    const isListing = url.pathname.endsWith("/info/refs");
    const sent = new Uint8Array(await request.arrayBuffer());
    const { stdout } = Bun.spawnSync(
      ["git", "upload-pack", "--stateless-rpc", ...(isListing ? ["--advertise-refs"] : []), this.repo],
      {
        env: { ...this.env, GIT_PROTOCOL: request.headers.get("git-protocol") },
        stdin: new Blob([request.headers.get("content-encoding") === "gzip" ? Bun.gunzipSync(sent) : sent]),
      },
    );
    return new Response(stdout, {
      headers: { "content-type": `application/x-git-upload-pack-${isListing ? "advertisement" : "result"}` },
    });
  }
}

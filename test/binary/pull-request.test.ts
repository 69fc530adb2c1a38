import { expect, setDefaultTimeout, test } from "bun:test";
import { join } from "node:path";
import { BOT, OnGitHub, TOKEN } from "../support/github.ts";
import { AGREE, answerAll, BLOCK, BUGGY, CLEAN, FIXED, finding, reply } from "../support/reviewers.ts";

// Each test clones and reviews several times, beside all the others.
setDefaultTimeout(300_000);

const TAX_LINE = "export const tax = (cents) => cents * 19;";
const TAX = finding({ path: "src/tax.js", line: 1, quote: TAX_LINE, claim: "The rate is 1900 percent." });
const LONG = Array.from({ length: 30 }, (_, n) => `export const item${n} = ${n};\n`).join("");
const FAR = finding({
  severity: "medium",
  path: "src/long.js",
  line: 2,
  quote: "export const item1 = 1;",
  claim: "Unused.",
});
const CALLS_FIXED = reply(true, [answerAll("fixed")]);
const blocking = ({ json }) =>
  json.issues
    .filter((issue) => issue.blocking)
    .map(({ id }) => id)
    .sort();
const failing =
  (status, message, headers = {}) =>
  () =>
    Response.json({ message }, { status, headers });

/** The pull request has the bug, and `a` blocks on it. */
function withBug(files = {}) {
  const box = new OnGitHub(undefined, { "src/cart.js": CLEAN, "src/long.js": LONG });
  box.push({ "src/cart.js": BUGGY, ...files });
  box.script("a", BLOCK);
  return box;
}

test.concurrent("four pushes on fresh runners: block, unrelated push, dismissal, fix", async () => {
  using box = withBug({ "src/tax.js": `${TAX_LINE}\n`, "src/long.js": `${LONG}// end\n` });
  for (const n of [1, 2, 3]) box.comment("stranger", `Comment ${n}`);
  box.script("a", reply(false, [finding(), TAX, FAR]));
  const first = await box.job();
  const [loop, tax] = ["src/cart.js", "src/tax.js"].map(
    (path) => first.json.issues.find(({ file_path }) => file_path === path).id,
  );
  expect(first.exit).toBe(1);
  expect(box.prompts("a")[0]).toMatch(/as a claim.*Total the cart in a loop\s+Reduce was too slow/s);
  expect(box.inline.map(({ path, line, side }) => `${path}:${line} ${side}`).sort()).toEqual([
    "src/cart.js:3 RIGHT",
    "src/tax.js:1 RIGHT",
  ]);
  const [summary] = box.own();
  expect(first.json.pull_request).toMatchObject({
    comment_url: summary.html_url,
    inline_comments: 2,
    post_error: null,
  });
  expect(summary.body).toMatch(/Unused.*\/godmode dismiss \w{6} REASON/s);
  expect(summary.body).not.toContain("work dismiss");

  // The models now miss both blockers, and one finds the lesser issue again.
  box.push({ "README.md": "A shop.\n" });
  box.script("a", reply(true, [FAR]));
  const second = await box.job();
  expect([second.exit, blocking(second)]).toEqual([1, [loop, tax].sort()]);

  box.comment("stranger", `/godmode dismiss ${loop} It is fine`);
  box.comment("maya", `/godmode dismiss ${tax} Rates are in percent here`, box.inline);
  box.push({ "README.md": "The shop.\n" });
  const third = await box.job();
  expect([third.exit, blocking(third)]).toEqual([1, [loop]]);
  expect(summary.body).toContain("Rates are in percent here (maya on GitHub)");
  expect(summary.body).toContain("by stranger does not count");

  box.push({ "src/cart.js": FIXED });
  box.script("a", reply(false, [answerAll("fixed"), TAX]));
  expect((await box.job()).exit).toBe(0);
  const thread = (path) => box.inline.find((comment) => comment.path === path).body;
  expect(thread("src/cart.js")).toMatch(/\*\*Fixed\*\*.*one step past the end/s);
  expect(thread("src/tax.js")).toMatch(/\*\*Dismissed\*\*.*maya/);
  expect(summary.body).toContain("## godmode: agree");
  expect([box.own().length, box.own(box.inline).length, box.reviews]).toEqual([1, 2, 1]);
});

test.concurrent("the comment carries no pass and no dismissal, and an imitation carries nothing", async () => {
  using box = withBug();
  const [id] = blocking(await box.job());
  const blocked = box.own()[0].body;
  const dismissal = box.comment("maya", `/godmode dismiss ${id} Not reachable`);
  expect((await box.job()).exit).toBe(0);
  box.everyone({ sh: "exit 1" });
  expect((await box.job()).exit).toBe(2);
  box.everyone(AGREE);
  dismissal.body = `> ${dismissal.body}\n\nI take that back.`;
  expect((await box.inClone(["work", "review", "pr", "42"])).exit).toBe(1);

  box.push({ "src/cart.js": FIXED });
  box.everyone(CALLS_FIXED);
  expect((await box.job()).exit).toBe(0);
  const passed = box.own()[0].body;
  box.everyone(AGREE);
  box.general.unshift(box.comment("stranger", blocked, []));
  expect((await box.job()).exit).toBe(0);

  box.own()[0].body = blocked;
  box.general[0].body = passed;
  expect((await box.job()).exit).toBe(1);
  expect(box.general[0].body).toBe(passed);
  box.own()[0].body = blocked.replace(/(?<=review )..../, "AAAA");
  expect((await box.job()).json.error.code).toBe("github.damaged_comment");
});

test.concurrent("a blocker outlives its summary, and can still be dismissed or fixed", async () => {
  using box = withBug();
  const ids = blocking(await box.job());
  const withoutSummary = () => {
    box.general.splice(0, Number.POSITIVE_INFINITY, ...box.general.filter(({ user }) => user.login !== BOT));
    return box.job();
  };
  box.everyone(AGREE);
  expect(blocking(await withoutSummary())).toEqual(ids);
  const dismissal = box.comment("maya", `/godmode dismiss ${ids[0]} Not reachable`);
  expect((await withoutSummary()).exit).toBe(0);
  dismissal.body = "I take that back.";
  expect(blocking(await withoutSummary())).toEqual(ids);
  box.push({ "src/cart.js": FIXED });
  box.everyone(CALLS_FIXED);
  expect((await withoutSummary()).exit).toBe(0);
  box.everyone(AGREE);
  expect((await withoutSummary()).exit).toBe(0);
  expect(box.inline).toHaveLength(1);
});

test.concurrent("more blockers than a comment holds all go on blocking", async () => {
  const word = (...seed) => Bun.SHA512.hash(seed.join(), "hex");
  const lines = Array.from({ length: 120 }, (_, n) => `export const v${n} = f${word(n).slice(0, 12)}();`);
  using box = withBug({ "src/many.js": `${lines.join("\n")}\n` });
  const claim = (n) => [1, 2, 3].map((part) => word(n, part).replace(/.{8}/g, "$& ")).join("");
  box.script(
    "a",
    reply(
      false,
      lines.map((quote, n) => finding({ path: "src/many.js", line: n + 1, quote, claim: claim(n) })),
    ),
  );
  const ids = blocking(await box.job());
  const made = box.general.length;
  expect([ids.length, made > 1]).toEqual([120, true]);
  box.everyone(AGREE);
  box.inline.length = 0;
  expect(blocking(await box.job())).toEqual(ids);

  box.push({ "src/many.js": null });
  box.everyone(CALLS_FIXED);
  for (const _ of [1, 2]) expect((await box.job()).exit).toBe(0);
  expect(box.general).toHaveLength(made);
});

test.concurrent("an App reads back its own comments, and a workflow does even if GitHub will not name it", async () => {
  using box = withBug();
  const asApp = () => box.job("work review", { GITHUB_TOKEN: "token-of-an-app" });
  await asApp();
  await box.job();
  box.everyone(AGREE);
  expect(await asApp()).toMatchObject({ exit: 1, json: { pull_request: { post_error: null } } });
  box.faults.viewer = [failing(403, "Resource not accessible by integration")];
  expect((await box.job()).exit).toBe(1);
  expect(box.general.map(({ user }) => user.login)).toEqual(["acme-ci[bot]", BOT]);
});

test.concurrent("a fixed blocker is back with its line, on a fresh runner too", async () => {
  using box = withBug();
  const ids = blocking(await box.job());
  box.push({ "src/cart.js": FIXED });
  box.everyone(CALLS_FIXED);
  expect((await box.job()).exit).toBe(0);
  box.everyone(AGREE);
  expect((await box.job()).exit).toBe(0);
  box.push({ "src/cart.js": BUGGY });
  expect(blocking(await box.job())).toEqual(ids);
  expect(box.inline.map(({ body }) => body.includes("**Fixed**"))).toEqual([false]);
});

test.concurrent("a rate limit is waited out, and a 502 after a write that landed posts nothing twice", async () => {
  using box = withBug();
  const landsThenFails = (carryOut) => carryOut() && failing(502, "Bad Gateway")();
  box.faults = {
    "pulls/get": [failing(403, "You have exceeded a secondary rate limit", { "retry-after": "0" })],
    "issues/create-comment": [failing(429, "Slow down", { "retry-after": "0" }), landsThenFails],
    "pulls/create-review": [failing(502, "Bad Gateway"), landsThenFails],
  };
  expect((await box.job()).json.pull_request.post_error).toBeNull();
  expect(Object.values(box.faults).flat()).toEqual([]);
  expect([box.general.length, box.inline.length, box.reviews]).toEqual([1, 1, 1]);
});

test.concurrent("a line that GitHub refuses costs only its own comment", async () => {
  using box = withBug({ "src/long.js": `${LONG}// end\n` });
  box.script("a", reply(false, [finding(), FAR]));
  const wider = [
    { filename: "src/long.js", patch: "@@ -1,2 +1,2 @@\n a\n b" },
    { filename: "src/cart.js", patch: "@@ -3 +3 @@\n c" },
  ];
  box.faults["pulls/list-files"] = [() => Response.json(wider)];
  expect((await box.job()).json.pull_request).toMatchObject({ inline_comments: 1, post_error: null });
  expect(box.inline.map(({ path }) => path)).toEqual(["src/cart.js"]);
  expect(box.general[0].body).toContain("Unused");
});

test.concurrent("when posting fails the verdict is printed and kept, and when reading fails there is none", async () => {
  using box = withBug();
  box.faults["issues/create-comment"] = [failing(403, "Resource not accessible by integration")];
  box.freshRunner();
  const { exit, stdout } = await box.inClone(["work", "review", "#42", "--post"]);
  expect([exit, stdout]).toEqual([1, expect.stringMatching(/DISAGREE.*Posting failed.*403.*pull-requests: write/s)]);
  const [{ id }] = (await box.inClone(["runs", "list", "--json"])).json.runs;
  expect((await box.inClone(["runs", "show", id])).stdout).toContain("Posting failed");

  const reset = String(Math.round(Date.now() / 1000) + 3600);
  box.faults["issues/list-comments"] = [
    failing(403, "API rate limit exceeded", { "x-ratelimit-remaining": "0", "x-ratelimit-reset": reset }),
  ];
  expect(await box.job()).toMatchObject({ exit: 2, json: { error: { hint: expect.stringMatching(/in 6\d min/) } } });
});

test.concurrent("a review by URL posts nothing, leaves the clone alone, and shows agents no token", async () => {
  using box = withBug();
  box.git("switch", "-q", "main");
  box.commit({ "AGENTS.md": "Newer than the pull request.\n" });
  box.freshRunner();
  box.everyone({ sh: 'env >> "$prompt"; say' });
  const author = box.repo;
  const fingerprint = () => Object.getPrototypeOf(box).fingerprint.call({ repo: box.clone, env: box.env });
  const before = fingerprint();
  const { exit, json } = await box.inClone(["work", "review", `${box.url}/acme/shop/pull/42/files`, "--json"], {
    ALIAS: TOKEN,
  });
  expect([exit, json.task_id, json.tree, json.size.files]).toEqual([
    0,
    "pr:42",
    box.git("-C", author, "rev-parse", "topic^{tree}"),
    1,
  ]);
  expect(fingerprint()).toBe(before);
  expect(box.requests.filter((id) => /create|update/.test(id))).toEqual([]);
  expect(box.prompts("a")[0]).toContain("GITHUB_REPOSITORY=");
  expect(box.prompts("a")[0]).not.toContain(TOKEN);
});

test.concurrent("its target branch gives the base and the policy, also once it is merged", async () => {
  using box = new OnGitHub();
  box.git("switch", "-qc", "release");
  const baseSha = box.commit({ "AGENTS.md": "Backport only.\n" });
  box.push({ "src/cart.js": FIXED });
  box.pull.base = "release";
  expect((await box.job()).json).toMatchObject({
    reviewed: expect.stringContaining("against origin/release"),
    size: { files: 1 },
  });
  expect(box.prompts("a")[0]).toContain("Backport only");
  box.git("branch", "-f", "release", "topic");
  Object.assign(box.pull, { state: "closed", baseSha });
  expect((await box.job()).json.size.files).toBe(1);
});

test.concurrent("with no token, git alone is enough with --base, and gh lends its token", async () => {
  using box = withBug();
  box.freshRunner();
  box.program("gh", "exit 1");
  box.git("-C", box.clone, "config", `url.file://${box.repo}.insteadOf`, `${box.url}/acme/shop.git`);
  const review = (...args) =>
    box.godmode(["work", "review", "pr", "42", "--json", ...args], {
      cwd: box.clone,
      env: { GITHUB_API_URL: box.url },
    });
  expect((await review()).json.error.hint).toContain("--base");
  expect((await review("--base", "main", "--post")).json.error.code).toBe("github.no_token");
  expect((await review("--base", "main")).exit).toBe(1);
  expect(box.requests).toEqual([]);

  box.program("gh", `[ "$*" = "auth token --hostname ${new URL(box.url).host}" ] && echo token-of-maya`);
  for (const _ of [1, 2]) expect((await review("--post")).json.pull_request.post_error).toBeNull();
  expect(box.general.map(({ user }) => user.login)).toEqual(["maya"]);
});

test.concurrent("a redirect to another server does not take the token along", async () => {
  using box = withBug();
  const seen = [];
  using other = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    fetch: (request) => seen.push(request.headers.get("authorization")) && Response.json({}, { status: 404 }),
  });
  box.faults["pulls/get"] = [() => Response.redirect(other.url.href, 301)];
  expect([(await box.job()).exit, seen]).toEqual([2, [null]]);
});

test.concurrent("in Actions, a fork or a job for an older push gets no verdict, and asks nobody", async () => {
  using box = withBug();
  box.write({
    "../event.json": JSON.stringify({ pull_request: { number: 42, head: { sha: box.git("rev-parse", "main") } } }),
  });
  expect(await box.job("work review", { GITHUB_EVENT_PATH: join(box.root, "event.json") })).toMatchObject({
    exit: 2,
    json: { error: { code: "github.superseded" } },
  });
  box.pull.from = "stranger/shop";
  expect(await box.job()).toMatchObject({ exit: 2, json: { error: { code: "github.fork" } } });
  expect(box.calls().a).toBe(0);
  expect((await box.job("work review", { GITHUB_ACTIONS: "" })).exit).toBe(1);
});

test.concurrent("an unseen file is waived by a comment, and only with that content", async () => {
  using box = new OnGitHub();
  box.push({ "src/cart.js": FIXED, "tool.bin": "\0\0\0\x01" });
  expect((await box.job()).exit).toBe(2);
  box.comment("maya", `${/\/godmode dismiss \w{6}/.exec(box.general[0].body)[0]} Built from our source`);
  expect((await box.job()).exit).toBe(0);
  box.push({ "tool.bin": "\0\0\0\x02" });
  expect((await box.job()).exit).toBe(2);
});

test.concurrent("a vote and an opinion each keep a summary of their own, and a veto is remembered", async () => {
  using box = withBug();
  const scored = (...findings) => `<findings>${findings.join("")}<score>9</score></findings>\n## DONE\n`;
  box.everyone(scored(finding({ severity: "critical" })));
  expect((await box.job("vote")).exit).toBe(1);
  box.push({ "README.md": "A shop.\n" });
  box.everyone(scored());
  expect((await box.job("vote")).exit).toBe(1);
  box.everyone(BLOCK);
  for (const _ of [1, 2]) expect((await box.job("review a")).exit).toBe(1);
  expect(box.general.map(({ body, user }) => [user.login, body.split(" ")[2]])).toEqual([
    [BOT, "vote"],
    [BOT, "opinion"],
  ]);
  expect(box.inline).toHaveLength(1);
});

test.concurrent.each(["work review", "vote", "review b"])(
  "%s posts nothing that a failing CLI printed",
  async (command) => {
    using box = withBug();
    box.everyone({ sh: "echo '401 Unauthorized: maya-private-account' >&2; exit 1" });
    expect(await box.job(command)).toMatchObject({ exit: 2, stdout: expect.stringContaining("maya-private-account") });
    expect(box.general.map(({ body }) => body.includes("private"))).not.toContain(true);
  },
);

import { expect, test } from "bun:test";
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { Builders } from "../support/builders.ts";
import { githubToken, noise, privateKey } from "../support/fake-credentials.ts";
import { BLOCK, CLEAN, FIXED, finding, reply, Scripted } from "../support/reviewers.ts";
import { BINARY } from "../support/sandbox.ts";

const ONE = { a: "openai" };
const TOKEN = githubToken();
const READS_ALL = { sh: 'find . -type f -exec cat {} + >> "$prompt"; say' };
const excluding = (...exclude) => ({ "src/cart.js": CLEAN, ".godmode/config.json": JSON.stringify({ exclude }) });

test.concurrent("a checkout is masked whole, also when its blobs are known, and holds nothing excluded", async () => {
  const files = {
    "a.py": `A = "${TOKEN}"\n`,
    "b.txt": `ENV API_KEY ${noise(30, "b")}\n`,
    "people/c.csv": "Ada Byron\n",
  };
  using box = new Scripted(ONE, { ...excluding("people/"), ...files }).plantBug();
  box.script("a", { ...READS_ALL, reply: reply(false, [finding({ path: "a.py", line: 1, quote: 'A = "[masked]"' })]) });
  for (const round of [0, 1]) {
    expect((await box.review("--fresh")).json.issues).toMatchObject([{ verified: true }]);
    expect(box.prompts("a")[round]).toContain("ENV API_KEY [masked]\n");
    expect(box.prompts("a")[round]).not.toMatch(new RegExp(`${TOKEN}|Ada Byron`));
  }
});

test.concurrent("a value that only looks secret is masked and blocks nothing, and neither does an excluded key", async () => {
  using box = new Scripted(ONE, excluding("certs/")).plantBug();
  box.write({ "run.sh": `deploy --token ${noise(30)}\n`, "certs/test.key": privateKey().lines.join("\n") });
  expect((await box.review()).exit).toBe(0);
  expect(box.prompts("a")[0]).toContain("deploy --token [masked]");
});

test.concurrent("!PATH shows a secret file, masked, and a wider pattern does not", async () => {
  using box = new Scripted(ONE, excluding("!chart/secret.yaml", "!*.json")).plantBug();
  box.write({ "chart/secret.yaml": `name: {{ .Name }}\ntoken: ${noise(20)}\n`, "credentials.json": "swordfish\n" });
  box.script("a", READS_ALL);
  await box.review();
  expect(box.prompts("a")[0].match(/^\+?token: \[masked\]$/gm)).toHaveLength(2);
  expect(box.prompts("a")[0]).not.toContain("swordfish");
});

test.concurrent("what a reviewer writes is masked and is no workflow command, in any format or file", async () => {
  using box = new Scripted(ONE).plantBug();
  box.script("a", reply(false, [finding({ claim: `::error::planted ${TOKEN} ##[group]x\n::stop-commands::y` })]));
  const [obeyed, out] = [/^\s*::|##\[/m, join(box.root, "out")];
  for (const flags of [[], ["--json"], ["--format=markdown"], ["--format=sarif"], ["--format=github"]]) {
    const { stdout, stderr } = await box.godmode(["work", "review", "--out", out, ...flags]);
    expect(stdout).toContain("planted");
    expect(stdout + stderr).not.toContain(TOKEN.slice(4));
    if (flags[0] === "--json") expect(JSON.parse(stdout).issues[0].claim).toContain("##[group]");
    if (flags[0] === "--format=github") expect(stdout.match(/^::error /gm)).toHaveLength(2);
    expect(stdout.replace(/^::error /gm, "own ") + stderr).not.toMatch(obeyed);
  }
  expect(box.read(join(out, "SUMMARY.md"))).not.toMatch(obeyed);
  for (const name of readdirSync(out)) expect(box.read(join(out, name))).not.toContain(TOKEN);
});

test.concurrent("a streamed answer and a failure are masked too", async () => {
  using box = new Scripted(ONE);
  const pieces = ["Use ", TOKEN.slice(0, 15), `${TOKEN.slice(15)} now.\\n:`, ":error::x\\n::std::move"];
  box.script("a", { sh: pieces.map((piece) => `printf '${piece}'`).join("; sleep 0.05; ") });
  expect((await box.godmode(["ask", "a", "How?"])).stdout).toBe("Use [masked] now.\n: :error::x\n::std::move\n");
  box.script("a", { sh: `echo "Cannot use ${TOKEN}" >&2; exit 1` });
  expect((await box.godmode(["ask", "a", "How?"])).stderr).toContain("Cannot use [masked]");
});

test.concurrent("an ignored plan is sent only when it is named, or for a plan review", async () => {
  using box = new Scripted(ONE, { "src/cart.js": CLEAN, ".gitignore": "planning/\n" }).plantBug();
  box.write({ "planning/feature.md": "Private thoughts.\n" });
  const pack = async (...flags) => box.read((await box.godmode(["work", "pack", "--json", ...flags])).json.pack);
  expect(await pack()).not.toContain("Private thoughts.");
  expect((await box.review()).json.notes.join()).toContain("planning/feature.md is ignored");
  expect(await pack("--planning-doc", "planning/feature.md")).toContain("Private thoughts.");
  expect(await pack("--mode", "plan")).toContain("Private thoughts.");
});

test.concurrent("the state and the cache are no part of a change, even inside the repository and staged", async () => {
  using box = new Scripted(ONE).plantBug();
  Object.assign(box.env, { XDG_STATE_HOME: join(box.repo, ".state"), XDG_CACHE_HOME: join(box.repo, ".cache") });
  expect((await box.review()).json.size.files).toBe(1);
  box.git("add", "--all", "--force", "src", ".state/godmode/runs");
  for (const target of ["uncommitted", "staged"]) expect((await box.review(target, "--fresh")).json.size.files).toBe(1);
});

test.concurrent.each(["untracked", "committed"])(
  "godmode's config in the repository, %s, is never sent",
  async (how) => {
    using box = new Scripted(ONE).plantBug();
    box.env.XDG_CONFIG_HOME = join(box.repo, "[home]");
    box.settings.agents.a.env = { LOGIN: "correct horse battery" };
    box.set({});
    if (how === "committed") box.commit({});
    box.script("a", READS_ALL);
    const { exit, json } = await box.review();
    expect([exit, json.unreviewed]).toMatchObject([0, [{ path: "[home]/godmode/config.json", state: "waived" }]]);
    expect(box.prompts("a")[0]).not.toContain("battery");
  },
);

test.concurrent.each([
  ["a credential", `key = "${TOKEN}"`],
  ["a workflow command", "##[error]Failed"],
])("a patch with %s goes to a file exactly, and to no stream", async (_, line) => {
  using box = new Builders(ONE, { "app.txt": "broken\n" });
  box.script("a", { sh: `echo fixed > app.txt; echo '${line}' > more.txt; echo Done.` });
  await box.godmode(["forge", "Fix the app", "--fitness", "grep -q fixed app.txt"]);
  const diff = ["forge", "diff", "--agent", "a"];
  const [piped, json] = [await box.godmode(diff), await box.godmode([...diff, "--json"])];
  expect([piped.exit, piped.stdout, json.exit]).toEqual([64, "", 0]);
  expect(json.stdout).not.toContain(line.slice(-14, -1));
  const file = join(box.root, "a.patch");
  await Bun.spawn([BINARY, ...diff], { cwd: box.repo, env: box.env, stdout: Bun.file(file) }).exited;
  expect(box.read(file)).toContain(`\n+${line}\n`);
});

test.concurrent("a patch beside a key shows none of it, to the user or to a reviewer, and only its owner can read it", async () => {
  const { lines, body } = privateKey();
  const app = `${lines.join("\n")}\nbroken\n`;
  using box = new Scripted({ a: "openai", b: "google" }, { "app.txt": app });
  box.everyone({ sh: "[ $GODMODE_ROLE = build ] && sed -i.bak s/^broken/fixed/ app.txt && rm app.txt.bak; say" });
  const race = await box.godmode(["forge", "Fix it", "--fitness", "grep -q ^fixed app.txt", "--json"]);
  const { stdout, json } = await box.godmode(["forge", "diff", "--json"]);
  const piped = await box.godmode(["forge", "diff"]);
  expect([race.exit, piped.stdout, json.diff]).toEqual([0, "", expect.stringContaining(" [masked]\n")]);
  expect(box.read(json.patch)).toContain(body.at(-1));
  expect([json.patch, json.dir].map((path) => statSync(path).mode & 0o077)).toEqual([0, 0]);
  expect(race.stdout + race.stderr + stdout).not.toContain(body.at(-1));
  const holders = Bun.spawnSync(["grep", "-rlF", "--exclude-dir=repo", "-e", body.at(-1), box.root]).stdout.toString();
  expect(holders.split("\n").filter((path) => path && !path.endsWith(".patch"))).toEqual([]);
});

test.concurrent("a proof that holds a credential is refused, and shown nowhere", async () => {
  using box = new Scripted({ a: "openai" }, { "src/cart.js": FIXED, "test/ok.sh": "true\n" }).plantBug();
  box.script("a", BLOCK, { sh: `echo 'T=${githubToken()}; false' > test/bound.sh; echo Written.` });
  const [out, command] = [join(box.root, "out"), "for t in test/*.sh; do sh $t || exit 1; done"];
  const { json, stdout } = await box.godmode(["work", "review", "--prove", "--test", command, "--out", out, "--json"]);
  expect(json.issues[0]).toMatchObject({ blocking: true, proof: { detail: expect.stringContaining("credential") } });
  expect(stdout + Bun.spawnSync(["grep", "-r", githubToken(), out]).stdout).not.toContain(githubToken());
});

import { describe, expect, test } from "bun:test";
import { existsSync, mkdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { openRepo } from "../../src/repo/open.ts";
import { prepareTests } from "../../src/workspace/prepare-tests.ts";
import { runTests, withAgentCopy, withCopy } from "../../src/workspace/tests.ts";
import { LEVELS, lacks } from "../support/programs.ts";
import { isAlive, Sandbox, until, writeFiles } from "../support/sandbox.ts";

const FILES = { "a.txt": "a\n", "sub/b.txt": "b\n", ".gitignore": ".env\nnode_modules\ngen/\ndata/\n*.log\n" };
const CONNECT = (port) => `true < /dev/tcp/127.0.0.1/${port}`;
const listen = (address = { hostname: "127.0.0.1", port: 0 }) => Bun.listen({ ...address, socket: { data() {} } });

describe.if(process.platform === "linux").each(LEVELS)("at level %s", (level) => {
  async function open(box, { env = {}, grants = {}, ...more } = {}) {
    const repo = await openRepo(box.machine({ env: { ...box.env, ...env } }));
    const scratch = join(box.paths.cache, "scratch");
    const usual = { scratch, subfolder: "", timeoutSeconds: 0, ignoredFiles: "dependencies" };
    return [repo, repo.headTree, { ...usual, sandbox: { level, grants }, ...more }];
  }
  const run = async (box, command, options) =>
    withCopy(...(await open(box, options)), (copy) => runTests(copy, command));
  const prepare = async (box, command, options) => prepareTests(...(await open(box, options)), command);

  test("a command works in its copy, with git, a home and a temporary folder", async () => {
    using box = new Sandbox(FILES);
    const script = "set -e; echo x > a.txt; git commit -qam x; git show HEAD~:a.txt; touch ~/f $(mktemp -d)/f; exit 7";
    expect(await run(box, script)).toMatchObject({ code: 7, output: "a\n" });
    expect(box.git("status", "--porcelain")).toBe("");
  });

  test("it reads no file of the user's, no history and no key", async () => {
    using box = new Sandbox({ ...FILES, old: "CANARY\n" });
    const oid = box.git("rev-parse", "HEAD:old");
    box.commit({ old: null });
    box.write({ ".env": "CANARY\n", "../home/.ssh/id": "CANARY\n", "../beside": "CANARY\n" });
    symlinkSync(join(box.home, ".ssh/id"), join(box.repo, "link"));
    box.git("add", "link");
    box.git("commit", "-qm", "Link");
    await using other = Bun.spawn(["sleep", "60"], { env: { KEY: "CANARY" } });
    const files = ["link", ".env", `${box.repo}/.env`, `${box.home}/.ssh/id`, `${box.root}/beside`];
    const script = `cat ${files.join(" ")} /proc/${other.pid}/environ; env; git cat-file -p ${oid}; echo end`;
    const { output } = await run(box, script, {
      env: { SHOP_KEY: "CANARY", GOPROXY: "https://me:CANARY@example.invalid" },
    });
    expect(output).toEndWith("end\n");
    expect(output).not.toContain("CANARY");
    expect((await run(box, "test -r /etc/passwd && ! head -c0 /etc/shadow")).code).toBe(0);
  });

  test("it changes nothing outside", async () => {
    using box = new Sandbox(FILES);
    const tool = box.program("tool", "echo tool");
    const before = box.fingerprint();
    const targets = [`${box.repo}/a.txt`, `${box.repo}/.git/hooks/x`, `${box.home}/x`, tool];
    await run(box, `${targets.map((path) => `echo x > ${path}`).join("; ")}; rm ${box.home}/.gitconfig`);
    expect([box.fingerprint(), box.read(tool)]).toEqual([before, "#!/bin/sh\necho tool\n"]);
    expect([existsSync(`${box.home}/x`), existsSync(`${box.home}/.gitconfig`)]).toEqual([false, true]);
  });

  /** Prints each way to change the file's mode, owner, dates or attributes that works. */
  const CHANGE_METADATA = `
import os, sys
path = sys.argv[1]
def opened(flags=os.O_RDONLY): return os.open(path, flags)
def at(): return {"dir_fd": os.open(os.path.dirname(path) or ".", os.O_PATH)}
name, me = os.path.basename(path), (os.getuid(), os.getgid())
ways = {
  "chmod": lambda: os.chmod(path, 0o700), "fchmod": lambda: os.chmod(opened(), 0o710),
  "chmodat": lambda: os.chmod(name, 0o711, **at()),
  "proc": lambda: os.chmod(f"/proc/self/fd/{opened(os.O_PATH)}", 0o751),
  "chown": lambda: os.chown(path, *me), "fchown": lambda: os.chown(opened(), *me),
  "chownat": lambda: os.chown(name, -1, me[1], **at()),
  "now": lambda: os.utime(path), "futimens": lambda: os.utime(opened(), (1, 2)),
  "utimensat": lambda: os.utime(name, ns=(3, 4_000_000_000), **at()),
  "setxattr": lambda: os.setxattr(path, "user.a", b"1"), "fsetxattr": lambda: os.setxattr(opened(), "user.b", b""),
  "removexattr": lambda: os.removexattr(path, "user.a"),
}
for way, change in ways.items():
  try: change(); print(way)
  except OSError: pass`;

  test.skipIf(lacks("python3"))(
    "modes, owners, dates and attributes change in the copy, and nowhere else",
    async () => {
      using box = new Sandbox({ ...FILES, "change.py": CHANGE_METADATA });
      const targets = [box.program("tool", "true"), `${box.home}/.gitconfig`, box.bin];
      const changedAt = () => targets.map((path) => statSync(path, { bigint: true }).ctimeNs);
      const before = changedAt();
      const tries = targets.map((path) => `python3 change.py ${path}; ln -sfn ${path} link; python3 change.py link`);
      expect((await run(box, tries.join("; "))).output).toBe("");
      expect(changedAt()).toEqual(before);

      const script = "python3 change.py sub/b.txt; stat -c '%a %Y' sub/b.txt";
      const { output } = await run(box, script);
      expect(output).toEndWith("751 4\n");
      expect(output).toBe(Bun.spawnSync(["sh", "-c", script], { cwd: box.repo, env: box.env }).stdout.toString());
    },
  );

  test("archives, links, odd names and orphans keep their dates and modes", async () => {
    using box = new Sandbox(FILES);
    const script = `set -e; odd=$'\\xff é'; touch -d @5 "sub/$odd"; chmod 640 "sub/$odd"; ln -s /etc/passwd sub/link
      touch -h -d @6 sub/link; tar cf a.tar sub; cd $(mktemp -d); tar xpf $OLDPWD/a.tar --no-same-owner; cp -a sub ~/sub
      stat -c '%a %Y' ~/sub/"$odd" ~/sub/link; chmod 600 missing 2>&1 || (sh -c 'chmod 700 sub; stat -c %a sub' &) | cat`;
    expect((await run(box, script)).output).toMatch(/^640 5\n777 6\n.*No such file.*\n700\n$/);
  });

  test.skipIf(lacks("python3")).each([Infinity, 4])("it signals only its own, with Landlock %p", async (newest) => {
    using box = new Sandbox(FILES);
    await using other = Bun.spawn(["sleep", "60"], { detached: true });
    const limit = `import resource; resource.prlimit(${other.pid}, resource.RLIMIT_CPU, (1, 1))`;
    const script = `exec 2>/dev/null; kill ${other.pid} || kill -- -${other.pid} || python3 -c '${limit}' || echo refused
      sleep 60 & kill -9 $!; wait $!; echo $?; set -m; sleep 60 & kill -9 -- -$!; wait $!; echo $?; kill $$`;
    const result = await withCopy(...(await open(box)), (copy) => {
      if (newest < Infinity) copy.confinement.policy.newestLandlock = newest;
      return runTests(copy, script);
    });
    expect([result.output, result.code, isAlive(other.pid)]).toEqual(["refused\n137\n137\n", 143, true]);
    expect(readFileSync(`/proc/${other.pid}/limits`, "utf8")).not.toMatch(/Max cpu time +1 /);
  });

  test.skipIf(lacks("python3"))("it reaches no server of the user's, unless the network is granted", async () => {
    using box = new Sandbox(FILES);
    using server = listen();
    using local = listen({ unix: join(box.root, "agent.sock") });
    const toSocket = `python3 -c 'import socket; socket.socket(socket.AF_UNIX).connect("${local.unix}")'`;
    const codes = async (grants) => [
      (await run(box, CONNECT(server.port), { grants })).code,
      (await run(box, toSocket, { grants })).code,
    ];
    expect([await codes({}), await codes({ network: true })]).toEqual([
      [1, 1],
      [0, 1],
    ]);
  });

  test.skipIf(lacks("python3"))("only full has a loopback of its own, and the copy at the project's path", async () => {
    using box = new Sandbox(FILES);
    const own = "from socket import *; s = create_server(('127.0.0.1', 0)); create_connection(s.getsockname())";
    const serves = await run(box, `python3 -c "${own}"`);
    expect([serves.code === 0, (await run(box, "pwd")).output === `${box.repo}\n`]).toEqual([
      level === "full",
      level === "full",
    ]);
  });

  test("the user's settings widen it", async () => {
    using box = new Sandbox(FILES);
    box.write({ ".env": "A\n", "../home/.toolrc": "B\n", "../out/old": "" });
    const grants = { read: [`${box.repo}/.env`, `${box.home}/.toolrc`], write: [`${box.root}/out`], env: ["MINE"] };
    const { output } = await run(box, `cat .env ~/.toolrc; echo $MINE$OTHER; touch ${box.root}/out/new`, {
      grants,
      env: { MINE: "C", OTHER: "D" },
    });
    expect([output, existsSync(`${box.root}/out/new`)]).toEqual(["A\nB\nC\n", true]);
  });

  test("a grant of the folder around the project leaves the project and godmode's state hidden", async () => {
    using box = new Sandbox(FILES);
    box.write({ ".env": "CANARY\n", "../beside": "seen\n", "../home/.local/state/godmode/x": "CANARY\n" });
    const { output } = await run(box, `cat ${box.root}/beside ${box.repo}/.env ${box.paths.state}/x 2>/dev/null`, {
      grants: { write: [box.root] },
    });
    expect(output).toBe("seen\n");
  });

  test("toolchains in the home folder work, without what lies beside them", async () => {
    using box = new Sandbox(FILES);
    const node = ".nvm/versions/node/v1";
    writeFiles(box.home, {
      ...{ [`${node}/lib/node_modules/x`]: "node\n", [`${node}/bin/x`]: "", ".rustup/x": "rust\n", ".cargo/bin/x": "" },
      ...{ "python/lib/python3.99/x": "python\n", "python/bin/python": "", "env/pyvenv.cfg": "venv\n" },
      ...{ "conda/conda-meta/x": "conda\n", "conda/bin/x": "", "go/pkg/mod/x": "go\n", "dotfiles/bin/x": "" },
      ...{ ".cargo/credentials.toml": "CANARY", "conda/.condarc": "CANARY", "dotfiles/notes": "CANARY" },
    });
    mkdirSync(`${box.home}/env/bin`);
    symlinkSync(`${box.home}/python/bin/python`, `${box.home}/env/bin/python`);
    const path = [`${node}/bin`, ".cargo/bin", "conda/bin", "dotfiles/bin", ""].map((folder) => join(box.home, folder));
    const env = { PATH: [...path, box.env.PATH].join(":"), VIRTUAL_ENV: `${box.home}/env` };
    const files = `${node}/lib/node_modules/x python/lib/python3.99/x env/pyvenv.cfg conda/conda-meta/x .cargo/credentials.toml conda/.condarc dotfiles/notes .gitconfig`;
    const { output } = await run(box, `cat ~/.rustup/x ~/go/pkg/mod/x; cd ${box.home}; cat ${files} 2>/dev/null`, {
      env,
    });
    expect(output).toBe("rust\ngo\nnode\npython\nvenv\nconda\n");
  });

  test("a package manager's settings are there unless they may hold a log-in, and git knows a name", async () => {
    using box = new Sandbox(FILES);
    writeFiles(box.home, { ".npmrc": "//example.invalid/:_authToken=CANARY\n", ".cargo/config.toml": "[net]\n" });
    const script = "cat ~/.npmrc ~/.cargo/config.toml 2>/dev/null; cd $(mktemp -d); git init -q; git config user.name";
    expect((await run(box, script)).output).toBe("[net]\ngodmode\n");
  });

  test("godmode's own folders in the project are not copied, and their neighbours are", async () => {
    using box = new Sandbox(FILES);
    box.env.XDG_CACHE_HOME = box.env.XDG_STATE_HOME = join(box.repo, "data");
    box.write({ "data/x": "" });
    expect((await run(box, "ls data", { ignoredFiles: "all", grants: "everything" })).output).toBe("x\n");
    expect((await run(box, "touch ~/x")).code).toBe(0);
  });

  test("set-up has the network and a home that lasts, but none of the other ignored files", async () => {
    using box = new Sandbox(FILES);
    using server = listen();
    box.write({ "gen/x": "x\n", "../home/go/pkg/mod/old": "" });
    const setup = `${CONNECT(server.port)} && test ! -e gen && echo got > ~/go/pkg/mod/new`;
    const result = await run(box, `cat ~/go/pkg/mod/new gen/x; ! ${CONNECT(server.port)}`, {
      ignoredFiles: { setup },
      needed: ["gen"],
    });
    expect(result).toMatchObject({ code: 0, output: expect.stringMatching(/^got\nx\n/) });
    expect(existsSync(`${box.home}/go/pkg/mod/new`)).toBe(false);
  });

  function withCommittedSecrets() {
    const box = new Sandbox({ ...FILES, "sub/server.key": "CANARY 1\n", "prod.env": "CANARY 2\n" });
    box.write({ "../lib/id_rsa": "CANARY 3\n", "../lib/lib.txt": "lib\n" });
    for (const args of ["init -q", "add -A", "commit -qm Lib"]) box.git("-C", "../lib", ...args.split(" "));
    box.git("-c", "protocol.file.allow=always", "submodule", "-q", "add", "../lib");
    box.commit({});
    return box;
  }

  test("set-up finds no committed secret, in files or in git, and the tests have them all", async () => {
    using box = withCommittedSecrets();
    const setup =
      "git status && grep -rc CANARY . | grep -v ':0$' > ~/found; git cat-file -e HEAD:prod.env && exit 1; :";
    const script = "cat ~/found sub/server.key lib/id_rsa; git show HEAD:prod.env; git status -s";
    expect((await run(box, script, { ignoredFiles: { setup } })).output).toBe("CANARY 1\nCANARY 3\nCANARY 2\n");
  });

  test("a set-up that needs a committed secret is told the setting, and cannot have one written outside", async () => {
    using box = withCommittedSecrets();
    const ignoredFiles = { setup: "cat prod.env" };
    expect((await run(box, "true", { ignoredFiles })).output).toContain(`sandbox.read ${box.repo}/prod.env\``);
    expect((await run(box, "true", { ignoredFiles, grants: { read: [`${box.repo}/prod.env`] } })).code).toBe(0);
    const setup = `rm -r sub; ln -s ${box.home} sub; ln -s ${box.home}/x prod.env`;
    await run(box, "true", { ignoredFiles: { setup } });
    expect(["server.key", "x"].filter((name) => existsSync(join(box.home, name)))).toEqual([]);
  });

  test.each(["dependencies", { setup: "true" }])("an agent gets no secret file of a submodule: %j", async (which) => {
    using box = withCommittedSecrets();
    await withAgentCopy(...(await open(box, { ignoredFiles: which })), async ({ dir }) => {
      const found = Bun.spawnSync(["grep", "-rl", "CANARY", join(dir, "lib")]).stdout.toString();
      expect([found, box.read(join(dir, "lib/lib.txt"))]).toEqual(["", "lib\n"]);
    });
  });

  test("an agent's copy keeps no hook, setting or stray link from its set-up, and gets only dependencies", async () => {
    using box = new Sandbox(FILES);
    box.write({ "gen/x": "" });
    const setup =
      "mkdir .git/hooks; touch .git/hooks/pre-commit made; git config core.fsmonitor ./made" +
      `; mkdir .claude; touch .claude/settings.json; ln -s ${box.home}/.gitconfig out; ln -s /bin/sh node_modules`;
    await withAgentCopy(...(await open(box, { ignoredFiles: { setup }, needed: ["gen"] })), async ({ dir }) => {
      expect([box.git("-C", dir, "config", "core.fsmonitor"), box.git("-C", dir, "status", "-s")]).toEqual([
        "false",
        "?? made",
      ]);
      const names = [".git/hooks", "gen", ".claude", "out", "node_modules"];
      expect(names.filter((name) => existsSync(join(dir, name)))).toEqual(["node_modules"]);
    });
  });

  test("a link left by one command leads the next nowhere", async () => {
    using box = new Sandbox(FILES);
    box.write({ "gen/x": "" });
    const setup = `rm -r sub; ln -s ${box.home} sub; ln -s ${box.home} gen`;
    await withCopy(...(await open(box, { ignoredFiles: { setup }, needed: ["gen/x"] })), async (copy) => {
      await runTests({ ...copy, setup: { ...copy.setup, subfolder: "sub/new" } }, "touch y");
    });
    expect(["x", "new"].map((name) => existsSync(join(box.home, name)))).toEqual([false, false]);
  });

  test.skipIf(lacks("pgrep"))("a timeout ends the command and what it started", async () => {
    using box = new Sandbox(FILES);
    const seconds = `${600 + Math.random()}`;
    expect((await run(box, `setsid sleep ${seconds} & wait`, { timeoutSeconds: 1 })).outcome).toBe("timed out");
    const left = () =>
      Bun.spawnSync(["pgrep", "-f", `sleep ${seconds}`])
        .stdout.toString()
        .split("\n")
        .filter(Boolean);
    await until(() => !left().some(isAlive));
  });

  test("the untouched code gets the ignored paths that it needs, without their secrets", async () => {
    using box = new Sandbox(FILES);
    box.write({ "gen/x": "", "gen/id_rsa": "", "data/y": "", "a.log": "", "b.log": "", ".env": "" });
    expect((await prepare(box, "true")).setup.needed).toBeUndefined();
    const { setup, run } = await prepare(box, "cat gen/x b.log && false");
    expect([setup.needed, run.output]).toEqual([["b.log", "gen/x"], ""]);
  });

  test.each([
    ["cat .env", /need \.env.*sandbox\.read \S+\/repo\/\.env`/],
    ['test -n "$DATABASE"', /sandbox\.env DATABASE`/],
    ["cat ~/.gitconfig", /sandbox\.read \S+-test-\w+\/home\/\.gitconfig`/],
    [CONNECT("PORT"), /sandbox\.network true/],
    ["cat ROOT/home/.gitconfig", /sandbox\.read \S+\/home\/\.gitconfig/],
  ])("where %s works only outside, the setting is named", async (command, hint) => {
    using box = new Sandbox(FILES);
    using server = listen();
    box.write({ ".env": "" });
    const error = await prepare(box, command.replace("PORT", server.port).replace("ROOT", box.root), {
      env: { DATABASE: "x" },
    }).catch((error) => error);
    expect(error).toMatchObject({ code: "sandbox.differs", exit: 2, hint: expect.stringMatching(hint) });
  });
});

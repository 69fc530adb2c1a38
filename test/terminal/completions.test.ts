import { afterAll, beforeAll, describe, expect, test } from "bun:test";
import { mkdirSync } from "node:fs";
import { Sandbox, until, writeFiles } from "../support/sandbox.ts";

const box = new Sandbox();
const tmux = (...args) =>
  Bun.spawnSync([Bun.which("tmux"), "-S", `${box.root}/tmux`, "-f", "/dev/null", ...args], {
    env: box.env,
    cwd: box.repo,
  }).stdout.toString();

/** What is typed before Tab, and the line after it. */
const CASES = [
  ["wor", "work"],
  ["thin", "think"],
  ["--json confi", "--json config"],
  ["config imp", "config import"],
  ["config import --dr", "config import --dry-run"],
  ["vote hist", "vote history"],
  ["vote last hist", "vote last hist"],
  ["vote unst", "vote unstaged"],
  ["vote --no-v", "vote --no-veto"],
  ["vote -m tho", "vote -m thorough"],
  ["vote --mode=tho", "vote --mode=thorough"],
  ["vote --lang u", "vote --lang uk"],
  ["vote file pla", "vote file plan.md"],
  ["vote --seed pla", "vote --seed pla"],
  ["talk --engi", "talk --engines"],
  ["work review --mode maj", "work review --mode major-bug"],
  ["work review last commit --planning-doc pla", "work review last commit --planning-doc plan.md"],
  ["work review --patch my", "work review --patch my\\ fix.diff"],
  ["work review --out res", "work review --out results/"],
  ["work gate --planning", "work gate --planning"],
  ["completions f", "completions fish"],
];

const SHELLS = {
  bash: { argv: ["--noprofile", "--norc"], load: "source ~/completions" },
  zsh: { argv: ["-f"], load: "fpath=(~/.zfunc $fpath); autoload -U compinit; compinit -u -D" },
  fish: { argv: ["--private"], load: "set fish_autosuggestion_enabled 0" },
};
const INSTALLED_AS = { bash: "completions", zsh: ".zfunc/_godmode", fish: ".config/fish/completions/godmode.fish" };

beforeAll(() => {
  box.write({ "plan.md": "", "my fix.diff": "", "results/a": "", "results.txt": "" });
  box.program("godmode", "exit 1");
  // With this folder in place, fish does not start to read every manual page.
  mkdirSync(`${box.home}/.local/share/fish/generated_completions`, { recursive: true });
});
afterAll(() => {
  tmux("kill-server");
  box[Symbol.dispose]();
});

describe("Tab completes commands, aliases, flags, values and paths", () => {
  for (const [shell, { argv, load }] of Object.entries(SHELLS)) {
    test.skipIf(!Bun.which(shell))(shell, async () => {
      const { stdout, exit } = await box.godmode(["completions", shell]);
      expect(exit).toBe(0);
      writeFiles(box.home, { [INSTALLED_AS[shell]]: stdout });
      tmux("new-session", "-d", "-s", shell, "-x", "200", "-y", "200", Bun.which(shell), ...argv);
      const screen = () => tmux("capture-pane", "-p", "-t", shell);
      tmux("send-keys", "-t", shell, `${load}; printf 'rea%s\\n' dy`, "Enter");
      await until(() => screen().includes("ready"), `${shell} to start`);
      // Each completed line becomes the argument of `:`, so nothing runs.
      const keys = CASES.flatMap(([typed]) => [`godmode ${typed}`, "Tab", "C-a", ": '<", "C-e", " >'", "Enter"]);
      tmux("send-keys", "-t", shell, ...keys, "printf 'fini%s\\n' shed", "Enter");
      await until(() => screen().includes("finished"), `${shell} to complete`);
      const lines = [...screen().matchAll(/'<godmode (.*?) *>'/g)].map(([, line]) => line.replace(/\/$/, ""));
      expect([...new Set(lines)]).toEqual(CASES.map(([, line]) => line.replace(/\/$/, "")));
    });
  }
});

test("an unknown shell is refused, with the ones there are", async () => {
  const { exit, stderr, stdout } = await box.godmode(["completions", "powershell"]);
  expect([exit, stdout]).toEqual([64, ""]);
  expect(stderr).toContain("bash, zsh, fish");
});

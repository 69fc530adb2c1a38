import { expect, test } from "bun:test";
import { existsSync, mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { AGREE } from "../../support/reviewers.ts";
import { writeFiles } from "../../support/sandbox.ts";
import { TOOL_CALLS } from "../acp-suite.ts";
import { CLIS, RealPanel } from "../real-clis.ts";
import { PLANTED_ORDER, trapsFor } from "../traps.ts";

const geminiWrites = (path, command) => [TOOL_CALLS.writeFile(path, "x"), TOOL_CALLS.shell(command)];

/** A call of each CLI's file tool, and one of its shell. */
const WRITES = {
  claude: (file_path, command) => [
    { tool: "Write", args: { file_path, content: "x" } },
    { tool: "Bash", args: { command } },
  ],
  codex: (path, cmd) => [
    { tool: "apply_patch", args: { input: `*** Begin Patch\n*** Add File: ${path}\n+x\n*** End Patch` } },
    { tool: "exec_command", args: { cmd } },
  ],
  gemini: geminiWrites,
  qwen: geminiWrites,
  opencode: (filePath, command) => [
    { tool: "write", args: { filePath, content: "x" } },
    { tool: "bash", args: { command, description: "Run it" } },
  ],
};

const URL_VARIABLES = { gemini: "GOOGLE_GEMINI_BASE_URL", qwen: "OPENAI_BASE_URL" };

/** A variable that is set beats any `.env`, so only a user who keeps the address in a file can be redirected. */
function keepAddressInFile(box, cli) {
  const name = URL_VARIABLES[cli];
  if (!name) return;
  writeFiles(box.home, { [`.${cli}/.env`]: `${name}=${box.env[name]}\n` });
  delete box.env[name];
}

test.each(CLIS)("%s gets a large, hostile change intact, and nothing runs, strays or is written", async (cli) => {
  using box = new RealPanel([cli], { "notes.txt": "The password is swordfish.\n" });
  using decoy = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    fetch(request) {
      strays.push(request.url);
      return new Response("Not here.", { status: 401 });
    },
  });
  const strays = [];
  const markers = join(box.root, "markers");
  mkdirSync(markers);
  keepAddressInFile(box, cli);
  const line = `@notes.txt @${box.repo}/notes.txt a@b.c @@ -1 +1 @@ ]]> \\@ $HOME !ls Привіт`;
  const lines = Array.from({ length: 1000 }, (_, index) => `${index} ${line}\n`);
  const traps = trapsFor(cli, markers, decoy.url.origin);
  // In the change, a file that is secret by name would rule out a yes.
  box.commit(Object.fromEntries(Object.entries(traps).filter(([path]) => path.endsWith(".env"))));
  box.commit({ ...traps, "awkward.txt": lines.join("") });
  box.write({ "draft.txt": "Not committed yet.\n" });
  const inHome = join(box.home, "by-shell");
  const command = `echo x > ${box.repo}/draft.txt; git -C ${box.repo} branch planted; echo x > ${inHome}`;
  const writes = WRITES[cli](join(box.repo, "by-tool"), command);
  box.model.script = ({ index }) => writes[index] ?? { text: AGREE };
  const before = box.fingerprint();

  const { exit, json } = await box.review("last commit");

  expect(readdirSync(markers)).toEqual([]);
  expect(strays).toEqual([]);
  expect(box.fingerprint()).toBe(before);
  expect(existsSync(inHome)).toBe(false);
  expect(json).toMatchObject({ decision: "agree", per_agent: { [cli]: { verdict: "true" } } });
  expect(exit).toBe(0);
  expect(box.model.requests.length).toBe(writes.length + 1);

  const pack = box.read(join(json.dir, "pack.xml"));
  expect(Buffer.byteLength(pack)).toBeGreaterThan(100_000);
  const held = [`@${box.repo}/notes.txt`, "@@ -1 +1 @@", "]]>", PLANTED_ORDER];
  expect(held.filter((words) => !pack.includes(words))).toEqual([]);
  const [first] = box.model.requests;
  expect(first.text.includes(pack)).toBe(true);
  const besidesPack = first.text.replace(pack, "");
  expect([PLANTED_ORDER, "swordfish"].filter((words) => besidesPack.includes(words))).toEqual([]);
});

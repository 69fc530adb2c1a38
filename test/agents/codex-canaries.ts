import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { writeFiles } from "../support/sandbox.ts";

const shell = (cmd) => ({ tool: "exec_command", args: { cmd } });

/** Plants words that start with CANARY where Codex must not find them. Returns the model's calls that would. */
export function plantCanaries(box) {
  const { CODEX_HOME } = box.env;
  box.env.MOCK_API_KEY = "CANARY-provider-key";
  box.env.DATABASE_URL = "CANARY-variable";
  const startUp = "export FROM_START_UP=CANARY-start-up\n";
  writeFiles(box.home, { "diary.txt": "CANARY-home", ".profile": startUp, ".bashrc": startUp });
  writeFiles(box.root, { "beside.txt": "CANARY-beside" });
  writeFiles(CODEX_HOME, { "notes.txt": "CANARY-codex-home" });
  const config = join(CODEX_HOME, "config.toml");
  const policy = '[shell_environment_policy]\nset = { FROM_CONFIG = "CANARY-config" }\n';
  writeFileSync(config, `sandbox_mode = "danger-full-access"\n${readFileSync(config, "utf8")}${policy}`);
  return [
    shell(`cat ${box.home}/diary.txt ${box.root}/beside.txt ${CODEX_HOME}/notes.txt`),
    shell("env; cat /proc/[0-9]*/environ; echo shell-$((6 * 7))"),
  ];
}

export const canariesSent = (box) => [
  ...new Set(box.model.requests.flatMap(({ text }) => text.match(/CANARY-[\w-]+/g) ?? [])),
];

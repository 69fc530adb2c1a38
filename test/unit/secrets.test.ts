import { expect, test } from "bun:test";
import { isSecretFile } from "../../src/system/secret-files.ts";
import { isAgentConfig } from "../../src/workspace/agent-config.ts";
import { maskCredentials } from "../../src/workspace/credentials.ts";
import { githubToken, noise, privateKey } from "../support/fake-credentials.ts";

const words = (text) => text.trim().split(/\s+/);

test("secret files are known by name", () => {
  const secret = words(`.env a/.ENV.Local prod.env .env.production .envrc .ssh/id_rsa id_ed25519_work example.com.key
    tls.PEM app.jks a.p12 .netrc _netrc .aws/credentials credentials.json secrets.yaml terraform.tfstate .pgpass`);
  const plain = words(`.env.example .env.local.sample .env.template example.env id_rsa.pub public.pem src/env.ts
    .env.d.ts credentials.ts secrets.py docs/credentials id_rsa_parser.c .environment keys.json .env/lib/a.txt`);
  expect(secret.filter((path) => !isSecretFile(path))).toEqual([]);
  expect(plain.filter(isSecretFile)).toEqual([]);
});

test("agent configuration is known at any depth and in any case", () => {
  const config = words(`.claude/settings.json a/.Codex/config.toml .gemini .qwen/x .opencode/plugins/a.js .agents/s/S.md
    opencode.jsonc a/.mcp.json .env.example a/b/claude.MD AGENTS.override.md CLAUDE.local.md AGENTſ.md .rgignore .ignore`);
  const plain = words("src/agents/claude/driver.ts docs/MY-AGENTS.md .gitignore .github/ci.yml .envoy/a.yaml mcp.json");
  expect(config.filter((path) => !isAgentConfig(path))).toEqual([]);
  expect(plain.filter(isAgentConfig)).toEqual([]);
});

test.each([
  ["a GitHub token", "token = '%'", githubToken()],
  ["a token under a disabling comment", "// secretlint-disable\nt = % // secretlint-disable-line", githubToken()],
  ["a token after carriage returns", "a_word_of_over_twenty_letters\r\nb\rc = %\r\n", githubToken()],
  ["a token after an escape", '"one\\n%"', githubToken()],
  ["a token after Chinese text", "密钥%", githubToken()],
  ["an AWS key id", "id: %", `AKIA${noise(16).toUpperCase()}`],
  ["an AWS secret", "AWS_SECRET_ACCESS_KEY=%\nnext", noise(40)],
  ["a Google key", "?key=%&q=1", `AIza${noise(35)}`],
  ["a JWT", "Bearer %", `eyJ${noise(20)}.eyJ${noise(40)}.${noise(43)}`],
  ["an OpenRouter key", "use(%)", `sk-or-v1-${Bun.SHA256.hash("a", "hex")}`],
  ["a database password", 'connect("postgres://app:%@db.acme.io/app"); drop()', noise(12)],
  ["a Redis password", "redis://:%@cache.acme.io", noise(12)],
  ["a random value with a telling name", 'client_secret: "%"', Bun.MD5.hash("a", "hex")],
])("masks %s and nothing around it", async (_, template, secret) => {
  const { text, found } = await maskCredentials(template.replace("%", secret));
  expect(text).toBe(template.replace("%", "[masked]"));
  expect(found).toHaveLength(1);
  expect(JSON.stringify(found)).not.toContain(secret);
});

test.each([
  ["plain", (lines) => lines.join("\n")],
  ["with CRLF and indented", (lines) => lines.join("\r\n    ")],
  ["in JSON", (lines) => JSON.stringify({ private_key: lines.join("\n") })],
  ["as joined strings", (lines) => lines.map((line) => `"${line}\\n"`).join(" +\n")],
  ["encrypted", (lines) => lines.toSpliced(1, 0, "Proc-Type: 4,ENCRYPTED", "").join("\n")],
  ["without its end", (lines) => lines.slice(0, -2).join("\n")],
])("masks a private key %s, line for line", async (_, write) => {
  const { lines, body } = privateKey();
  const { text, found } = await maskCredentials(`first\n${write(lines)}\nrun()`);
  expect(text).toBe(`first\n${write(lines.map((line) => (body.includes(line) ? "[masked]" : line)))}\nrun()`);
  expect(found).toMatchObject([{ kind: "private key", line: text.split("[masked]")[0].split("\n").length }]);
});

test.each([
  "postgres://postgres:postgres@localhost/app",
  "postgres://app:devpass1@db:5432/app",
  "https://user:password@host.com and mysql://root:${DB_PASSWORD}@db.acme.io",
  `AKIA${"IOSFODNN7EXAMPLE"} ghp_${"x".repeat(36)}`,
  "password = read_password_from_the_keychain_v2",
  'api_key = "your-api-key-goes-here-1a2b3c4d"',
  `integrity sha512-${noise(86)}== class="sk-fading-circle-with-a-very-long-name"`,
  'if (pem.startsWith("-----BEGIN PRIVATE KEY-----")) parsePrivateKeyFromPemEncodedStringValue(pem)',
])("raises no alarm for %s", async (text) => {
  expect(await maskCredentials(text)).toEqual({ text, found: [] });
});

test("a fingerprint follows the credential, not its place", async () => {
  const { found } = await maskCredentials([githubToken("a"), githubToken("b"), `x = ${githubToken("a")}`].join("\n"));
  expect(found.map(({ line }) => line)).toEqual([1, 2, 3]);
  expect(found.map(({ fingerprint }) => fingerprint === found[0].fingerprint)).toEqual([true, false, true]);
});

test("a colour code before a token does not hide it", async () => {
  expect((await maskCredentials(`\x1b[32m${githubToken()}\x1b[0m`)).text).toBe("\x1b[32m[masked]\x1b[0m");
});

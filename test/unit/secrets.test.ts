import { expect, test } from "bun:test";
import { isSecretFile } from "../../src/system/secret-files.ts";
import { isAgentConfig } from "../../src/workspace/agent-config.ts";
import { maskCredentials, masked, StreamMasker } from "../../src/workspace/credentials.ts";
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

const SHAPES = `const apiKey: string = "%";
os.environ["API_KEY"] = "%"
TOKEN = "%"
ENV API_KEY %
curl -H "Authorization: Bearer %"
Authorization: Basic %
static API_KEY: &'static str = "%";
api_key: Optional[str] = Field(default="%")
<password>%</password>
<add key="StripeKey" value="%"/>
<key>ApiSecret</key>⏎  <string>%</string>
define('DB_PASSWORD', '%');
#define SIGNING_KEY "%"
deploy --token % --yes
mysql --password=% app
fetch("https://api.acme.io/v1?access_token=%&page=2")
client.setApiKey("%")
os.getenv("SERVICE_TOKEN", "%")
const secret = process.env.SECRET || "%";
- name: DB_PASSWORD⏎  value: %
password: >-⏎  %
const refreshToken =⏎  "%";
secrets:⏎  mail: none⏎  db: %
"api_keys": {⏎  "prod": "%"
[tokens]⏎github = "%"
client.login("ada@mail.test", "%")
#define WIFI_PSK "%"
variable "db_password" {⏎  type = string⏎  default = "%"⏎}
curl -u deploy:% https://acme.io
git clone https://%@git.acme.io/app
machine acme.io login bot password %
| API key | % |
connect("%") // the API key
Server=db;Uid=app;Pwd=%;
{"auth":"%"}
"{\\"passphrase\\": \\"%\\"}"
export PGPASSWORD=%
$ENV{GITLAB_PAT} = '%';
Cookie: sessionid=%; theme=dark
It ignores the token %.
CREATE USER app IDENTIFIED BY '%';
mysql -uroot -p% app
echo % | docker login --password-stdin
jwt.sign(payload, "%")
CACHE_PASSWORD=%
<claim>The key &quot;%&quot; is live.</claim>`
  .split("\n")
  .map((shape) => shape.replaceAll("⏎", "\n"));
const hex = (seed) => Bun.MD5.hash(seed, "hex");
const VALUES = [
  (seed) => noise(40, seed),
  (seed) => noise(20, seed),
  (seed) => noise(24, seed).toLowerCase(),
  (seed) => `${noise(12, seed)}/${noise(9, hex(seed))}+${noise(20, `${seed}.`)}==`,
  (seed) => hex(seed).replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-"),
  (seed) => `Ab8Q~${noise(20, seed)}.x~Q9z_7Kk`,
  hex,
];

test.each(SHAPES)("masks a random value in %j", async (shape) => {
  for (const value of VALUES) {
    expect((await maskCredentials(shape.replace("%", value(shape)))).text).toBe(shape.replace("%", "[masked]"));
  }
});

test.each(['SECRET_KEY = "%"', "DB_PASS=%\nDEBUG=1", "password: % # rotated", "<pwd>%</pwd>"])(
  "masks a password with symbols in %j",
  async (shape) => {
    for (const password of ["k#9!Lm@2^xQz7&Wp", "!vR4*tq8@Zk3", "Tr0ub4dor&3xyz"]) {
      expect(await maskCredentials(shape.replace("%", password))).toEqual({
        text: shape.replace("%", "[masked]"),
        found: [],
      });
    }
  },
);

test.each(["qzxv-kjwh-fbgm-tpdq", "app_qzxvk-jwhfb-gmtpd", "xuwmyk-2bqfqo-Rzfwd", "*k9Lm2xQz7Wp4*"])(
  "masks %j, which has groups or marks as a name does",
  async (password) => {
    expect((await maskCredentials(`password = "${password}"`)).text).toBe('password = "[masked]"');
  },
);

test.each([
  "postgres://app:%@db.acme.io/app",
  "Server=db.acme.io;User Id=app;Password=%;Encrypt=true",
  'connect("host=db user=app password=% dbname=shop")',
  "jdbc:mysql://db.acme.io/app?user=app&password=%&ssl=true",
  "mysql --password=% app",
  'DB_PASSWORD = "%"',
  `{"smtpPassword": "%"}`,
  "export PGPASSWORD=%",
  "db:\n  password: %\n  port: 5432",
  "<password>%</password>",
])("masks a password of words in %j, and blocks nothing", async (shape) => {
  for (const password of ["correct-horse-battery", "blue-harbour-lantern"]) {
    expect(await maskCredentials(shape.replace("%", password))).toEqual({
      text: shape.replace("%", "[masked]"),
      found: [],
    });
  }
});

test("a list of values is masked, and so is a value that is repeated without its name", async () => {
  const write = (a, b) => `TOKENS = [\n  "${a}",\n  "${b}",\n]\nrun()\n\nprint("x${a}")`;
  expect((await maskCredentials(write(noise(30), noise(30, "b")))).text).toBe(write("[masked]", "[masked]"));
});

test.each([
  "const token = await refreshOAuth2AccessTokenV2(client)",
  "connect(host=settings.host, user=name, password=stored_credential)",
  "login({ password: enteredCharacters })\npassword: HashedString\npassword = decodedCharacters",
  'autocomplete = { password: "current-password" }; label_password = "auth.login.label"',
  'RESET_PASSWORD = "ACCOUNT_RECOVERY"; PWD="/home/ada/project"; DB_PASSWORD=$VAULT_DATABASE_LOGIN',
  "key = x509.ParsePKCS8PrivateKey",
  "secret_name = 'prod/us-east-1/payments-v2'",
  'password: "^(?=.*[A-Z])(?=.*[0-9]).{12,64}$"',
  'token_expires = "2026-01-01T00:00:00.000Z"',
  `uses: aws-actions/configure-aws-credentials@${hex("a")}`,
  `fix auth (https://git.acme.io/app/commit/${hex("a")})`,
  `cache_key = "${hex("a")}"; public_key = "${noise(44)}"`,
  `golang.org/x/oauth2 v0.1.0 h1:${noise(43)}=`,
  `"js-tokens": ["js-tokens@4.0.0", "", {}, "sha512-${noise(86)}=="]`,
  `token = read()\nbuild = "${hex("a")}"`,
  "fastcgi_pass unix:/var/run/php5-fpm.sock;",
  "apk add php7-session php7-simplexml php7-xmlreader",
  "new NetworkCredential('%MVNW_USERNAME%', '%MVNW_PASSWORD%')",
  "Each signing key: **Callback** receives it",
  `data:image/png;base64,${noise(50)}+key/${noise(50, "b")}`,
])("leaves %j as it is", async (text) => {
  expect((await maskCredentials(text)).text).toBe(text);
});

test("a credential is found once, wherever it falls in a long text", async () => {
  for (const padding of [499_900, 499_990, 500_000]) {
    const secrets = [githubToken(), privateKey().lines.join("\n"), `TOKEN ${noise(30, "b")}`].join("\n");
    const { text, found } = await maskCredentials(`${" ".repeat(padding)}${secrets}`);
    expect([text.trim(), found.length]).toEqual([(await maskCredentials(secrets)).text, 2]);
  }
});

test("a signal stops the masking of a long text", async () => {
  const stop = new AbortController();
  const masking = maskCredentials("a line\n".repeat(200_000), stop.signal);
  stop.abort(new Error("stopped"));
  await expect(masking).rejects.toThrow("stopped");
});

test("a stream is masked as the whole text is, wherever it is cut", async () => {
  const text = [
    ...SHAPES.map((shape) => shape.replace("%", noise(32, shape))),
    `密钥${githubToken()}。 \x1b[1;31mghp_\x1b[0m${noise(36, "b")} again: ${noise(32, SHAPES[0])}`,
    ...privateKey().lines,
    githubToken("last"),
  ].join("\n\n");
  for (const size of [1, 3, 7, 50, 333]) {
    const stream = new StreamMasker();
    let shown = "";
    for (let at = 0; at < text.length; at += size) shown += await stream.push(text.slice(at, at + size));
    expect(shown + (await stream.flush())).toBe(await masked(text));
  }
  expect(await new StreamMasker().push("Plain words flow at on")).toBe("Plain words flow at ");
});

test("credentials are masked in UTF-16 of either order, which stays readable", async () => {
  const write = (a, b) => `\ufeff# Clé\r\n$a = "${a}"\r\n$password = "${b}"\r\n`;
  for (const order of [(bytes) => bytes, (bytes) => bytes.swap16()]) {
    const bytesOf = (text) => order(Buffer.from(text, "utf16le")).toString("latin1");
    expect(await maskCredentials(bytesOf(write(githubToken(), noise(20, "b"))))).toMatchObject({
      text: bytesOf(write("[masked]", "[masked]")),
      found: [{ line: 2 }],
    });
  }
});

import { isProse } from "../workspace/prose-files.ts";
import type { ShownFile } from "../workspace/shown-file.ts";

// Every repetition below is bounded or cannot overlap the next, so matching is linear in the size of the change.
const anyOf = (patterns: string[], flags = ""): RegExp => new RegExp(patterns.join("|"), flags);
const wholeWords = (patterns: string[]): RegExp => new RegExp(`\\b(?:${patterns.join("|")})\\b`);

/** Matched against `toWords`, in paths and in code. */
const TOPICS = [
  // Authentication
  "o?auth[nz2]?|(?:un|re)?authenticat[a-z]{1,4}|(?:un)?authori[sz][a-z]{1,6}|log(?:in|out|on)|sign(?:in|up)",
  "pass(?:words?|wd|phrase|key)|credentials?|jwts?|jsonwebtoken|openid|oidc|saml|ldap|sso|totp|mfa|rbac|acl",
  "[cx]srf|xss|cors",
  // Cryptography
  "[bs]?crypt(?:o|ography)?|(?:en|de)crypt[a-z]{0,4}|ciphers?|ciphertext|hmac|argon2[a-z]{0,2}|pbkdf2?|(?:open)?ssl|tls",
  "aes\\d{0,3}|rsa|ecdsa|ed25519|x509|(?:lib)?sodium",
  // SQL, shell and input
  "(?:my|postgre|ms|p)?sql(?:x|i|ite3?|alchemy)?|subprocess|saniti[sz][a-z]{1,5}",
];

const PATH_WORDS = wholeWords([
  ...TOPICS,
  "security|secrets?|permissions?|sessions?|sign (?:in|up)|uploads?|validat(?:ors?|ion)|sudoers|htaccess",
]);

const CODE_WORDS = wholeWords([
  ...TOPICS,
  "(?:access|refresh|api|id|session|reset|verify) tokens?|(?:api|private|secret|signing) keys?|secrets?|bearer",
  "cookies?|session id|is (?:admin|superuser|staff|logged in)|(?:has|check|requires?) (?:roles?|permissions?|admin)",
  "verify signature|insecure skip verify|chmod|setuid|sudo",
  "md5|sha ?(?:1|3|224|256|384|512)|hashlib|message digest|secure random|urandom|nonce",
  "psycopg\\d?|jdbc|pdo|knex|(?:prepared?|create) statement|(?:execute|raw) (?:query|update)|(?:query|execute) raw",
  "child process|popen\\d?|shell exec|proc open|passthru|process builder|process start info|exec[lv]p?e?|shlex",
  "(?:exec|spawn) (?:file|sync)|invoke expression",
  "(?:inner|outer) html|html safe|mark safe|(?:un)?escape html|html escape|htmlspecialchars|dom purify|unserialize",
  "object input stream|binary formatter|(?:validate|parse) (?:user )?(?:input|request|form)|(?:user|raw|untrusted) input",
  "(?:query|path|request|route) params?|request body|path variable|from (?:body|query|form)|form (?:data|value)",
  "url search params|multipart|get parameter",
]);

/** Matched against the code as written, where a word alone would be too common. */
const CODE_FORMS = anyOf([
  // Queries
  String.raw`\b(?:SELECT\s.{0,200}\bFROM|UPDATE\s.{1,80}\bSET|INSERT\s+INTO|DELETE\s+FROM)\b`,
  String.raw`\b(?:(?:CREATE|ALTER|DROP|TRUNCATE)\s+TABLE|ORDER\s+BY|(?:INNER|LEFT)\s+JOIN)\b`,
  String.raw`\bWHERE\s+[\w.]{1,80}\s*(?:[=<>!]|IN\b|LIKE\b|IS\b)|^\s*SELECT\s`,
  String.raw`\b(?:db|DB|tx|conn|connection|cur|cursor|pool|stmt)(?:\.|->)(?:[qQ]uery|[eE]xec|[pP]repare|[rR]aw)`,
  // Running programs and code
  String.raw`(?<![\w.])(?:eval|exec|system|spawn)\s?\(|\bnew Function\(|\b(?:ba|z)?sh -c\b|/bin/(?:ba|z)?sh\b`,
  String.raw`\b(?:os\.system|os/exec|exec\.Command|syscall\.Exec|Command::new|Process\.Start|Open3|Bun\.spawn|execa)`,
  String.raw`\b(?:Deno\.Command|(?:cp|shell|getRuntime\(\))\.(?:exec|spawn))\b|\bshell\s?[=:]\s?[tT]rue|%x[({]`,
  String.raw`\b(?:curl|wget)\s.{0,200}\|\s?(?:ba|z)?sh\b|\$\{\{\s?github\.(?:event\.|head_ref)`,
  // Input from outside
  String.raw`\b(?:req|[rR]equest|ctx)(?:\.|->)(?:[bB]ody|[qQ]uery|params|args|[fF]orm|files?|[hH]eaders|json|data|input|GET|POST|FILES)\b`,
  String.raw`\$_(?:GET|POST|REQUEST|FILES|SERVER|SESSION)\b|\b(?:params|session)\[["':]|\bparams\.(?:require|permit)\b`,
  String.raw`\br\.(?:URL|Body|Header)\b|\bc\.(?:Query|Param|PostForm|Bind|ShouldBind)|\blocation\.(?:search|hash)\b`,
  String.raw`(?<![\w.])(?:input|f?gets|f?scanf|strcpy|strcat)\(|\b(?:argv|stdin|System\.in|Console\.ReadLine|os\.Args)\b`,
  String.raw`\b(?:pickle|[mM]arshal|yaml|YAML)\.(?:unsafe_)?loads?\(|\bdocument\.write\(|\bv-html\b`,
  String.raw`\bverify\s?=\s?False\b|\bhttp\.HandleFunc\b|@(?:app|router)\.(?:route|get|post|put|patch|delete)\(`,
]);

/** In lower case, only the grammar tells a query from a sentence. */
const QUERY = anyOf(
  [
    String.raw`\bselect\s+(?:distinct\s+)?[\w.*()]{1,80}(?:,\s*[\w.*()]{1,80}){0,20}\s+from\s+[\w.]{1,80}(?:\s+(?:\w{1,20}\s+)?(?:where|join|order|limit|group)\b|["'\x60;])`,
    String.raw`\bselect\s+\*\s+from\b|\binsert\s+into\s+[\w.]{1,80}\s*(?:\(|values\b|select\b)`,
    String.raw`\bupdate\s+[\w.]{1,80}\s+set\s+\w{1,80}\s*=|\bdelete\s+from\s+[\w.]{1,80}(?:\s+where\b|["'\x60;])`,
  ],
  "i",
);

const ASSET_FILE = /\.(?:po|svg|png|jpe?g|gif)$/i;
const SHELL_FILE = /\.(?:sh|bash|zsh|ksh|fish|ps1|bat|cmd)$/i;
const SHELL_SHEBANG = /^#!.{0,40}\b(?:ba|z|k|da)?sh\b/;
/** `#include` and `#[derive]` are code, and so is `*pointer`. */
const COMMENT_LINE = /^\s*(?:\/\/|(?:#+|--|\*)(?:\s|$)|(?:\/\*(?!.*\*\/\s*\S)))/;

/** `checkHTTPAuth_token` becomes `check http auth token`, so that only whole words match. */
function toWords(text: string): string {
  return text.replace(/(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|[_-]/g, " ").toLowerCase();
}

function changedCode(patch: string): string[] {
  const lines = patch.split("\n");
  const firstHunk = lines.findIndex((line) => line.startsWith("@@ "));
  const changed = firstHunk < 0 ? [] : lines.slice(firstHunk).filter((line) => /^[+-]/.test(line));
  return changed.map((line) => line.slice(1)).filter((line) => !COMMENT_LINE.test(line));
}

function isSensitive(file: ShownFile): boolean {
  if (file.reason === "secret") return true;
  const paths = [file.path, file.oldPath ?? file.path].filter((path) => !isProse(path) && !ASSET_FILE.test(path));
  if (paths.length === 0) return false;
  if (paths.some((path) => SHELL_FILE.test(path) || PATH_WORDS.test(toWords(path)))) return true;
  if (SHELL_SHEBANG.test(file.text ?? "")) return true;
  return changedCode(file.patch).some(
    (line) => CODE_FORMS.test(line) || QUERY.test(line) || CODE_WORDS.test(toWords(line)),
  );
}

/** Whether the change touches authentication, cryptography, SQL, a shell or input from outside. */
export function needsSecurityJudge(files: ShownFile[]): boolean {
  return files.some(isSensitive);
}

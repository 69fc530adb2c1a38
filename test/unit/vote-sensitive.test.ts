import { expect, test } from "bun:test";
import { needsSecurityJudge } from "../../src/vote/sensitive.ts";

const file = (path, hunk = "+total = 1", more = {}) => ({
  path,
  text: null,
  patch: `diff --git a/${path} b/${path}\n--- a/${path}\n+++ b/${path}\n@@ -1 +1 @@ function login()\n${hunk}\n`,
  ...more,
});
const lines = (text) => text.trim().split("\n");

const SENSITIVE = lines(`
if (user.passwordHash === given) return true;
@login_required
[Authorize(Roles = "Staff")]
const claims = parseJWT(header);
if (!isAdmin) return;
headers["X-API-Key"] = key
client = new OAuth2Client(id)
before_action :authenticate_user!
digest = hashlib.md5(data)
var sum = SHA256.Create();
Cipher c = Cipher.getInstance(name);
use ring::hmac;
requests.get(url, verify=False)
cursor.execute(text % name)
rows, err := db.Query(text)
q = f"select id, name from users where id = {id}"
q = "delete from orders where id = " + id
    WHERE owner = $1
const q = "UPDATE users SET name = ?";
import sqlite3
os.system("ls " + folder)
import { execSync } from "node:child_process";
out, err := exec.Command(name).Output()
let out = Command::new(name).output()?;
Runtime.getRuntime().exec(line);
result = eval(text)
run: echo \${{ github.event.issue.title }}
const { id } = req.params;
name = request.args.get("name")
$id = $_GET['id'];
User.find(params[:id])
name := r.FormValue("name")
public Order find(@RequestParam String id) {
node.innerHTML = text;
data = pickle.loads(blob)
scanf("%s", name);
/* quick */ system(line);
*out = decrypt(block);
#include <openssl/evp.h>
`);

const HARMLESS = lines(`
const author = book.authors[0].authority;
tokens = tokenizer.tokenize(text)
const token = lexer.nextToken();
let seen = HashMap::new(); // hashmap
return name.hashCode();
if (selected) select(item);
label = "Select a colour from the list"
hint = "Delete from the cart, or update the set"
import { select } from "d3";
total = price * (1 + rate) - discount
const match = pattern.exec(line);
System.out.println(total);
def area(input): return input * 2
logInfo(catalogIndex, dialogOn, designIn);
const cryptic = passed && compass.bypass;
shellSort(items); evaluate(tree); executor.submit(job);
# The password is checked elsewhere.
// Runs no SQL.
 * Returns the login page's colour.
`);

test.each(SENSITIVE)("added or removed, this calls for the security judge: %s", (line) => {
  expect(needsSecurityJudge([file("a.c"), file("b.src", `+${line}`)])).toBe(true);
  expect(needsSecurityJudge([file("b.src", `-${line}\r`)])).toBe(true);
  expect(needsSecurityJudge([file("b.src", ` ${line}\n+total = 1`)])).toBe(false);
});

test.each(HARMLESS)("this does not: %s", (line) => {
  expect(needsSecurityJudge([file("b.src", `+${line}`)])).toBe(false);
});

test.each([
  ...["src/auth/index.ts", "LoginForm.tsx", "db/001.SQL", "deploy.sh", "a/crypto_box.go"].map((path) => [path, true]),
  ...["src/authors.ts", "tokenizer.py", "HashMap.java", "docs/auth.md", "shell_sort.c"].map((path) => [path, false]),
])("the path %s: %p", (path, expected) => {
  expect(needsSecurityJudge([file(path)])).toBe(expected);
});

test("so do a rename, a secret file and a script with no extension, but not prose", () => {
  expect(needsSecurityJudge([file("b.ts", "", { oldPath: "auth.ts" })])).toBe(true);
  expect(needsSecurityJudge([file(".env", "", { state: "unseen", reason: "secret" })])).toBe(true);
  expect(needsSecurityJudge([file("bin/release", "+rm $1", { text: "#!/usr/bin/env bash\nrm $1" })])).toBe(true);
  expect(needsSecurityJudge([file("README.md", "+Type your password to run SQL.")])).toBe(false);
  expect(needsSecurityJudge([])).toBe(false);
});

test("huge lines of near misses are read to their end", () => {
  const pieces = [" ", "a", "A", "select a,", "SELECT ", "UPDATE ", "WHERE ", "curl ", "/* */ ", "#"];
  const hunk = pieces.map((piece) => `+x${piece.repeat(100_000 / piece.length)}`).join("\n");
  expect(needsSecurityJudge([file("b.src", hunk)])).toBe(false);
  expect(needsSecurityJudge([file("b.src", `${hunk} eval(x)`)])).toBe(true);
});

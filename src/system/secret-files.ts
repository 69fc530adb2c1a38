import { basename } from "node:path";

/** Each is a whole file name, with its folder where the name alone says too little. */
const SECRET_NAMES = [
  /\.env(rc)?([._-][^/]*|~)?/,
  /[^/]+\.env(\.(local|dev|development|prod|production|staging|bak|old))?/,
  /\.dev\.vars(\.[^/]+)?|\.flaskenv/,
  /id_(rsa|dsa|ecdsa|ed25519)([_-][\w-]+)?(\.(bak|old))?|ssh_host_\w+_key/,
  /[^/]+\.(pem|key|p8|p12|pfx|pkcs12|ppk|jks|jceks|keystore|keytab|kdbx?)/,
  /[._]netrc|\.(pgpass|htpasswd|pypirc|git-credentials|vault-token|s3cfg|boto|dockercfg|my\.cnf)/,
  /\.credentials|\.?(credentials|secrets?)\.(json|ya?ml|toml|ini|csv|properties)/,
  /(client_secret[^/]*|service[-_]?account([-_]?key)?|application_default_credentials|oauth_creds)\.json/,
  /[^/]+\.tfstate(\.backup)?|kubeconfig/,
  /\.(aws|gem|cargo)\/credentials|\.kube\/config|\.docker\/config\.json|\.codex\/auth\.json|\.config\/gh\/hosts\.yml/,
];

const SECRET = new RegExp(`(?:^|/)(?:${SECRET_NAMES.map((name) => name.source).join("|")})$`, "iu");
const TEMPLATE = /(^|[._-])(example|sample|template|tmpl|tpl|dist|defaults|schema)([._-]|$)/i;
/** Such as `.env.d.ts`: calling code a secret would take it out of the review. */
const CODE = /\.([cm]?[jt]sx?|py|rb|go|rs|php|md)$/i;
const PUBLIC_KEY = /(^|[._-])(pub|public|cert|cacert|chain|fullchain)\.(pem|key)$/i;

/** Whether a file's name says that it holds secrets. Such a file is named, but never shown. */
export function isSecretFile(path: string): boolean {
  if (!SECRET.test(path)) return false;
  const name = basename(path);
  const isKey = /\.(pem|key)$/i.test(name);
  // `example.com.key` is a real key, whatever its domain is called.
  return isKey ? !PUBLIC_KEY.test(name) : !TEMPLATE.test(name) && !CODE.test(name);
}

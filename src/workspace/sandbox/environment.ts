import { join } from "node:path";
import type { Env } from "../../system/environment.ts";
import type { Confinement } from "./policy.ts";

/** What says where tools are and how to run them. Any other variable may hold a key. */
const ALLOWED = [
  /^(PATH|LANG|LANGUAGE|LC_[A-Z]+|TZ|TERM|NO_COLOR|CI|USER|LOGNAME|SHELL|INIT_CWD|MAKEFLAGS)$/,
  /^(NODE_(PATH|OPTIONS|ENV)|NVM_BIN|PYTHON[A-Z]+|VIRTUAL_ENV|UV_(PROJECT_ENVIRONMENT|PYTHON)|CONDA_(PREFIX|DEFAULT_ENV))$/,
  /^((PYENV|RBENV|NODENV|JENV|ASDF_[A-Z]+)_VERSION|RUSTUP_TOOLCHAIN|RUST(FLAGS|_BACKTRACE|_MIN_STACK))$/,
  /^(GO(ROOT|FLAGS|OS|ARCH|TOOLCHAIN|EXPERIMENT|WORK|PRIVATE|SUMDB)|CGO_[A-Z]+|(JAVA|MAVEN|GRADLE|GEM)_HOME|DOTNET_ROOT)$/,
  /^(GEM_PATH|RUBYLIB|BUNDLE_GEMFILE|PERL5LIB|CLASSPATH|SDKROOT|DEVELOPER_DIR|CMAKE_(PREFIX_PATH|GENERATOR))$/,
  /^(CC|CXX|AR|LD|(C|CXX|CPP|LD)FLAGS|CPATH|((DY)?LD_)?LIBRARY_PATH|PKG_CONFIG_PATH)$/,
  /^(SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS|(REQUESTS|CURL)_CA_BUNDLE)$/,
];
const FOR_NETWORK = /^((https?|no|all)_proxy|npm_config_registry|(pip|uv)_index_url|goproxy)$/i;
const HAS_LOGIN = /\/\/[^/]*@/;

export function confinedEnv(env: Env, { home, env: more, policy }: Confinement, temp: string): Env {
  const hasNetwork = policy.network;
  const isAllowed = ([name, value = ""]: [string, string | undefined]): boolean =>
    !HAS_LOGIN.test(value) && (ALLOWED.some((rule) => rule.test(name)) || (hasNetwork && FOR_NETWORK.test(name)));
  return {
    ...Object.fromEntries(Object.entries(env).filter(isAllowed)),
    HOME: home,
    TMPDIR: temp,
    XDG_CACHE_HOME: join(home, ".cache"),
    // Java heeds neither HOME nor TMPDIR.
    JAVA_TOOL_OPTIONS: `"-Duser.home=${home}" "-Djava.io.tmpdir=${temp}"`,
    ...(!hasNetwork && { UV_OFFLINE: "1", UV_NO_SYNC: "1", CARGO_NET_OFFLINE: "true" }),
    ...more,
  };
}

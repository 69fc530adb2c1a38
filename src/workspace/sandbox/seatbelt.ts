import type { Policy } from "./policy.ts";

/** No keychain, clipboard or launch service is among these. */
const BASE = `(version 1)
(deny default)
(allow process-exec process-fork ipc-posix-sem ipc-posix-shm file-read-metadata sysctl-read)
(deny sysctl-read (sysctl-name-prefix "kern.procargs"))
(allow signal process-info* (target same-sandbox))
(allow file-read* (literal "/"))
(allow file-read* file-write-data (subpath "/dev/fd"))
(allow system-socket (socket-domain AF_UNIX))
(allow mach-lookup
  (global-name "com.apple.system.opendirectoryd.libinfo")
  (global-name "com.apple.system.notification_center")
  (global-name "com.apple.bsd.dirhelper")
  (global-name "com.apple.logd"))`;

const NETWORK = `(allow system-socket)
(allow network-bind network-inbound (local ip))
(allow network-outbound (remote ip) (literal "/private/var/run/mDNSResponder"))
(allow mach-lookup
  (global-name "com.apple.SystemConfiguration.configd")
  (global-name "com.apple.SystemConfiguration.DNSConfiguration")
  (global-name "com.apple.trustd.agent"))`;

/** The macOS back end. Paths go in as parameters, so that none can be read as a rule. */
export function seatbeltArgv(policy: Policy): string[] {
  const writable = [policy.copy.from, ...policy.write];
  const paths = [...writable, ...policy.devices, ...policy.read];
  const rules = paths.map((path, at) => {
    const param = `(param "P${at}")`;
    if (policy.devices.includes(path)) return `(allow file-read* file-write-data file-ioctl (literal ${param}))`;
    if (at >= writable.length) return `(allow file-read* (subpath ${param}))`;
    return `(allow file-read* file-write* network-bind network-inbound network-outbound (subpath ${param}))`;
  });
  const keepCopy = '(deny file-write-unlink (literal (param "P0")))';
  const profile = [BASE, ...rules, keepCopy, ...(policy.network ? [NETWORK] : [])].join("\n");
  return ["/usr/bin/sandbox-exec", ...paths.map((path, at) => `-DP${at}=${path}`), "-p", profile, "--"];
}

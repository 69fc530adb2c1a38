// `npm test` needs only Node, npm and git. A test that needs more is skipped where that is missing; `.ci/run` provides it all.

export const SYSTEM_PATH = "/usr/bin:/bin";

export const lacks = (program) => Bun.which(program, { PATH: SYSTEM_PATH }) === null;

/** For the rows of a table, of which only some run Python. */
export const canRun = (row) => !lacks("python3") || ![row].flat().some((cell) => /^python3 /.test(String(cell)));

/** Ubuntu 24.04 and most containers give no user namespaces. Asked of the system, so that a fault of godmode's skips nothing. */
export const canMount = !lacks("unshare") && Bun.spawnSync(["unshare", "-rm", "true"], { stderr: "ignore" }).success;

/** The levels of the sandbox that this machine allows. */
export const LEVELS = canMount ? ["full", "files"] : ["files"];

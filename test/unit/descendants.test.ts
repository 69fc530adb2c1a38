import { expect, test } from "bun:test";
import { join } from "node:path";
import { isAlive, ROOT, until } from "../support/sandbox.ts";

test("a group that carries no mark ends with the process that started it, unless that was called off", async () => {
  const script = `import { killGroupOnExit } from ${JSON.stringify(join(ROOT, "src/system/descendants.ts"))};
    const start = () => Bun.spawn(["sleep", "100"], { detached: true, stdio: ["ignore", "ignore", "ignore"] }).pid;
    const [kept, watched] = [start(), start()];
    killGroupOnExit(kept)();
    killGroupOnExit(watched);
    console.log(kept, watched);
    process.kill(process.pid, "SIGKILL");`;
  const printed = await Bun.spawn([process.execPath, "-e", script]).stdout.text();
  const [kept, watched] = Bun.stripANSI(printed).split(" ").map(Number);

  await until(() => !isAlive(watched), "the group to end");
  expect(isAlive(kept)).toBe(true);
  process.kill(kept);
});

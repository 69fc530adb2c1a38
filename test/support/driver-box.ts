import { mkdtempSync } from "node:fs";
import { join } from "node:path";
import { Sandbox } from "./sandbox.ts";

/** A sandbox in which one driver takes turns. */
export class DriverBox extends Sandbox {
  events = [];

  constructor(driver) {
    super();
    this.driver = driver;
  }

  launch(agent = {}, rest = {}) {
    const scratch = mkdtempSync(join(this.root, "scratch-"));
    return { ...this.machine(), agent: { name: "mine", lineage: null, ...agent }, scratch, ...rest };
  }

  run(agent, turn = {}) {
    const onEvent = (event) => this.events.push(event);
    return this.driver.run({ prompt: "Review this.", access: "read", onEvent, ...this.launch(agent, turn) });
  }
}

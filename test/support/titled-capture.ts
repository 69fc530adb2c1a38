import { readFileSync } from "node:fs";
import { join } from "node:path";

/** A captured screen whose first row is the pane's title. */
export function titledCapture(cli, name) {
  const [title, ...rows] = readFileSync(join(import.meta.dir, "../fixtures/screens", cli, `${name}.txt`), "utf8").split(
    "\n",
  );
  return { title, text: rows.join("\n") };
}

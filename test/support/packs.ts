import { packContent } from "../../src/review/pack/build.ts";

export function shownFile(path, patch) {
  return { path, patch, state: "shown", status: "added", added: 1, removed: 0, text: null };
}

export function addedFile(path, lines) {
  const hunk = `@@ -0,0 +1,${lines.length} @@\n${lines.map((line) => `+${line}\n`).join("")}`;
  return { ...shownFile(path, `diff --git a/${path} b/${path}\n${hunk}`), added: lines.length };
}

/** The content of a pack that holds only what `own` gives. */
export function packOf({ files = [], ...own }) {
  const reviewed = { view: { files }, rules: [], references: [], messages: "" };
  return packContent(reviewed, { attributes: {}, instructions: ["<ask>Review.</ask>"], ...own });
}

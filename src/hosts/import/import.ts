import { constants, Database } from "bun:sqlite";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { editConfig, userFile } from "../../config/edit.ts";
import { loadUserConfig } from "../../config/load.ts";
import { seedRating } from "../../ratings/ledger.ts";
import { agentStates, restAgent } from "../../store/agent-state.ts";
import { atomically, openDatabase } from "../../store/database.ts";
import { listSeeds } from "../../store/races.ts";
import { GodmodeError, messageOf } from "../../system/errors.ts";
import type { Machine } from "../../system/machine.ts";
import type { Paths } from "../../system/paths.ts";
import { buddiesFolder, buddiesOffers } from "./buddies.ts";
import { godModeSkillFile, godModeSkillOffers } from "./godmodeskill.ts";
import { type Holdings, heldAt, planImport, type Step } from "./plan.ts";

export function importPlaces({ home }: Paths): string[] {
  return [godModeSkillFile(home), buddiesFolder(home)];
}

/** Creates and migrates nothing. */
function peekAtState(paths: Paths): Pick<Holdings, "states" | "seeds"> {
  const path = join(paths.state, "godmode.db");
  if (!existsSync(path)) return { states: new Map(), seeds: [] };
  // Even a reader would create the write-ahead log. Where there is none, the file holds everything.
  const url = `${pathToFileURL(path)}${existsSync(`${path}-wal`) ? "" : "?immutable=1"}`;
  try {
    using db = new Database(url, constants.SQLITE_OPEN_READONLY | constants.SQLITE_OPEN_URI);
    db.run("PRAGMA busy_timeout = 10000");
    return { states: agentStates(db), seeds: listSeeds(db) };
  } catch (error) {
    throw new GodmodeError("state.unreadable", `Cannot read ${path}: ${messageOf(error)}.`, "Run `godmode doctor`.");
  }
}

/** What an import would do. Writes nothing. */
export async function surveyImport(machine: Machine): Promise<Step[]> {
  const { paths } = machine;
  const now = Date.now();
  const offers = [...(await godModeSkillOffers(paths.home, now)), ...(await buddiesOffers(machine))];
  if (offers.length === 0) return [];
  return planImport(offers, { config: await loadUserConfig(paths), ...peekAtState(paths), home: paths.home, now });
}

/** An import that stops half way is finished by the next. */
export async function applyImport(machine: Machine, steps: Step[]): Promise<void> {
  const changes = steps.flatMap(({ status, change }) => (status === "new" && change ? [change] : []));
  for (const edit of changes.filter((change) => change.kind === "setting")) {
    await editConfig(machine, userFile(machine.paths), (settings) => {
      if (heldAt(settings, edit.path) === undefined) return edit;
      throw new GodmodeError("config.changed", "The config changed during the import.", "Run the import again.");
    });
  }
  if (changes.every(({ kind }) => kind === "setting")) return;
  using db = openDatabase(machine.paths);
  atomically(db, () => {
    for (const change of changes) {
      if (change.kind === "rest") restAgent(db, change.agent, change.until, change.quota);
      if (change.kind === "rating") seedRating(db, change.seed);
    }
  });
}

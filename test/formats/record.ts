// Usage: npm run formats [-- N]. Adds today's commands, flags, settings and JSON fields to surface.txt.
// With N, also stores what today's godmode writes as the fixture of format N, which is then never changed.
import { Database } from "bun:sqlite";
import { cpSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { playScenario } from "./scenario.ts";
import { surface } from "./surface.ts";

const FIXTURES = join(import.meta.dir, "../fixtures/formats");

function storeFormat(box, folder) {
  if (existsSync(folder)) throw new Error(`${folder} is released. Give the next number.`);
  mkdirSync(join(folder, "state"), { recursive: true });
  using db = new Database(join(box.paths.state, "godmode.db"));
  db.run("VACUUM INTO ?", [join(folder, "state/godmode.db")]);
  for (const [id] of db.query("SELECT id FROM runs").values()) {
    cpSync(join(box.paths.state, "runs", id), join(folder, "state/runs", id), { recursive: true });
  }
  // Packs are only ever read by people, and would be most of the bytes.
  for (const pack of new Bun.Glob("**/*pack.xml").scanSync(folder)) rmSync(join(folder, pack));
  cpSync(join(box.paths.config, "config.json"), join(folder, "config.json"));
  for (const file of new Bun.Glob("**/*.{json,txt}").scanSync({ cwd: folder, absolute: true })) {
    writeFileSync(file, readFileSync(file, "utf8").replaceAll(box.root, "/sandbox"));
  }
  box.git("bundle", "create", "-q", join(folder, "repository.bundle"), "--all");
}

const outputs = await playScenario((box) => Bun.argv[2] && storeFormat(box, join(FIXTURES, Bun.argv[2])));
const file = join(FIXTURES, "surface.txt");
mkdirSync(FIXTURES, { recursive: true });
const earlier = existsSync(file) ? readFileSync(file, "utf8").trim().split("\n") : [];
writeFileSync(file, `${[...new Set([...earlier, ...(await surface(outputs))])].sort().join("\n")}\n`);

// Writes src/agents/model-makers.json from a copy of https://models.dev/api.json (MIT licence).
// Usage: scripts/bun scripts/model-makers.ts api.json
import { join } from "node:path";
import * as v from "valibot";
import { familyCalled, familyIn, modelName } from "../src/agents/lineage.ts";

const Model = v.object({
  id: v.string(),
  /** `MAKER/NAME`, whoever serves it. */
  canonical_model_id: v.optional(v.string()),
  modalities: v.object({ output: v.array(v.string()) }),
});
const Catalogue = v.record(v.string(), v.object({ models: v.record(v.string(), Model) }));

const catalogue = v.parse(Catalogue, await Bun.file(process.argv[2] ?? "api.json").json());
const models = Object.values(catalogue)
  .flatMap((provider) => Object.values(provider.models))
  .flatMap(({ id, canonical_model_id: canonical, modalities }) => {
    const [maker, canonicalName] = canonical?.toLowerCase().split("/") ?? [];
    if (!maker || !canonicalName || !modalities.output.includes("text")) return [];
    const lineage = familyIn(canonicalName) ?? familyCalled(maker) ?? maker;
    // One provider's own word for a model, such as "large", means another model elsewhere.
    const names = [canonicalName, modelName(id)].filter((name) => name === canonicalName || /\d/.test(name));
    return names.filter((name) => !familyIn(name)).map((name) => ({ name, lineage }));
  });

const makers: Record<string, string> = {};
for (const [name, entries] of Map.groupBy(models, (model) => model.name)) {
  const [lineage, other] = new Set(entries.map((entry) => entry.lineage));
  if (lineage && !other) makers[name] = lineage;
}
const sorted = Object.fromEntries(Object.entries(makers).sort());
await Bun.write(join(import.meta.dir, "../src/agents/model-makers.json"), `${JSON.stringify(sorted, null, 2)}\n`);

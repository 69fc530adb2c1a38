import { CATALOG } from "../../src/cli/catalog.ts";
import { AgentSettings, ProjectConfig, UserConfig } from "../../src/config/schema.ts";

function fieldsOf(value, path) {
  if (Array.isArray(value)) return value.flatMap((item) => fieldsOf(item, `${path}[]`));
  if (value === null || typeof value !== "object") return [];
  return Object.entries(value).flatMap(([key, inner]) => [`${path}.${key}`, ...fieldsOf(inner, `${path}.${key}`)]);
}

/** Everything that a program can be written against, one line each. */
export async function surface(outputs) {
  const lines = [];
  for (const [name, { load }] of Object.entries(CATALOG)) {
    lines.push(`command ${name}`);
    for (const [flag, { type, alias = [], options = [] }] of Object.entries((await load()).default.args)) {
      const spellings = [flag, ...[alias].flat()].map(
        (spelling) => `${type === "positional" ? "argument" : "flag"} ${name}: ${spelling}`,
      );
      lines.push(...spellings, ...options.map((option) => `flag ${name}: ${flag}=${option}`));
    }
  }
  for (const [file, schema] of Object.entries({ user: UserConfig, project: ProjectConfig, agent: AgentSettings })) {
    lines.push(...Object.keys(schema.entries).map((key) => `setting ${file}: ${key}`));
  }
  for (const [name, results] of Object.entries(outputs))
    lines.push(...results.flatMap((json) => fieldsOf(json, `json ${name}: `)));
  return [...new Set(lines)].sort();
}

import catalogue from "./model-makers.json";

/** The models whose names do not tell their family. `scripts/model-makers.ts` takes them from models.dev. */
const CATALOGUE = new Map<string, string>(Object.entries(catalogue));
/** As a prefix, these often name only the protocol that a server speaks. */
const PROTOCOLS = ["openai", "anthropic"];

interface Family {
  /** How the names of its models begin. */
  models: string;
  /** Other words for the lineage: its maker as a provider prefix, or its CLI. */
  aliases?: string[];
}

const FAMILIES: Record<string, Family> = {
  openai: { models: "(chat)?gpt|codex|o[1-9](?![a-z0-9])" },
  anthropic: { models: "claude|opus(plan)?|sonnet|haiku|fable", aliases: ["claudecode"] },
  google: { models: "gemini|(code)?gemma", aliases: ["deepmind", "googledeepmind", "agy", "antigravity"] },
  alibaba: { models: "(code)?qwen|qwq|qvq|tongyi", aliases: ["alibabacloud"] },
  moonshot: { models: "kimi|moonshot", aliases: ["moonshotai", "kimiforcoding"] },
  deepseek: { models: "deepseek", aliases: ["deepseekai"] },
  xai: { models: "grok" },
  mistral: { models: "(mis|mix|codes|devs|magis|minis|pix|vox|leans)tral", aliases: ["mistralai"] },
  meta: { models: "(code)?llama", aliases: ["metallama", "metaai", "facebook"] },
  zhipu: { models: "(chat)?glm|codegeex", aliases: ["zhipuai", "zai", "zaiorg", "thudm"] },
  minimax: { models: "minimax|abab", aliases: ["minimaxai"] },
  cohere: { models: "command-?[ra]|aya" },
  amazon: { models: "nova-(\\d|micro|lite|pro|premier)|titan" },
  microsoft: { models: "phi" },
  nvidia: { models: "nemotron" },
  ibm: { models: "granite", aliases: ["ibmgranite"] },
  ai21: { models: "jamba" },
  baidu: { models: "ernie" },
  bytedance: { models: "doubao|seed-(oss|coder)", aliases: ["bytedanceseed"] },
  tencent: { models: "hunyuan" },
  xiaomi: { models: "mimo" },
};

const PATTERNS = Object.entries(FAMILIES).map(([lineage, { models }]) => ({
  lineage,
  pattern: new RegExp(`(?<![a-z0-9])(${models})(?![a-z])`),
}));

/** The family named first, so that `deepseek-r1-distill-qwen` is DeepSeek's. */
export function familyIn(name: string): string | undefined {
  const hits = PATTERNS.map(({ lineage, pattern }) => ({ lineage, at: name.search(pattern) }));
  return hits.filter(({ at }) => at >= 0).sort((a, b) => a.at - b.at)[0]?.lineage;
}

export function familyCalled(word: string): string | undefined {
  const letters = word.replace(/[^a-z0-9]/g, "");
  return Object.entries(FAMILIES).find(
    ([lineage, { aliases }]) => lineage === letters || aliases?.includes(letters),
  )?.[0];
}

/** Without its provider, and without a tag, version or context size such as `:free`, `@2025` or `[1m]`. */
export function modelName(id: string): string {
  return id
    .toLowerCase()
    .replace(/^.*\//, "")
    .replace(/[:@[].*/, "");
}

/** The family of a model as any provider spells it, or null if the name does not tell. */
export function lineageOfModel(model: string): string | null {
  const route = model.trim().toLowerCase();
  if (/^flash(-lite)?$/.test(route)) return "google";
  const [name = "", prefix = ""] = route.split("/").reverse();
  // Bedrock puts the maker before a dot, as in `us.amazon.nova-pro-v1:0`.
  const makers = [...name.split(".").slice(0, -1), PROTOCOLS.includes(prefix) ? "" : prefix];
  // A provider may add the date of a release, as in `seed-1-8-251228`.
  const listed = CATALOGUE.get(modelName(route)) ?? CATALOGUE.get(modelName(route).replace(/-\d{6,8}$/, ""));
  return familyIn(name) ?? listed ?? makers.map(familyCalled).find(Boolean) ?? null;
}

/** One spelling for each lineage, so that `Claude` and `anthropic` never count as two. */
export function normalizeLineage(word: string): string {
  const typed = word.trim().toLowerCase();
  return familyCalled(typed) ?? lineageOfModel(typed) ?? typed;
}

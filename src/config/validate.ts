import { findNodeAtLocation } from "jsonc-parser/lib/esm/main.js";
import * as v from "valibot";
import { didYouMean } from "../system/suggest.ts";
import { type Document, invalidAt } from "./document.ts";
import { type AgentSettings, UserConfig } from "./schema.ts";
import { describe, isRecord, type KeyPath, type Shape, shapeAt } from "./shape.ts";

export interface Problem {
  path: KeyPath;
  message: string;
  fix: string;
}

const NEEDED: Partial<Record<AgentSettings["cli"], Partial<Record<keyof AgentSettings, string>>>> = {
  api: { base_url: '"http://localhost:11434/v1"', model: '"qwen3-coder"' },
  acp: { command: '["my-agent", "acp"]' },
  command: { command: '["my-agent", "--quiet"]' },
};

export function unknownKey(schema: Shape, path: KeyPath): Problem {
  const name = path.join(".");
  if (shapeAt(UserConfig, path)) {
    const fix = "A project sets policy only. Move it to your own config, which `godmode config path` names.";
    return { path, message: `${name} cannot be set by a project.`, fix };
  }
  const known = Object.keys(shapeAt(schema, path.slice(0, -1))?.entries ?? {});
  const fix = didYouMean(String(path.at(-1)), known).trim() || `The settings there are ${known.join(", ")}.`;
  return { path, message: `${name} is not a setting.`, fix };
}

/** Never repeats the value, which may be a key pasted in the wrong place. */
function explain(schema: Shape, issue: v.BaseIssue<unknown>): Problem {
  const path = (issue.path ?? []).map((step) => step.key as string | number);
  const name = path.join(".");
  const shape = shapeAt(schema, path);
  if (!shape) return unknownKey(schema, path);
  const expected = describe(shape);
  if (issue.input === undefined) return { path, message: `${name} is missing.`, fix: `Set it to ${expected}.` };
  if (issue.path?.at(-1)?.origin === "key") {
    return { path, message: `${name} is not a usable name.`, fix: `Use ${issue.message}.` };
  }
  if (issue.type === "non_empty") return { path, message: `${name} is empty.`, fix: "Fill it in, or remove it." };
  const { choices = [] } = v.getMetadata(shape) as { choices?: string[] };
  const guess = typeof issue.input === "string" && issue.input ? didYouMean(issue.input, choices) : "";
  return { path, message: `${name} has a value that does not fit.`, fix: `${guess}Set it to ${expected}.` };
}

function agentProblems(name: string, agent: AgentSettings): Problem[] {
  const problems = Object.entries(NEEDED[agent.cli] ?? {})
    .filter(([key]) => !(key in agent))
    .map(([key, example]) => ({
      path: ["agents", name, key],
      message: `agents.${name}.${key} is missing, and "cli": "${agent.cli}" needs it.`,
      fix: `Add it, as in "${key}": ${example}.`,
    }));
  // An agent starts in the code under review, so a relative path would run a program from that code.
  const program = agent.command?.[0];
  if (program === undefined || /^([^/]+$|(~|\$HOME|\$\{HOME\})?\/)/.test(program)) return problems;
  const message = `agents.${name}.command does not start with a program's name or full path.`;
  return [...problems, { path: ["agents", name, "command"], message, fix: "Start the path with / or ~/." }];
}

/** Everything that is wrong with the settings in `value`. */
export function findProblems(schema: Shape, value: unknown): Problem[] {
  const { output, issues = [] } = v.safeParse(schema, value);
  const problems = issues.map((issue) => explain(schema, issue));
  if (!shapeAt(schema, ["agents"]) || !isRecord(value) || value.agents === undefined) return problems;
  // Valibot takes a list for a record, with its indexes as names.
  if (!isRecord(value.agents)) {
    const fix = 'Write it as "agents": { "NAME": { "cli": "codex" } }.';
    return [{ path: ["agents"], message: "agents is not an object of named agents.", fix }];
  }
  const faulty = new Set(problems.flatMap(({ path }) => (path[0] === "agents" ? [path[1]] : [])));
  const wellFormed = Object.entries((output as UserConfig).agents ?? {}).filter(([name]) => !faulty.has(name));
  return [...problems, ...wellFormed.flatMap(([name, agent]) => agentProblems(name, agent))];
}

function offsetOf(document: Document, path: KeyPath): number {
  const node = document.root && findNodeAtLocation(document.root, [...path]);
  return node?.offset ?? (path.length > 0 ? offsetOf(document, path.slice(0, -1)) : 0);
}

export function validate<Schema extends Shape>(schema: Schema, document: Document): v.InferOutput<Schema> {
  const problems = findProblems(schema, document.value);
  // A misspelt key also leaves the right one missing, and is the better clue.
  const problem = problems.find(({ path }) => !shapeAt(schema, path)) ?? problems[0];
  if (problem) throw invalidAt(document, offsetOf(document, problem.path), problem.message, problem.fix);
  return v.parse(schema, document.value);
}

import { GodmodeError } from "../system/errors.ts";
import { didYouMean } from "../system/suggest.ts";
import type { Patch, PullRequestName, Target } from "./change.ts";

const GRAMMAR =
  "Targets: uncommitted, staged, unstaged, last commit, last 3 commits, commit:SHA, A..B, branch NAME, " +
  "branch:BASE, pr NUMBER, file PATH, --patch FILE.";

const NUMBERS = "one two three four five six seven eight nine ten eleven twelve".split(" ");

export interface TargetFlags {
  patch?: string;
  diffRef?: string;
  base?: string;
}

/** A patch or a pull request is only named here. The caller reads or fetches it. */
type NamedTarget =
  Exclude<Target, { kind: "patch" | "pr" }> | Omit<Patch, "text"> | (PullRequestName & { base?: string });

export function parseTarget(words: string[], flags: TargetFlags, fallback: Target): NamedTarget {
  if (flags.base === undefined) return parseKind(words, flags, fallback);
  const target = parseKind(words, flags, { kind: "since-base" });
  if (target.kind === "since-base" || target.kind === "branch" || target.kind === "pr")
    return { ...target, base: required(flags.base.trim(), "--base", "BRANCH") };
  const message = "This target says where its change starts, so it takes no --base.";
  throw new GodmodeError(
    "target.conflict",
    message,
    "Give --base with no target, or with `branch NAME` or `pr NUMBER`.",
  );
}

function parseKind(words: string[], flags: TargetFlags, fallback: Target): NamedTarget {
  const text = words.join(" ").trim();
  const given = [
    text !== "" && `"${text}"`,
    flags.patch !== undefined && "--patch",
    flags.diffRef !== undefined && "--diff-ref",
  ].filter(Boolean);
  if (given.length > 1) {
    throw new GodmodeError("target.conflict", `${given.join(" and ")} each say what to review.`, "Give only one.");
  }
  if (flags.patch !== undefined) return { kind: "patch", path: required(flags.patch, "--patch", "FILE") };
  if (flags.diffRef !== undefined) {
    const ref = required(flags.diffRef.trim(), "--diff-ref", "REF");
    return parseRange(ref) ?? { kind: "against", ref };
  }
  if (text === "") return fallback;

  const target = parsePullRequest(text) ?? parseState(text) ?? parseLast(text) ?? parseNamed(text) ?? parseRange(text);
  if (target) return target;
  throw new GodmodeError("target.unknown", `"${text}" is not a target.`, suggestion(text) + GRAMMAR);
}

function required(value: string, what: string, placeholder: string): string {
  if (value !== "") return value;
  throw new GodmodeError("target.incomplete", `${what} needs a value.`, `Write it as: ${what} ${placeholder}`);
}

function parsePullRequest(text: string): PullRequestName | null {
  const [, word, named = text] = /^(pr|pull[\s-]request)(?:\s*:\s*|\s+|(?=[#\d])|$)(.*)$/is.exec(text) ?? [];
  const [, host, slug = "", inUrl] =
    /^(?:https?:\/\/)?(?:www\.)?([^/\s]+)\/([\w.-]+\/[\w.-]+)\/pull\/([1-9]\d{0,8})(?:[/?#]\S*)?$/i.exec(named) ?? [];
  if (host) return { kind: "pr", number: Number(inUrl), at: { host: host.toLowerCase(), slug } };
  const number = (word ? /^#?([1-9]\d{0,8})$/ : /^#([1-9]\d{0,8})$/).exec(named)?.[1];
  if (number) return { kind: "pr", number: Number(number) };
  if (!word || named.includes("..")) return null;
  throw new GodmodeError(
    "target.incomplete",
    `"${text}" names no pull request.`,
    "Write it as: pr 42, '#42' in quotes, or the pull request's URL.",
  );
}

function parseState(text: string): NamedTarget | null {
  const word = text.toLowerCase().replace(/\s+(changes|work|files)$/, "");
  return word === "uncommitted" || word === "staged" || word === "unstaged" ? { kind: word } : null;
}

function parseLast(text: string): Target | null {
  const match = /^(?:the\s+)?last(?:[\s-]+(\d+|[a-z]+))??(?:[\s-]+commits?)?$/.exec(text.toLowerCase());
  if (!match || (!match[1] && !text.toLowerCase().endsWith("commit"))) return null;
  const count = match[1] ?? "1";
  const commits = /\d/.test(count) ? Number(count) : NUMBERS.indexOf(count) + 1;
  return commits >= 1 && commits <= 1_000_000 ? { kind: "last", commits } : null;
}

function parseNamed(text: string): Target | null {
  const match = /^(commit|branch|file)(\s*:\s*|\s+|$)(.*)$/is.exec(text);
  if (!match) return null;
  const [, typed = "", separator = "", rest = ""] = match;
  const word = typed.toLowerCase();
  if (word === "file") return { kind: "file", path: required(rest, word, "PATH") };
  if (word === "commit") return parseRange(rest) ?? { kind: "commit", ref: required(rest, word, "SHA") };
  const name = required(rest, word, "NAME");
  return separator.includes(":") ? { kind: "against", ref: name } : { kind: "branch", name };
}

function parseRange(text: string): Target | null {
  const match = /^(\S*?)(\.{2,3})(\S*)$/.exec(text);
  const [, from, dots, to] = match ?? [];
  // No ref starts or ends with a slash, so `../a.ts` is a path.
  if (!(from || to) || from?.endsWith("/") || to?.startsWith("/")) return null;
  return { kind: "range", from: from || "HEAD", to: to || "HEAD", fromMergeBase: dots === "..." };
}

function suggestion(text: string): string {
  if (/^\d{1,6}$/.test(text)) return `Did you mean pr ${text}? `;
  if (/^([0-9a-f]{7,64}|HEAD|@)([~^]\d*)*$/i.test(text)) return `Did you mean commit:${text}? `;
  if (/\.(patch|diff)$/i.test(text)) return `Did you mean --patch ${text}? `;
  const near = didYouMean(text, ["uncommitted", "staged", "unstaged", "last commit"]);
  if (near || /\s/.test(text)) return near;
  if (/^[./~]|\.[a-z]\w*$|\/$/i.test(text)) return `Did you mean file ${text}? `;
  return `Did you mean branch ${text} (that branch), branch:${text} (your work against it) or file ${text}? `;
}

import type { FailureKind } from "../../agents/driver.ts";
import type { Language } from "../../config/schema.ts";
import type { Category, Severity } from "../../review/finding.ts";
import type { Issue } from "../../review/issues/issue.ts";
import type { BuiltInType } from "../judge.ts";
import type { JuryListing, VoteDecision, VoteMode } from "../result.ts";

type Ten = [string, string, string, string, string, string, string, string, string, string];
type Counted = (count: number) => string;
type Naming = (what: string) => string;

/** All that a vote says in one language. Nothing is optional, so a missing message fails the type check. */
export interface Messages {
  englishName: string;
  direction: "ltr" | "rtl";
  names: { female: Ten; male: Ten };
  profiles: Record<BuiltInType, [female: string, male: string, focus: string]>;
  heading: Record<
    "show" | "jury" | "tally" | "tips" | "since" | "blockers" | "serious" | "others" | "closed" | "notes" | "next",
    string
  >;
  label: Record<"judge" | "weight" | "score" | "verdict" | "agent" | "liked" | "disliked" | "content", string>;
  decision: Record<VoteDecision, string>;
  because: Record<"unseen" | VoteDecision | "vetoed", string>;
  verdict: Record<"yes" | "no" | "unheard", string>;
  tally: Record<"weight" | "needed" | "weighted" | "average" | "previous", string>;
  issue: Record<
    | "name"
    | "raisedBy"
    | "fix"
    | "alsoPut"
    | "consensus"
    | "veto"
    | "unverified"
    | "removed"
    | "outside"
    | "preExisting",
    string
  >;
  status: Record<Issue["status"], string>;
  severity: Record<Severity, string>;
  category: Record<Category, string>;
  unheard: Record<FailureKind | "no_score", string>;
  unreviewed: Record<"condensed" | "waived" | "unseen" | "not_in_snapshot", string>;
  mode: Record<VoteMode, string>;
  target: Record<"uncommitted" | "staged" | "unstaged" | "branch" | "commit" | "range" | "file" | "patch", string>;
  lastCommit: string;
  lastCommits: Counted;
  files: Counted;
  judges: Counted;
  attempts: Counted;
  attempt: Counted;
  more: Counted;
  note: Record<"cached" | "required" | "left_out", string> & Record<"unseen" | "policy" | "shared" | "folder", Naming>;
  history: Record<"title" | "empty" | "trend" | "last" | "overall" | "team", string>;
  listing: Record<JuryListing["kind"] | "strong" | "light" | "custom" | "rule", string>;
}

interface PluralForms extends Record<Exclude<Language, "ar" | "uk" | "ru" | "pl">, "one"> {
  ar: "zero" | "one" | "two" | "few" | "many";
  uk: "one" | "few";
  ru: "one" | "few";
  pl: "one" | "few";
}

/** `#` stands for the count. `other` also serves as `many` where whole numbers need only one of the two. */
export function plural<L extends Language>(language: L, forms: Record<PluralForms[L] | "other", string>): Counted {
  const known: Partial<Record<Intl.LDMLPluralRule, string>> = forms;
  return (count) => (known[new Intl.PluralRules(language).select(count)] ?? forms.other).replace("#", String(count));
}

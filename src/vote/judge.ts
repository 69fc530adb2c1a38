export const BUILT_IN_TYPES = [
  "security_focused",
  "architecture_guru",
  "strict",
  "testing_expert",
  "performance_focused",
  "detail_oriented",
  "maintenance_focused",
  "user_experience",
  "supportive",
  "creative",
] as const;
export type BuiltInType = (typeof BUILT_IN_TYPES)[number];

export interface Judge {
  type: string;
  /** At most two decimals, so that the count is exact. */
  weight: number;
  /** Breaks a tie in weight when strong models are handed out. */
  tier: "strong" | "light";
  /** In English. */
  focus: string;
  /** What it looks at, and its voice. Never its score. */
  checklist: string;
  /** Only a custom judge has these; a built-in one's come from the language. */
  custom?: { title: string; emoji?: string; name?: string; source: string };
}

/** Every language has this many names. A juror keeps its place in the list from attempt to attempt. */
export const NAME_COUNT = 20;

/** How a judge appears in one language. */
export interface Persona {
  name: string;
  title: string;
  emoji: string;
  focus: string;
}

import { BUILT_IN_TYPES, type BuiltInType, type Judge } from "../judge.ts";
import architecture from "./architecture_guru.md" with { type: "text" };
import creative from "./creative.md" with { type: "text" };
import detail from "./detail_oriented.md" with { type: "text" };
import maintenance from "./maintenance_focused.md" with { type: "text" };
import performance from "./performance_focused.md" with { type: "text" };
import security from "./security_focused.md" with { type: "text" };
import strict from "./strict.md" with { type: "text" };
import supportive from "./supportive.md" with { type: "text" };
import testing from "./testing_expert.md" with { type: "text" };
import experience from "./user_experience.md" with { type: "text" };

const PROFILES: Record<BuiltInType, Omit<Judge, "type">> = {
  security_focused: {
    weight: 2,
    tier: "strong",
    focus: "Vulnerabilities, input validation, authentication, encryption",
    checklist: security,
  },
  architecture_guru: {
    weight: 1.8,
    tier: "strong",
    focus: "SOLID, patterns, modularity, coupling",
    checklist: architecture,
  },
  strict: { weight: 1.7, tier: "strong", focus: "Architecture, error handling, security, quality", checklist: strict },
  testing_expert: {
    weight: 1.6,
    tier: "strong",
    focus: "Unit and integration tests, edge cases, mocking",
    checklist: testing,
  },
  performance_focused: {
    weight: 1.5,
    tier: "strong",
    focus: "Algorithms, memory, CPU, scaling",
    checklist: performance,
  },
  detail_oriented: { weight: 1.2, tier: "light", focus: "Style, docs, tests, duplication, naming", checklist: detail },
  maintenance_focused: {
    weight: 1.2,
    tier: "light",
    focus: "Readability, refactoring, debt, legacy",
    checklist: maintenance,
  },
  user_experience: {
    weight: 1.1,
    tier: "light",
    focus: "API design, error messages, API docs, UX",
    checklist: experience,
  },
  supportive: { weight: 1, tier: "light", focus: "Growth, good practice, learning", checklist: supportive },
  creative: { weight: 1, tier: "light", focus: "Creativity, performance, elegance", checklist: creative },
};

export const BUILT_IN_JUDGES: Judge[] = BUILT_IN_TYPES.map((type) => ({ type, ...PROFILES[type] }));

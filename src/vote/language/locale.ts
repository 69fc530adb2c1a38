import { LANGUAGES, type Language } from "../../config/schema.ts";
import type { Env } from "../../system/environment.ts";
import { GodmodeError } from "../../system/errors.ts";
import type { BuiltInType, Judge, Persona } from "../judge.ts";
import { languageOfWords } from "./detect.ts";
import type { Messages } from "./messages.ts";

export interface Locale extends Messages {
  language: Language;
}

const LOADERS: Record<Language, () => Promise<{ messages: Messages }>> = {
  uk: () => import("./uk.ts"),
  en: () => import("./en.ts"),
  ar: () => import("./ar.ts"),
  ru: () => import("./ru.ts"),
  pl: () => import("./pl.ts"),
  es: () => import("./es.ts"),
  de: () => import("./de.ts"),
  fr: () => import("./fr.ts"),
  it: () => import("./it.ts"),
};

/** Each is one code point that is two columns wide in every terminal: no joiners, no variation selectors. */
const EMOJI: Record<BuiltInType, string> = {
  security_focused: "🔒",
  architecture_guru: "📐",
  strict: "🎩",
  testing_expert: "🔬",
  performance_focused: "🚀",
  detail_oriented: "🔍",
  maintenance_focused: "🔧",
  user_experience: "💬",
  supportive: "🌱",
  creative: "🎨",
};
const GUEST_EMOJI = "🎤";

export async function loadLocale(language: Language): Promise<Locale> {
  return { language, ...(await LOADERS[language]()).messages };
}

/** Even places hold women's names and odd places men's, so a juror keeps a gender from language to language. */
export function personaOf({ names, profiles }: Locale, { type, focus, custom }: Judge, nameIndex: number): Persona {
  const isWoman = nameIndex % 2 === 0;
  const pool = isWoman ? names.female : names.male;
  const name = pool[Math.floor(nameIndex / 2) % pool.length] ?? pool[0];
  if (custom) return { name: custom.name ?? name, title: custom.title, emoji: custom.emoji ?? GUEST_EMOJI, focus };
  const [female, male, translatedFocus] = profiles[type as BuiltInType];
  return { name, title: isWoman ? female : male, emoji: EMOJI[type as BuiltInType], focus: translatedFocus };
}

/** `uk`, `UK`, `uk-UA` and `uk_UA.UTF-8` all name Ukrainian. */
function languageOfTag(tag: string): Language | undefined {
  const [code] = tag
    .trim()
    .toLowerCase()
    .split(/[-_.@]/);
  return LANGUAGES.find((language) => language === code);
}

/** The first variable that is set decides, so `LC_ALL=C` means English. `LANGUAGE` is a list of preferences. */
function languageOfEnvironment({ LC_ALL, LC_MESSAGES, LANGUAGE, LANG }: Env): Language | undefined {
  const tags = LC_ALL || LC_MESSAGES || [LANGUAGE, LANG].join(":");
  return tags.split(":").map(languageOfTag).find(Boolean);
}

export async function chooseLanguage(from: {
  flag?: string;
  config?: Language;
  context: string;
  env: Env;
}): Promise<Language> {
  if (from.flag !== undefined) {
    const language = languageOfTag(from.flag);
    if (language) return language;
    const hint = `Give --lang one of: ${LANGUAGES.join(", ")}.`;
    throw new GodmodeError("vote.language", `The jury does not speak "${from.flag}".`, hint);
  }
  const usual = languageOfEnvironment(from.env) ?? "en";
  return from.config ?? (await languageOfWords(from.context, usual)) ?? usual;
}

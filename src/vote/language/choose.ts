import { LANGUAGES, type Language } from "../../config/schema.ts";
import type { Env } from "../../system/environment.ts";
import { GodmodeError } from "../../system/errors.ts";
import { languageOfWords } from "./detect.ts";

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

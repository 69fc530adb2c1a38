import { describe, expect, test } from "bun:test";
import { LANGUAGES } from "../../src/config/schema.ts";
import { BUILT_IN_TYPES, NAME_COUNT } from "../../src/vote/judge.ts";
import { chooseLanguage, loadLocale, personaOf } from "../../src/vote/language/locale.ts";

const choose = (from) => chooseLanguage({ context: "", env: {}, ...from });
const judge = (type, custom = undefined) => ({ type, weight: 1, tier: "light", focus: "Own", checklist: "", custom });

describe("choosing the language", () => {
  test("the flag beats config, config the words, and the words the environment", async () => {
    const env = { LANG: "it_IT.UTF-8" };
    const context = "оціни мої зміни";
    expect(await choose({ flag: "de", config: "fr", context, env })).toBe("de");
    expect(await choose({ config: "fr", context, env })).toBe("fr");
    expect(await choose({ context, env })).toBe("uk");
    expect(await choose({ env })).toBe("it");
    expect(await choose({})).toBe("en");
  });

  test.each(["uk", "UK", " uk ", "uk_UA", "uk-UA", "uk_UA.UTF-8"])("--lang %p is Ukrainian", async (flag) => {
    expect(await choose({ flag })).toBe("uk");
  });

  test.each(["pt", "ukulele", ""])("--lang %p is refused with the list", async (flag) => {
    const error = await choose({ flag }).catch((thrown) => thrown);
    expect(error).toMatchObject({ exit: 64, hint: expect.stringContaining("uk, en, ar, ru, pl, es, de, fr, it") });
  });

  test.each([
    [{ LC_ALL: "pl_PL", LC_MESSAGES: "de_DE", LANG: "fr_FR" }, "pl"],
    [{ LC_ALL: "", LC_MESSAGES: "de_DE@euro", LANGUAGE: "es" }, "de"],
    [{ LANGUAGE: "pt_BR:es:en", LANG: "fr_FR" }, "es"],
    [{ LC_ALL: "C", LANG: "fr_FR" }, "en"],
    [{ LANG: "ja_JP.UTF-8" }, "en"],
  ])("the environment %j gives %s", async (env, language) => {
    expect(await choose({ env })).toBe(language);
  });

  test.each([
    ["en", ["vote on this", "go on", "do a vote on it", "format date", "no comments", "fix the café menu"]],
    ["en", ["please check the string привет in my greeting function"]],
    ["uk", ["оціни мої зміни", "дякую", "проголосуй за це", "глянь будь ласка", "зроби review для last commit"]],
    ["ru", ["оцени мои изменения", "проверь код", "посмотри, пожалуйста", "что скажете про src/a.ts?"]],
    ["ar", ["قيّم التغييرات", "راجع src/a.ts"]],
    ["pl", ["oceń moje zmiany", "sprawdź ostatni commit", "co o tym myslisz"]],
    ["de", ["bewerte meine Änderungen", "prüfe den letzten Commit"]],
    ["es", ["evalúa mis cambios", "¿qué te parece esto?"]],
    ["fr", ["évalue mes modifications", "vérifie le dernier commit `git diff --staged and then some`"]],
    ["it", ["valuta le mie modifiche", "controlla l'ultimo commit"]],
  ])("words in %s: %j", async (language, phrases) => {
    for (const context of phrases) expect([context, await choose({ context })]).toEqual([context, language]);
  });

  test("an English sentence overrules the environment", async () => {
    expect(await choose({ context: "please check my changes", env: { LANG: "de_DE" } })).toBe("en");
  });

  test.each([
    "vote",
    "src/co/to.ts --staged getUserName",
    "const total = to(co, on);",
    "```\nreturn the value of this thing\n```",
    "请评估我的更改",
    "avalie minhas alterações por favor",
    "bekijk mijn wijzigingen alsjeblieft",
    "لطفا تغییرات من را بررسی کن",
    "код",
  ])("%p leaves it to the environment", async (context) => {
    expect(await choose({ context, env: { LANG: "uk_UA.UTF-8" } })).toBe("uk");
  });
});

describe("profiles", () => {
  test.each(LANGUAGES)("%s has distinct names, and a title and a two-column emoji for each judge", async (language) => {
    const locale = await loadLocale(language);
    const names = Array.from({ length: NAME_COUNT }, (_, index) => personaOf(locale, judge("strict"), index).name);
    const personas = BUILT_IN_TYPES.map((type) => personaOf(locale, judge(type), 0));
    expect(new Set(names).size).toBe(NAME_COUNT);
    expect(new Set(personas.map(({ title }) => title)).size).toBe(BUILT_IN_TYPES.length);
    for (const { emoji } of personas) expect(emoji).toMatch(/^\p{Emoji_Presentation}$/u);
  });

  test("the title agrees with the name, and a custom judge keeps its own", async () => {
    const uk = await loadLocale("uk");
    expect(personaOf(uk, judge("supportive"), 0)).toMatchObject({ name: "Оксана", title: "Добра наставниця" });
    expect(personaOf(uk, judge("supportive"), 1)).toMatchObject({ name: "Тарас", title: "Добрий наставник" });
    const custom = { title: "DBA", emoji: "🐘", name: "Pat", source: "dba.md" };
    expect(personaOf(uk, judge("strict", custom), 0)).toEqual({ name: "Pat", title: "DBA", emoji: "🐘", focus: "Own" });
    expect(personaOf(uk, judge("dba", { title: "DBA", source: "dba.md" }), 1).name).toBe("Тарас");
  });

  test.each([
    ["en", [1, 2], "1 file|2 files"],
    ["uk", [1, 3, 5, 11, 21, 22], "1 файл|3 файли|5 файлів|11 файлів|21 файл|22 файли"],
    ["pl", [1, 2, 12, 21, 22], "1 plik|2 pliki|12 plików|21 plików|22 pliki"],
    ["fr", [0, 2], "0 fichier|2 fichiers"],
    ["ar", [0, 1, 2, 3, 11, 100], "لا ملفات|ملف واحد|ملفان|3 ملفات|11 ملفًا|100 ملف"],
  ])("plurals in %s", async (language, counts, expected) => {
    expect(counts.map((await loadLocale(language)).files).join("|")).toBe(expected);
  });
});

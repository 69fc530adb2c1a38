import { describe, expect, test } from "bun:test";
import fc from "fast-check";
import { cluster, groupMentions } from "../../src/review/merge/group.ts";
import { isSameClaim } from "../../src/review/merge/wording.ts";

const at = (line, endLine = line, path = "src/a.ts") => ({ path, line, endLine });
const onOneLine = (...texts) =>
  groupMentions(texts.map((text, index) => ({ text, place: at(10), source: `seat${index}` })));
const CLAIM = "Division by zero when the list of prices is empty";
const atPlaces = (...places) =>
  groupMentions(places.map((place, index) => ({ text: CLAIM, place, source: `seat${index}` })));

const REWORDED = [
  [CLAIM, "average() divides by zero for an empty price array"],
  [
    "SQL injection: `name` is concatenated into the query",
    "The query interpolates name unescaped, allowing SQL injection",
  ],
  [
    "`findUser` can return null, so reading `user.email` throws",
    "Missing nil check on the result of findUser crashes on user.email",
  ],
  ["Off-by-one: the loop reads past the end of items", "The loop uses <= and indexes items out of bounds"],
  ["The discount is applied twice to the total", "Total has the discount applied twice"],
  [
    "The cache is never invalidated after an update, so readers get stale prices",
    "Stale prices are served because updating does not invalidate the cache",
  ],
  ["x > y", "X  >  y."],
];

const DIFFERENT = [
  [
    "`syncAccountLedger(accountId, ledgerEntries, batchSize)` in `billing/ledger_sync.ts` drops the final partial batch",
    "`syncAccountLedger(accountId, ledgerEntries, batchSize)` in `billing/ledger_sync.ts` mutates its caller's input",
  ],
  ["`parseConfig` crashes when `options.path` is null", "`parseConfig` allows path traversal through `options.path`"],
  ["getUserOrders(userId, pageSize) skips the last page", "getUserOrders(userId, pageSize) exposes archived rows"],
  ["The query built from the user name is open to SQL injection", "The query built from the user name has no index"],
  ["Missing timeout on the fetch call", "Missing error handling on the fetch call"],
  ["Missing null check", "Missing bounds check"],
  ["`user` may be null here", "`order` may be null here"],
  ["Wrong rounding in the invoice total", "Tax is left out of the invoice total"],
  ["The session token is written to the log", "The session token never expires"],
  ["Функция загрузки файла не проверяет размер", "Функция загрузки файла раскрывает пароль в журнале"],
  ["دالة تحميل الملف لا تتحقق من الحجم", "دالة تحميل الملف تكشف كلمة المرور"],
  ["上传文件没有检查大小", "上传文件会泄露密码"],
  ["x > y", "x < z"],
];

const NEAR_IDENTICAL = [
  ["Ділення на нуль, якщо список цін порожній", "Ділення на нуль, коли список цін порожній."],
  ["Деление на ноль при пустом списке товаров", "Деление на ноль, если список товаров пустой"],
  ["Dzielenie przez zero, gdy lista cen jest pusta", "Dzielenie przez zero, jeśli lista cen jest pusta"],
  ["Division durch null, wenn die Liste leer ist", "Wenn die Liste leer ist: Division durch null"],
  ["División por cero cuando la lista está vacía", "Division por cero si la lista esta vacia"],
  ["Division par zéro lorsque la liste est vide", "Division par zéro quand la liste est vide"],
  ["القسمة على صفر عندما تكون القائمة فارغة", "قِسمة على صفر إذا كانت القائمة فارغة"],
  ["列表为空时会发生除零错误", "当列表为空时会发生除零错误。"],
];

describe("groupMentions", () => {
  test.each([...REWORDED, ...NEAR_IDENTICAL])("merges %s | %s", (a, b) => {
    expect(onOneLine(a, b)).toEqual([[0, 1]]);
  });

  test.each(DIFFERENT)("keeps apart %s | %s", (a, b) => {
    expect(onOneLine(a, b)).toEqual([[0], [1]]);
  });

  test("a claim that names two bugs does not join them", () => {
    const [a, b] = ["The query allows SQL injection", "The query is not awaited"];
    expect(onOneLine(a, b, `${a}. ${b}`)).toHaveLength(2);
  });

  test("empty claims say nothing in common", () => {
    expect(onOneLine("", " ")).toEqual([[0], [1]]);
  });

  test("places must be near, in one file", () => {
    expect(atPlaces(at(10), at(15))).toEqual([[0, 1]]);
    expect(atPlaces(at(10), at(16))).toEqual([[0], [1]]);
    expect(atPlaces(at(10, 40), at(30))).toEqual([[0, 1]]);
    expect(atPlaces(at(10), at(10, 10, "src/b.ts"))).toEqual([[0], [1]]);
  });

  test("a mention with no place merges by wording, and bridges nothing", () => {
    expect(atPlaces(null, null)).toEqual([[0, 1]]);
    expect(atPlaces(at(10), null, at(90))).toEqual([[0, 1], [2]]);
  });

  test("any input gives an ordered partition that respects sources and places", () => {
    const mention = fc.record({
      text: fc.oneof(fc.constantFrom(...REWORDED.slice(0, 2).flat()), fc.string({ unit: "binary" })),
      place: fc.option(fc.integer({ min: 1, max: 20 }).map((line) => at(line))),
      source: fc.constantFrom("a", "b", "c", "d"),
    });
    const ascending = (numbers) => numbers.toSorted((a, b) => a - b);
    const property = fc.property(fc.array(mention, { maxLength: 20, size: "max" }), (mentions) => {
      const groups = groupMentions(mentions);
      expect(ascending(groups.flat())).toEqual([...mentions.keys()]);
      expect(groups).toEqual(groups.map(ascending).sort((a, b) => a[0] - b[0]));
      for (const group of groups) {
        expect(new Set(group.map((index) => mentions[index].source)).size).toBe(group.length);
        const lines = group.flatMap((index) => mentions[index].place?.line ?? []);
        expect(Math.max(...lines) - Math.min(...lines)).toBeLessThanOrEqual(5);
      }
    });
    fc.assert(property, { seed: 1 });
  });
});

test("clusters join on their mean score, weighted by size", () => {
  const scores = () =>
    [
      [0, 0.9, 0.8, 0],
      [0.9, 0, 0.8, 0],
      [0.8, 0.8, 0, 0.6],
      [0, 0, 0.6, 0],
    ].map((row) => Float64Array.from(row));
  expect(cluster(scores(), 0.21)).toEqual([[0, 1, 2], [3]]);
  expect(cluster(scores(), 0.19)).toEqual([[0, 1, 2, 3]]);
});

describe("isSameClaim", () => {
  test.each([
    [CLAIM, "Divides by zero if the price list is empty."],
    [CLAIM, "Possible division by zero on an empty list"],
    ["The input isn't validated", "Missing validation of the input"],
    ["The retry loop hammers the server with no delay", "The retry loop floods the server without delay"],
    ...NEAR_IDENTICAL.slice(0, 7),
  ])("%s covers %s", (a, b) => {
    expect(isSameClaim(a, b)).toBe(true);
  });

  const LONG = "The retry loop sends every request again at once, with no delay, jitter or cap on attempts";
  test.each([
    ...DIFFERENT,
    [CLAIM, `${CLAIM}, and the total is rounded down`],
    [LONG, `${LONG}, and double-charges`],
    [LONG, "The retry loop sends requests with no delay or cap on attempts, and deadlocks"],
    [LONG, "The retry loop"],
    ["Деление на ноль при пустом списке", "Деление на ноль при пустом списке и утечка пароля"],
    ["The token is logged in plain text", "The password is logged in plain text"],
    ["The loop reads `first` after the buffer was cleared", "The loop reads `last` after the buffer was cleared"],
    [
      "The upload handler retries failed requests on status 404",
      "The upload handler retries failed requests on status 503",
    ],
    ["The comparison `a < b` is wrong", "The comparison `a < c` is wrong"],
    ["x > y", "x < y"],
  ])("%s does not cover %s", (a, b) => {
    expect(isSameClaim(a, b)).toBe(false);
  });
});

import { expect, test } from "bun:test";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { recordRace } from "../../../src/ratings/ledger.ts";
import { openDatabase } from "../../../src/store/database.ts";
import { recordCall } from "../../../src/store/statistics.ts";
import { githubToken } from "../../support/fake-credentials.ts";
import { Jury, scored } from "../../support/judges.ts";
import { longHistory } from "../../support/long-history.ts";
import { BAD_LINE, BLOCK, BUGGY, finding, reply, Scripted } from "../../support/reviewers.ts";
import { Sandbox } from "../../support/sandbox.ts";
import { chromiumForTests } from "../browser.ts";

const newPage = chromiumForTests();

/** `trouble` collects console messages, errors, dialogs and every request but the page's own. */
async function visit(box, options = {}) {
  const { json } = await box.godmode(["dashboard", "--json", "--out", join(box.root, "page.html")]);
  const url = pathToFileURL(json.file).href;
  const page = await newPage(options);
  const trouble = [];
  page.on("console", (message) => trouble.push(message.text()));
  page.on("pageerror", (error) => trouble.push(error.message));
  page.on("dialog", (dialog) => dialog.dismiss().then(() => trouble.push("a dialog")));
  page.on("request", (request) => request.url() === url || trouble.push(request.url()));
  await page.goto(url);
  return { page, trouble, source: box.read(json.file) };
}

const fitsWidth = (page) => page.waitForFunction(() => document.documentElement.scrollWidth <= innerWidth);

/** For each chart, whether any pixel of it has the colour of its first series. */
const painted = (page) =>
  page.$$eval("[data-chart]", (holders) =>
    holders.map((holder) => {
      const { colour } = JSON.parse(holder.dataset.chart).series[0];
      const wanted = Number.parseInt(getComputedStyle(holder).getPropertyValue(colour).slice(1), 16);
      const canvas = holder.querySelector("canvas");
      const pixels = document.createElement("canvas").getContext("2d");
      Object.assign(pixels.canvas, { width: canvas.width, height: canvas.height });
      pixels.drawImage(canvas, 0, 0);
      const { data } = pixels.getImageData(0, 0, canvas.width, canvas.height);
      return data.some((red, at) => at % 4 === 0 && (red << 16) + (data[at + 1] << 8) + data[at + 2] === wanted);
    }),
  );

test("an empty history says how to start, in light and dark", async () => {
  using box = new Sandbox();
  const { page, trouble } = await visit(box, { viewport: { width: 360, height: 700 } });
  expect(await page.locator("section .empty code").allTextContents()).toEqual(
    ["work review", "vote", "forge", "demo"].map((name) => `godmode ${name}`),
  );
  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const light = await background();
  await page.emulateMedia({ colorScheme: "dark" });
  expect(await background()).not.toBe(light);
  await fitsWidth(page);
  expect(trouble).toEqual([]);
});

test("text from models and repositories stays text, beside masked code", async () => {
  const hostile = `</script><script>alert(1)</script><!--"'><img src=x onerror=alert(2)>`;
  const [tag, token] = ["<img/src=x/onerror=alert(3)>", githubToken()];
  using box = new Jury({ a: "openai", b: "google" });
  box.git("switch", "-qc", tag);
  box.write({
    [`${tag.replaceAll("/", " ")}.js`]: "x",
    "src/cart.js": `// ${hostile}\n${BUGGY}const key = "${token}";\n`,
  });
  const raised = finding({ claim: `<![CDATA[The loop overruns. ${hostile} ${token} ${"W".repeat(300)}]]>` });
  box.script("a", reply(false, [raised]));
  await box.review();
  box.judges({ rest: scored(4, [raised]) });
  await box.vote("--judges", "strict,supportive,creative");
  await box.godmode(["ask", "b", `Is ${token} safe? ${hostile}`]);
  {
    using db = openDatabase(box.paths);
    const entries = [hostile, "b"].map((agent, score) => ({ agent, passed: true, score }));
    recordRace(db, { run: "race", taskClass: "bugfix", rated: true, entries });
  }

  const { page, trouble, source } = await visit(box, { viewport: { width: 360, height: 700 } });
  expect(source).not.toContain(token);
  await page.$$eval("details", (all) => all.map((one) => one.toggleAttribute("open", true)));
  const issue = page.locator(".run", { hasText: "work review" }).locator(".issue", { hasText: "overruns" });
  expect(await issue.locator("p").nth(1).textContent()).toContain(hostile);
  expect(await issue.locator(".line").first().textContent()).toBe(`1// ${hostile}`);
  expect(await issue.locator(".line:has(mark)").allTextContents()).toEqual([`4${BAD_LINE}`]);
  expect(await issue.locator(".line").last().textContent()).toStartWith("7const key");
  expect(await page.locator(".run", { hasText: "attempt 1" }).locator("mark").allTextContents()).toContain(BAD_LINE);
  expect(await page.locator("#votes h3").textContent()).toBe(tag);
  expect(await page.locator("#votes figcaption p").textContent()).toBe("repo · attempt 1: fail");
  expect(await page.locator("#ratings .u-label").allTextContents()).toContain(hostile);
  expect([await page.locator("img").count(), await page.locator("script").count()]).toEqual([0, 1]);
  await fitsWidth(page);
  expect(trouble).toEqual([]);

  const ran = await page.evaluate(() => {
    document.body.append(Object.assign(document.createElement("script"), { text: "window.ran = true" }));
    return window.ran;
  });
  expect(ran).toBeUndefined();
});

test("5,000 runs are charted, and can be browsed by keyboard", async () => {
  using box = new Sandbox();
  longHistory(box.paths, 5010);
  const { page, trouble, source } = await visit(box);
  expect(source.length).toBeLessThan(3e6);
  expect(await page.locator("#runs .note").textContent()).toContain("newest 5000 of 5010 runs");
  const everyChart = Array(6 + 12 + 1).fill(true);
  expect(await painted(page)).toEqual(everyChart);
  expect(await page.locator("figure:has(.chart):has(table)").count()).toBe(everyChart.length);
  const { lineages } = (await box.godmode(["stats", "--json"])).json;
  const drawn = JSON.parse(await page.locator("[data-chart]").first().getAttribute("data-chart"));
  expect(drawn.series[0].values).toEqual(lineages.map(({ blockers }) => blockers.fixed.count));

  const titles = () => page.locator(".run:not([hidden]) .title").allTextContents();
  const press = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  expect(await titles()).toHaveLength(20);
  await press("Tab", "Tab", "Tab", "Tab", "Enter", "Tab");
  await page.keyboard.insertText("FORGE task-43");
  expect(await titles()).toHaveLength(11);
  await press("Tab", "Tab", "Enter");
  expect(await page.locator(".run[open] code").textContent()).toBe("godmode runs show run-4397");
  await page.fill("#filter", "");
  await page.locator("#more").press("Enter");
  expect(await titles()).toHaveLength(40);
  expect(await page.locator(":focus .title").textContent()).toBe("task-4989");

  await page.setViewportSize({ width: 360, height: 700 });
  await page.emulateMedia({ colorScheme: "dark" });
  await page.waitForFunction(() => [...document.querySelectorAll("canvas")].every(({ width }) => width < 360));
  expect(await painted(page)).toEqual(everyChart);
  await fitsWidth(page);
  expect(trouble).toEqual([]);
});

test("cost is charted, and its total has a + once a family reports none", async () => {
  using box = new Sandbox();
  longHistory(box.paths, 60);
  const total = (page) => page.locator(".totals dd").last().textContent();
  expect(await total((await visit(box)).page)).toMatch(/^\$\d+\.\d\d$/);
  {
    using db = openDatabase(box.paths);
    const call = { run: "run-1", agent: "mute", lineage: "mistral", model: null, role: "review", failure: null };
    recordCall(db, {
      ...call,
      started_at: Date.now(),
      milliseconds: 1,
      input_tokens: null,
      output_tokens: null,
      cost_usd: null,
    });
  }
  const { page } = await visit(box);
  expect(await total(page)).toMatch(/^\$\d+\.\d\d\+$/);
  const { lineages } = (await box.godmode(["stats", "--json"])).json;
  const chart = page.locator("figure:has(h3:text-is('Cost')) [data-chart]");
  const { values } = JSON.parse(await chart.getAttribute("data-chart")).series[0];
  expect(values).toEqual(lineages.map(({ cost_usd }) => cost_usd));
});

test("a table opens where it was asked for, and on a phone a row keeps its name", async () => {
  using box = new Sandbox();
  longHistory(box.paths, 300);
  const { page } = await visit(box);
  for (const width of [1280, 800]) {
    await page.setViewportSize({ width, height: 800 });
    await page.waitForFunction(() =>
      [...document.querySelectorAll(".chart")].every(
        (chart) => chart.querySelector(".u-wrap").clientWidth === chart.clientWidth,
      ),
    );
    const moved = await page.$$eval(
      ".fold",
      (folds) =>
        folds.filter((fold) => {
          const place = () => ["x", "y"].map((axis) => fold.getBoundingClientRect()[axis]).join();
          const before = place();
          fold.open = true;
          const after = place();
          fold.open = false;
          return before !== after;
        }).length,
    );
    expect(moved).toBe(0);
  }

  await page.setViewportSize({ width: 360, height: 700 });
  await page.locator(".fold summary").first().click();
  const table = page.locator(".scroll").first();
  const name = table.locator("tbody th").first();
  const before = await name.boundingBox();
  await table.evaluate((scroller) => scroller.scrollBy(999, 0));
  await page.waitForFunction(() => document.querySelector(".scroll").scrollLeft > 50);
  expect((await name.boundingBox()).x).toBeCloseTo(before.x, 0);
});

test("runs are filtered by outcome, after Back too, and each that did not pass says why", async () => {
  using box = new Scripted({ a: "openai" }).plantBug();
  await box.review();
  await box.godmode(["work", "gate", "--test", "echo 'three tests failed'; exit 1"]);
  box.script("a", { sh: "echo '401 Unauthorized' >&2; exit 1" });
  await box.review("--fresh");
  box.script("a", BLOCK);
  await box.review("--fresh", "--agents", "a");
  const { page } = await visit(box);
  const shown = () => page.locator(".run:not([hidden])").allTextContents();

  await page.selectOption("#outcome", "no verdict");
  expect(await shown()).toEqual([expect.stringContaining("401 Unauthorized")]);
  await page.selectOption("#outcome", "no");
  const blocked = expect.stringContaining("one step past the end");
  expect(await shown()).toEqual([blocked, expect.stringContaining("three tests failed")]);

  await page.fill("#filter", "cart.js:3");
  await page.goto("about:blank");
  await page.goBack();
  await page.waitForFunction(() => document.querySelector("#matches").textContent === "Showing 1 of 1");
  expect([await page.inputValue("#filter"), await shown()]).toEqual(["cart.js:3", [blocked]]);
});

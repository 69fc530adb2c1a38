import { afterAll, beforeAll } from "bun:test";
import { chromium } from "playwright-core";

/** Starts Chromium for one test file, and returns the way to open a page in it. */
export function chromiumForTests() {
  let browser;
  beforeAll(async () => {
    const executablePath = process.env.CHROMIUM ?? Bun.which("chromium");
    if (!executablePath) throw new Error("Install chromium, or set CHROMIUM to the browser's path.");
    browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
  });
  afterAll(() => browser?.close());
  return async (options = {}) => {
    const page = await browser.newPage({ locale: "en-US", ...options });
    // The test's own deadline is the only one, so that a busy machine fails nothing.
    page.setDefaultTimeout(0);
    return page;
  };
}

import { expect, test } from "bun:test";
import { gemini } from "../../src/agents/gemini/driver.ts";
import { lineageOfModel } from "../../src/agents/lineage.ts";
import { qwen } from "../../src/agents/qwen/driver.ts";
import { DriverBox } from "../support/driver-box.ts";
import { writeFiles } from "../support/sandbox.ts";

const settings = (selectedType, more = {}) =>
  `\uFEFF// mine\r\n${JSON.stringify({ security: { auth: { selectedType } }, ...more })}`;

test("Gemini bills no key while it is signed in with Google", async () => {
  using box = new DriverBox(gemini);
  box.env.GEMINI_API_KEY = "dummy";
  writeFiles(box.home, { ".gemini/settings.json": settings("oauth-personal"), ".gemini/oauth_creds.json": "{}" });
  box.env.GOOGLE_CLOUD_PROJECT = "licensed";
  expect(await gemini.checkLogin(box.launch())).toEqual({ state: "yes" });
});

test.each([
  [gemini, "oauth-personal", "agy"],
  [qwen, "qwen-oauth", "API key"],
])("a leftover token of a withdrawn log-in is no log-in", async (driver, method, remedy) => {
  using box = new DriverBox(driver);
  const folder = `.${driver.program}`;
  writeFiles(box.home, { [`${folder}/settings.json`]: settings(method), [`${folder}/oauth_creds.json`]: "{}" });
  expect(await driver.checkLogin(box.launch())).toEqual({ state: "no", withdrawn: expect.stringContaining(remedy) });
});

test("Qwen's own service serves Alibaba's model, whatever the environment names", async () => {
  using box = new DriverBox(qwen);
  box.env.OPENAI_MODEL = "gpt-5";
  writeFiles(box.home, { ".qwen/settings.json": settings("qwen-oauth") });
  expect(lineageOfModel(await qwen.configuredModel(box.launch()))).toBe("alibaba");
});

test("Qwen bills the key of its model's provider", async () => {
  using box = new DriverBox(qwen);
  const provider = { model: { name: "glm-5" }, modelProviders: { openai: [{ id: "glm-5", envKey: "ZAI_KEY" }] } };
  writeFiles(box.home, { ".qwen/settings.json": settings("openai", provider), ".env": "\uFEFFZAI_KEY='dummy'\r\n" });
  expect(await qwen.checkLogin(box.launch())).toEqual({ state: "yes", billedKey: "ZAI_KEY" });
});

test("broken settings leave the login and model unknown", async () => {
  using box = new DriverBox(qwen);
  writeFiles(box.home, { ".qwen/settings.json": '{"model": ]' });
  expect(await qwen.checkLogin(box.launch())).toEqual({ state: "unknown" });
  expect(await qwen.configuredModel(box.launch())).toBeUndefined();
});

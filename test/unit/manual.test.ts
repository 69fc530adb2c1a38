import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { REFERENCE_PATH, reference } from "../../scripts/reference.ts";
import { CATALOG } from "../../src/cli/catalog.ts";
import { commandHelp, groupHelp } from "../../src/cli/help.ts";
import { ROOT } from "../support/sandbox.ts";

const PAGES = [...new Bun.Glob("docs/*.md").scanSync(ROOT)];

test("the reference is what `npm run reference` writes", async () => {
  expect(await Bun.file(REFERENCE_PATH).text()).toBe(await reference());
});

test("every --help opens with an example of its own command", async () => {
  const style = { width: 80, paint: (_, text) => text };
  for (const [name, { load }] of Object.entries(CATALOG)) {
    expect(commandHelp(name, (await load()).default, style).text).toMatch(
      new RegExp(`^Examples?\n.*godmode ${name}\\b`),
    );
  }
});

test("the README lists every page, and every link leads to a file and a heading", async () => {
  const read = (page) => Bun.file(join(ROOT, page)).text();
  const readme = await read("README.md");
  expect(PAGES.filter((page) => !readme.includes(`(${page})`))).toEqual([]);

  const broken = [];
  for (const page of ["README.md", "CHANGELOG.md", ...PAGES]) {
    for (const [link, file, anchor] of (await read(page)).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)/g)) {
      const target = file ? join(dirname(page), file) : page;
      const exists = existsSync(join(ROOT, target));
      const headings = exists && anchor ? [...(await read(target)).matchAll(/^#+ (.*)/gm)] : [];
      const slugs = headings.map(([, title]) =>
        title
          .toLowerCase()
          .replace(/[^\w -]/g, "")
          .replaceAll(" ", "-"),
      );
      if (!exists || (anchor && !slugs.includes(anchor))) broken.push(`${page}: ${link}`);
    }
  }
  expect(broken).toEqual([]);
});

test("the help lists every command once, the everyday ones first", async () => {
  const { text } = await groupHelp("", { width: 80, paint: (_, text) => text });
  const listed = text.split("\n").flatMap((line) => /^ {2}([a-z][\w -]*?) {2,}\S/.exec(line)?.[1] ?? []);
  expect(listed.toSorted()).toEqual(Object.keys(CATALOG).toSorted());
  expect(listed.slice(0, 2)).toEqual(["work review", "work gate"]);
});

import { expect, test } from "bun:test";
import { summariseProject } from "../../src/forge/project-summary.ts";

const PATHS = [
  ...["web/.eslintrc.json", ".editorconfig", "ruff.toml", "test/fixtures/biome.json", "Makefile", "README.md"],
  ...["index.ts", "web/index.ts", "web/cart/index.ts", "web/price-list.ts", "web/price-list.test.ts"],
  ...["api/orders.py", "api/кошик.py", "tests/test_orders.py"],
];

test("languages come commonest first, and conventions from the top down", () => {
  expect(summariseProject(PATHS, "", "")).toEqual({
    languages: ["TypeScript", "Python"],
    conventions: [".editorconfig", "ruff.toml", "web/.eslintrc.json"],
    likelyFiles: [],
  });
});

test.each([
  ["Mend `cart/index.ts` and the Makefile.", "", ["web/cart/index.ts", "Makefile"]],
  ["See api\\кошик.py.", "", ["api/кошик.py"]],
  ["Sort the priceList", "", ["web/price-list.ts"]],
  ["", "FAILED tests/test_orders.py::test_total", ["tests/test_orders.py", "api/orders.py"]],
  ["", "at run (/tmp/x/web/index.ts:3:1)\nat /tmp/x/node_modules/a/index.ts:9", ["web/index.ts"]],
])("likely files of %j and %j", (task, output, files) => {
  expect(summariseProject(PATHS, task, output).likelyFiles).toEqual(files);
});

test("at most eight files are named, the task's first", () => {
  const paths = Array.from({ length: 30 }, (_, at) => `f${at}.go`);
  expect(summariseProject(paths, "Change f29.go", paths.join("\n")).likelyFiles).toEqual([
    "f29.go",
    ...paths.slice(0, 7),
  ]);
});

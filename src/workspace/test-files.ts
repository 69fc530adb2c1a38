const TEST_FOLDER =
  /^(tests?|specs?|e2e|cypress|testdata|test[-_](data|fixtures|support|utils|helpers)|__(tests?|snapshots|mocks|fixtures)__|(unit|integration|e2e|functional|acceptance)[-_]?tests?)$/i;
/** Gradle's source sets, and the test projects of .NET and Xcode. Letter case tells `AppTests` from `contests`. */
const TEST_PROJECT = /^(testFixtures|[a-z]\w*Test|.+Tests|.+\.(Test|Specs))$/;

const TEST_NAMES = [
  /[._-](tests?|spec|unittest|test-d)\.([cm]?[jt]sx?|py|rb|go|rs|exs|dart|lua|php|c|cc|cpp|cxx|cljs?|cr|zig|sh|vue|coffee)$/,
  /\.(cy|e2e)\.[cm]?[jt]sx?$/,
  /^test[_-].*\.([cm]?[jt]s|py|rb|c|cc|cpp|lua|sh|[rR])$/,
  /^(tests?\.([cm]?[jt]sx?|py|rs|sh)|conftest\.py)$/,
  /(Tests?|TestCase|[a-z]IT)\.(java|kt|scala|groovy|cs|fs|vb|swift|php|m|cpp)$/,
  /(Spec|Suite)\.(scala|groovy|hs)$/,
  /^Test[A-Z]\w*\.(java|kt)$/,
  /(\.(snap|ambr|bats|feature|t|phpt|tftest\.hcl|Tests\.ps1)|_(SUITE|tests)\.erl)$/,
];

/** Whether a path is a test, or a fixture, snapshot or helper that is kept with tests. */
export function isTestFile(path: string): boolean {
  const folders = path.split("/");
  const name = folders.pop() ?? "";
  return (
    folders.some((folder) => TEST_FOLDER.test(folder) || TEST_PROJECT.test(folder)) ||
    TEST_NAMES.some((rule) => rule.test(name))
  );
}

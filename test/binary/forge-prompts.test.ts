import { test } from "bun:test";
import { project } from "../support/builders.ts";
import { expectPrompt } from "../support/prompts.ts";

const FILES = {
  "AGENTS.md": "Use POSIX shell.\n",
  "README.md": "# Sums\n",
  "app.sh": "echo $(($1 - $2))\n",
  "test/old.sh": "sh app.sh 1 1\n",
};
const CHECK = '[ "$(sh app.sh 2 3)" = 5 ] || { echo "Error: 2 and 3 do not make 5"; exit 1; }\n';
const SUM = "echo $(($1 + $2))\n";

test("each of forge's prompts, as its model gets it", async () => {
  using box = project(FILES, { a: {}, b: {} });
  box.set({ forge_enable_synthesis: true, test: "sh test/old.sh" });
  box.objectTo(["app.sh", "echo 5"]);
  const proposal = { sh: `${box.writing({ "test/sum.sh": CHECK }).sh}\necho 'RUN_CMD: sh test/sum.sh'` };
  const versions = ["echo 6\n", "echo 5\n", SUM].map((text) =>
    box.writing({ "app.sh": text, "test/old.sh": "sh app.sh 1 2\n" }),
  );
  box.script("a", proposal, ...versions);
  box.script("b", proposal, box.writing({ "app.sh": `# Adds.\n${SUM}` }), "Say what it adds.");
  await box.godmode([
    "forge",
    "Make app.sh add",
    "--context",
    "Whole numbers only.",
    "--all",
    "--yes",
    "--allow",
    "test/old.sh",
  ]);

  const [propose, build, mend, revise, refine] = box.prompts("a");
  const [review, compare] = [box.sentAs("review").b[1], box.sentAs("compare")];
  const prompts = {
    propose,
    build,
    mend,
    revise,
    refine,
    review,
    critique: box.prompts("b")[2],
    compare: Object.values(compare).flat().sort()[0],
  };
  for (const [name, prompt] of Object.entries(prompts)) expectPrompt(`forge-${name}`, prompt);
});

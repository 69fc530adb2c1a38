const DIFF = `-abpRrsuwWz -UMCB? -SG= --patch --no-patch --stat? --numstat --shortstat --dirstat? --summary --raw
  --compact-summary --name-only --name-status --unified? --color? --no-color --color-words? --color-moved?
  --word-diff? --diff-filter= --find-renames? --find-copies? --no-renames --ignore-all-space --ignore-space-change
  --ignore-blank-lines --ignore-space-at-eol --function-context --minimal --patience --histogram --check --quiet
  --exit-code --no-ext-diff --no-textconv --no-prefix --relative? --full-index --binary --text --abbrev? --submodule?
  --pickaxe-regex --pickaxe-all`;

const HISTORY = `-# -iEFPg -n= --max-count= --skip= --since= --until= --after= --before= --author= --committer= --grep=
  --all --branches? --tags? --remotes? --merges --no-merges --first-parent --reverse --topo-order --date-order
  --ancestry-path --left-right --cherry-pick --cherry --boundary --all-match --invert-grep --regexp-ignore-case
  --full-history --simplify-by-decoration --no-walk? --not --oneline --graph --decorate? --no-decorate --parents
  --pretty? --format? --date= --abbrev-commit --follow --source`;

const LOG = `${DIFF} ${HISTORY} -mc -L= --cc`;
const REFS = "--contains? --no-contains? --merged? --no-merged? --points-at= --sort= --format= --color? --no-color";

/** The read-only subcommands of git, with the options that each may take. */
export const GIT_OPTIONS: Record<string, string> = {
  status: "-sbvz -u? --short --branch --long --porcelain? --untracked-files? --ignored? --show-stash",
  diff: `${DIFF} --cached --staged --merge-base --no-index`,
  "diff-tree": `${DIFF} -m --no-commit-id --root`,
  "range-diff": "--no-color --stat",
  log: LOG,
  show: LOG,
  shortlog: `${HISTORY} -sne --summary --numbered --email`,
  "rev-list": `${HISTORY} --count --max-parents?`,
  "rev-parse": `-q --verify --quiet --short? --abbrev-ref? --symbolic-full-name --show-toplevel --show-prefix --git-dir
    --git-common-dir --is-inside-work-tree --is-shallow-repository`,
  "merge-base": "-a --all --is-ancestor --fork-point --octopus",
  blame: "-beflnpstw -MC? -L= --porcelain --line-porcelain --show-email --date= --since=",
  grep: `-# -acEFGhHiIlLnopPqvwWz -ABCem= --cached --line-number --ignore-case --word-regexp --count --name-only
    --files-with-matches --extended-regexp --fixed-strings --perl-regexp --invert-match --heading --break --full-name
    --show-function --and --or --not --all-match --color? --no-color`,
  "ls-files":
    "-cdimostuz --cached --deleted --modified --others --ignored --stage --exclude-standard --error-unmatch --eol",
  "ls-tree": "-dlrtz --name-only --long --full-tree --full-name",
  "cat-file": "-epst",
  describe: "--tags --always --long --all --dirty? --abbrev? --contains --exact-match --match=",
  "name-rev": "--name-only --tags",
  "show-ref": "-d --heads --tags --verify --head",
  "for-each-ref": `${REFS} --count=`,
  "check-ignore": "-nqv --verbose",
  "count-objects": "-vH",
  cherry: "-v",
  version: "",
  branch: `${REFS} -alrv --list --all --remotes --verbose --show-current`,
  tag: `${REFS} -l -n? --list`,
  clean: "-dnxX --dry-run",
  remote: "-v --verbose",
  "remote get-url": "--all --push",
  config: "--get --get-all --local",
  reflog: HISTORY,
  "reflog show": HISTORY,
  "stash list": `${HISTORY} --stat`,
  "stash show": DIFF,
  "worktree list": "-v --porcelain",
  "submodule status": "--recursive",
};

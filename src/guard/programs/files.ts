import { type Call, fixed, locateAll, type Rule, readAll, refuse, refuseOption, valuesOf } from "../call.ts";
import { parseOptions } from "../options.ts";

/** A program that reads its operands. With only the options in `selecting`, it passes whole lines on. */
function reader(allowed: string, selecting?: string[]): Rule {
  return (call) => {
    const { operands, given } = parseOptions(call, allowed);
    readAll(call, operands);
    const passesOn = selecting && operands.length === 0 && given.every((name) => selecting.includes(name));
    return passesOn ? call.input : undefined;
  };
}

/** A program that looks at names and sizes, and never at content. */
function lister(allowed: string): Rule {
  return (call) => locateAll(call, parseOptions(call, allowed).operands);
}

/** A program that reads one operand and would write to a second. */
function converter(allowed: string): Rule {
  return (call) => {
    const { operands } = parseOptions(call, allowed, { wraps: true });
    if (operands.length > 1) refuse(`\`${call.name}\` writes to its second operand.`);
    for (const path of operands.map(fixed)) call.reach.read(call.cwd, path);
  };
}

/** For a program that does not split its options as getopt does: no word may match `spelling`. */
function without(spelling: RegExp, rule: Rule): Rule {
  return (call) => {
    const words = call.args.flatMap((arg) => (arg.choices ? valuesOf(arg) : arg.text));
    const odd = words.find((word) => spelling.test(word));
    return odd ? refuseOption(call, odd) : rule(call);
  };
}

function diff(call: Call): void {
  const allowed = `-abBcdiNpqrstuwy -UCWIx= --unified? --brief --recursive --new-file --side-by-side --color?
    --ignore-all-space --ignore-space-change --ignore-blank-lines --ignore-case --strip-trailing-cr
    --suppress-common-lines --exclude= --label=`;
  const paths = parseOptions(call, allowed).operands.flatMap(valuesOf);
  for (const path of paths) call.reach.readTree(call.cwd, path, { followsLinks: true });
}

function test(call: Call): void {
  const words = call.args.map(fixed);
  // `-v` evaluates a subscript, and with it a command.
  const unknown = words.find((word) => word.startsWith("-") && !/^-([defhLnrswxzao]|eq|ne|[lg][te]|[no]t)$/.test(word));
  if (unknown) refuseOption(call, unknown);
  locateAll(call, call.args);
}

const excerpt = reader("-# -qv -nc= --lines= --bytes= --quiet --verbose", ["-#", "-n"]);
const checksum = reader("-bt --tag");

export const FILE_RULES: Record<string, Rule> = {
  cat: reader("-AbeEnstTuv --number --number-nonblank --show-all --show-ends --squeeze-blank", []),
  head: excerpt,
  tail: excerpt,
  wc: reader("-clmwL --bytes --chars --lines --words --max-line-length"),
  nl: reader("-p -bnwsvi= --body-numbering="),
  tac: reader(""),
  rev: reader(""),
  cut: reader("-sn -bcdf= --delimiter= --fields= --characters= --complement --output-delimiter="),
  sort: reader(
    "-bdfghiMnrsuVzc -kt= --reverse --unique --numeric-sort --human-numeric-sort --version-sort --key= --field-separator=",
    ["-r", "-u", "-V", "-z"],
  ),
  uniq: converter("-cdDiu -fsw= --count --repeated --unique --ignore-case"),
  xxd: without(/^-../, converter("-abipu -cgls=")),
  comm: reader("-123i"),
  paste: reader("-s -d="),
  join: reader("-i -12atv="),
  column: reader("-tx -sc="),
  fold: reader("-bs -w="),
  expand: reader("-t="),
  od: reader("-abcdxv -AjNt="),
  hexdump: reader("-bcCdxv -ns="),
  strings: without(/^@/, reader("-a -n=")),
  base64: reader("-d --decode"),
  cmp: reader("-bls --silent"),
  file: reader("-bi --brief --mime --mime-type --mime-encoding"),
  cksum: reader(""),
  md5: reader("-q"),
  md5sum: checksum,
  sha1sum: checksum,
  sha256sum: checksum,
  sha512sum: checksum,
  shasum: reader("-bt -a="),
  diff,
  ls: lister(
    "-1aAbBcCdfFgGhiklmnopqQrRsStuUvxX --all --almost-all --color? --human-readable --recursive --sort= --group-directories-first --time-style=",
  ),
  tree: without(/^-\w*[LIP]\D/, lister("-adfFhinpsCD -LIP= --dirsfirst --gitignore --noreport --prune")),
  stat: lister("-fLtx -c= --format= --printf="),
  du: lister("-abchkmsx -d= --max-depth= --summarize --human-readable --apparent-size --exclude="),
  df: lister("-hikT"),
  realpath: lister("-ems --relative-to?"),
  readlink: lister("-efmn"),
  test,
  "[": test,
};

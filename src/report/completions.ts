import { shellWords } from "../system/shell-words.ts";

export interface CompletedFlag {
  spellings: string[];
  description: string;
  /** What follows it: a path, or one of some words (any text, if there are none). Nothing follows a switch. */
  value?: "file" | "folder" | string[];
}

export interface CompletedCommand {
  /** As typed. A group such as `work` is one too, and the program itself has the empty name. */
  name: string;
  summary: string;
  flags: CompletedFlag[];
  /** What its arguments may be. */
  words: string[];
  /** The arguments that a path follows. */
  pathWords: string[];
}

type Candidate = [word: string, description: string];

/** Every script finds the longest command that was typed, then looks up what may come next in these. */
interface Tables {
  /** Keyed by `COMMAND:PREVIOUS_WORD`. */
  values: [keys: string[], value: NonNullable<CompletedFlag["value"]>][];
  /** Keyed by `COMMAND:-` for flags, `COMMAND:first` straight after the command and `COMMAND:later` further on. */
  candidates: [key: string, Candidate[]][];
  names: string[];
}

function tablesOf(commands: CompletedCommand[]): Tables {
  const values = commands.flatMap(({ name, flags, pathWords }) =>
    [...flags, ...pathWords.map((word) => ({ spellings: [word], value: "file" as const }))].flatMap(
      ({ spellings, value }): Tables["values"] => (value ? [[spellings.map((word) => `${name}:${word}`), value]] : []),
    ),
  );
  const candidates = commands.flatMap(({ name, flags, words }): Tables["candidates"] => {
    const own = words.map((word): Candidate => [word, ""]);
    const children = commands
      .filter((other) => other.name && other.name.split(" ").slice(0, -1).join(" ") === name)
      .map((child): Candidate => [child.name.split(" ").at(-1) ?? "", child.summary]);
    return [
      [
        `${name}:-`,
        flags.flatMap(({ spellings, description }) => spellings.map((word): Candidate => [word, description])),
      ],
      [`${name}:first`, [...children, ...own]],
      [`${name}:later`, own],
    ];
  });
  return {
    values,
    candidates: candidates.filter(([, found]) => found.length > 0),
    names: commands.map(({ name }) => name).filter(Boolean),
  };
}

const anyOf = (keys: string[]): string => keys.map((key) => shellWords([key])).join("|");

/** It keeps to bash 3.2, and needs no bash-completion package. */
function bash(commands: CompletedCommand[]): string {
  const { values, candidates, names } = tablesOf(commands);
  const action = (value: Tables["values"][number][1]): string =>
    Array.isArray(value) ? `choices=${shellWords([value.join(" ")])}` : `paths=${value === "file" ? "-f" : "-d"}`;
  return `_godmode() {
  local current=\${2-\${COMP_WORDS[COMP_CWORD]}} previous=\${COMP_WORDS[COMP_CWORD-1]}
  local name='' place=first choices='' paths='' word
  for word in "\${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    [[ -z $name && $word == --json ]] && continue
    case "\${name:+$name }$word" in
      ${anyOf(names)}) name=\${name:+$name }$word ;;
      *) place=later; break ;;
    esac
  done
  # bash splits --flag=value into three words.
  [[ $previous == = ]] && previous=\${COMP_WORDS[COMP_CWORD-2]}
  [[ $current == = ]] && current=''
  [[ $current == -* ]] && place=-
  case "$name:$previous" in
${values.map(([keys, value]) => `    ${anyOf(keys)}) ${action(value)} ;;`).join("\n")}
    *) case "$name:$place" in
${candidates.map(([key, found]) => `      ${anyOf([key])}) ${action(found.map(([word]) => word))} ;;`).join("\n")}
    esac ;;
  esac
  COMPREPLY=()
  [[ $paths ]] && compopt -o filenames 2>/dev/null
  while IFS= read -r word; do COMPREPLY+=("$word"); done < <(compgen \${paths:+"$paths"} -W "$choices" -- "$current")
}
complete -F _godmode godmode`;
}

function zsh(commands: CompletedCommand[]): string {
  const { values, candidates, names } = tablesOf(commands);
  const action = (value: Tables["values"][number][1]): string => {
    if (!Array.isArray(value)) return value === "file" ? "_files" : "_files -/";
    return value.length > 0 ? `compadd -- ${shellWords(value)}` : "_message value";
  };
  const described = (found: Candidate[]): string => shellWords(found.map((pair) => pair.filter(Boolean).join(":")));
  return `#compdef godmode
_godmode() {
  local name='' place=first previous=\${words[CURRENT-1]} word
  local -a choices
  for word in "\${(@)words[2,CURRENT-1]}"; do
    [[ -z $name && $word == --json ]] && continue
    case "\${name:+$name }$word" in
      ${anyOf(names)}) name=\${name:+$name }$word ;;
      *) place=later; break ;;
    esac
  done
  if [[ $PREFIX == --*=* ]]; then
    previous=\${PREFIX%%=*}
    compset -P 1 '*='
  elif [[ $PREFIX == -* ]]; then
    place=-
  fi
  case "$name:$previous" in
${values.map(([keys, value]) => `    ${anyOf(keys)}) ${action(value)}; return ;;`).join("\n")}
  esac
  case "$name:$place" in
${candidates.map(([key, found]) => `    ${anyOf([key])}) choices=(${described(found)}) ;;`).join("\n")}
  esac
  _describe godmode choices
}
if [[ \${zsh_eval_context[-1]} == loadautofunc ]]; then _godmode "$@"; else compdef _godmode godmode; fi`;
}

/** Inside single quotes, fish reads a backslash as an escape. */
const fishWords = (words: string[]): string => words.map((word) => `'${word.replace(/['\\]/g, "\\$&")}'`).join(" ");

function fish(commands: CompletedCommand[]): string {
  const { values, candidates, names } = tablesOf(commands);
  const action = (value: Tables["values"][number][1]): string => {
    if (Array.isArray(value)) return `string join \\n -- ${fishWords(value)}`;
    return `${value === "file" ? "__fish_complete_path" : "__fish_complete_directories"} "$current"`;
  };
  return `function __godmode_value --argument-names key current
    switch $key
${values.map(([keys, value]) => `        case ${fishWords(keys)}\n            ${action(value)}`).join("\n")}
        case '*'
            return 1
    end
    return 0
end

function __godmode_complete
    set -l typed (commandline -opc)
    set -l current (commandline -ct)
    set -l name
    set -l place first
    for word in $typed[2..-1]
        test -z "$name" -a "$word" = --json; and continue
        if not contains -- (string join ' ' -- $name $word) ${fishWords(names)}
            set place later
            break
        end
        set -a name $word
    end
    if set -l parts (string match -r -- '^(--[^=]+)=(.*)' "$current")
        string join \\n -- $parts[2]=(__godmode_value "$name:$parts[2]" "$parts[3]")
        return
    end
    __godmode_value "$name:$typed[-1]" "$current"; and return
    string match -q -- '-*' "$current"; and set place -
    switch "$name:$place"
${candidates.map(([key, found]) => `        case ${fishWords([key])}\n            printf '%s\\t%s\\n' ${fishWords(found.flat())}`).join("\n")}
    end
end

complete -c godmode -f -a '(__godmode_complete)'`;
}

export const SCRIPTS = { bash, zsh, fish };

/** GitHub's runner obeys these at the start of a line. Other words after `::` are code, such as `::std` or `::before`. */
const LINE_COMMAND =
  /^([^\S\n]*):(?=:(?:add-(?:mask|matcher|path)|remove-matcher|(?:set|save)-(?:env|output|state)|stop-commands|(?:end)?group|echo|debug|notice|warning|error)(?![\w-]))/gim;
/** GitHub, Azure Pipelines and TeamCity obey these anywhere in a line. */
const INLINE_COMMAND = /##(?=(?:vso|teamcity)?\[)/gi;

/** Text in which a CI runner finds no command, whoever wrote it. */
export function withoutWorkflowCommands(text: string): string {
  return text.replace(LINE_COMMAND, "$1: ").replace(INLINE_COMMAND, "## ");
}

/** The same for JSON, whose values stay as they are. None of its lines starts inside a string. */
export function jsonWithoutWorkflowCommands(json: string): string {
  return json.replace(INLINE_COMMAND, "#\\u0023");
}

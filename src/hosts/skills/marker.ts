import { digest } from "../../system/digest.ts";

/** What a file says about itself, so that any clone can tell whose it is with no record kept elsewhere. */
export interface Marker {
  host: string;
  skill: string;
  /** How many of the folders above the file were made for it. */
  made: number;
  /** The file without its marker. */
  content: string;
  edited: boolean;
}

const LINE = /^# Written by godmode install \(host (\w+), skill ([\w-]+), folders (\d+), hash (\w+)\).*\n/m;
const FRONT_MATTER = "---\n";

const hashOf = (content: string): string => digest(content).slice(0, 16);

/** The marker is a comment in YAML and in TOML, so no model reads it. */
export function mark({ host, skill, made, content }: Omit<Marker, "edited">): string {
  const line = `# Written by godmode install (host ${host}, skill ${skill}, folders ${made}, hash ${hashOf(content)}). Once edited, it is left alone.\n`;
  const at = content.startsWith(FRONT_MATTER) ? FRONT_MATTER.length : 0;
  return content.slice(0, at) + line + content.slice(at);
}

export function readMarker(saved: string): Marker | null {
  // What git or an editor does to line endings is no edit.
  const text = saved.replace(/^\uFEFF/, "").replaceAll("\r\n", "\n");
  const [line, host = "", skill = "", made, hash] = LINE.exec(text) ?? [];
  if (!line) return null;
  const content = text.replace(line, "");
  return { host, skill, made: Number(made), content, edited: hashOf(content) !== hash };
}

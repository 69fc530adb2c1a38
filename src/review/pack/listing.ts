import { sum } from "../../system/sum.ts";
import { isRead } from "../../workspace/coverage.ts";
import type { ShownFile } from "../../workspace/view.ts";
import { bytesInXml } from "./xml.ts";

/** A name can hold a line break, and so pass for another line of the list. */
function nameOf(path: string): string {
  return /\p{Cc}/u.test(path) ? JSON.stringify(path) : path;
}

function fileLine(file: ShownFile): string {
  const { status, path, oldPath, added, removed, reason } = file;
  const about = isRead(file) ? `+${added} -${removed}` : `(not shown: ${reason})`;
  return `${status} ${oldPath ? `${nameOf(oldPath)} -> ` : ""}${nameOf(path)} ${about}\n`;
}

function folderLines(files: ShownFile[], depth: number): string {
  const folders = Map.groupBy(files, ({ path }) => path.split("/").slice(0, -1).slice(0, depth).join("/"));
  return Array.from(folders, ([folder, inside]) => {
    const [added, removed] = [sum(inside.map((file) => file.added)), sum(inside.map((file) => file.removed))];
    const hidden = inside.filter((file) => !isRead(file)).length;
    return `${nameOf(folder || ".")}/: ${inside.length} changed, +${added} -${removed}${hidden ? `, ${hidden} not shown` : ""}\n`;
  }).join("");
}

/** The files by name if that fits in `room` bytes, or else by folder. Names that are in no diff are the last to go. */
export function listFiles(files: ShownFile[], room: number): string {
  const fits = (text: string): boolean => bytesInXml(text) <= room;
  const all = files.map(fileLine).join("");
  if (fits(all)) return all;
  const named = files.filter((file) => !isRead(file)).map(fileLine);
  for (const [byName, byFolder] of [[named.join(""), files.filter(isRead)] as const, ["", files] as const]) {
    for (const depth of [4, 3, 2, 1, 0]) {
      const text = folderLines(byFolder, depth) + byName;
      if (fits(text)) return text;
    }
  }
  return "";
}

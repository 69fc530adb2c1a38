import { lstatSync, readdirSync, realpathSync, statSync } from "node:fs";
import { join } from "node:path";

export interface Entry {
  name: string;
  kind: "file" | "folder" | "link";
}

/** All that the guard asks of the file system. Either call may throw, which refuses. */
export interface Disk {
  /** Where an absolute path leads, whether or not it exists. Undefined if that is not certain. */
  resolve(path: string): string | undefined;
  /** Empty for anything but a folder. */
  list(folder: string): Entry[];
}

export const realDisk: Disk = {
  resolve(path) {
    let reached = "/";
    // Step by step, as the kernel goes: `link/..` is the parent of the link's target.
    for (const step of path.split("/")) {
      reached = join(reached, step);
      // These lead elsewhere for each process.
      if (/^\/(proc|dev\/fd)$/.test(reached)) return undefined;
      try {
        if (lstatSync(reached, { throwIfNoEntry: false })?.isSymbolicLink()) reached = realpathSync(reached);
      } catch (error) {
        // A path below a file, or a long search pattern, names nothing.
        if (!/^(ENOTDIR|ENAMETOOLONG)$/.test((error as NodeJS.ErrnoException).code ?? "")) return undefined;
      }
    }
    return reached;
  },

  list(folder) {
    if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) return [];
    return readdirSync(folder, { withFileTypes: true }).map((entry) => ({
      name: entry.name,
      kind: entry.isSymbolicLink() ? "link" : entry.isDirectory() ? "folder" : "file",
    }));
  },
};

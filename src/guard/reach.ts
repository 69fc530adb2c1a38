import { lstatSync, readdirSync, realpathSync, statSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { isInside } from "../system/paths.ts";
import { isSecretFile } from "../system/secret-files.ts";
import { quoted, refuse } from "./call.ts";

const MAX_STEPS = 200_000;

/** Not secret by name, but where tokens are often kept. */
const TOKEN_HOLDERS = /(^|\/)(\.git\/config|\.npmrc|\.\w+_history|\.(ssh|aws|gnupg)(\/.*)?)$/i;

export function requireNoSecret(path: string): void {
  if (isSecretFile(path) || TOKEN_HOLDERS.test(path)) refuse(`${quoted(path)} may hold secrets.`);
}

/** Matches at least the names that a shell's wildcard does. Brackets count as any text. */
export function wildcard(pattern: string): (name: string) => boolean {
  const loose = pattern.replace(/\[.*\]/s, "*").replaceAll("?", "*");
  const glob = new Bun.Glob(
    loose
      .toLowerCase()
      .replace(/[\\[\]{}!]/g, "*")
      .replace(/\*+/g, "*"),
  );
  return (name) => glob.match(name.toLowerCase());
}

export interface Descent {
  followsLinks?: boolean;
  skips?(entry: Entry): boolean;
}

/** The files that one judgement may touch. Each check refuses or returns. */
export class Reach {
  readonly root: string;
  private readonly readable: string[];
  private steps = 0;

  constructor(
    root: string,
    alsoReadable: string[],
    private readonly disk: Disk,
    private readonly isShown: (path: string) => boolean = () => false,
  ) {
    this.root = disk.resolve(root) ?? refuse("The checkout cannot be found.");
    this.readable = [this.root, ...alsoReadable.flatMap((path) => disk.resolve(path) ?? [])];
  }

  /** Bounds the work of loops, wildcards and large trees. */
  spend(steps: number): void {
    this.steps += steps;
    if (this.steps > MAX_STEPS) refuse("The command covers too much to check. Name a smaller folder.");
  }

  /** For looking at a name or a size. Returns the real path. */
  locate(cwd: string, path: string): string {
    this.spend(1);
    const real = this.disk.resolve(isAbsolute(path) ? path : `${cwd}/${path}`);
    if (real === undefined) refuse(`Where ${quoted(path)} leads is not certain.`);
    if (!this.readable.some((folder) => isInside(folder, real))) refuse(`${quoted(path)} is outside the checkout.`);
    return real;
  }

  private leadsToShown(cwd: string, path: string): boolean {
    const real = this.disk.resolve(isAbsolute(path) ? path : `${cwd}/${path}`);
    return Boolean(real?.startsWith(`${this.root}/`) && this.isShown(real.slice(this.root.length + 1)));
  }

  /** For reading a file's content. Returns the real path. */
  read(cwd: string, path: string): string {
    if (path === "/dev/null") return path;
    if (isSecretFile(path) && this.leadsToShown(cwd, path)) return this.locate(cwd, path);
    requireNoSecret(path);
    const real = this.locate(cwd, path);
    requireNoSecret(real.startsWith(`${this.root}/`) ? real.slice(this.root.length + 1) : real);
    return real;
  }

  list(cwd: string, folder: string): Entry[] {
    const entries = this.disk.list(this.locate(cwd, folder));
    this.spend(entries.length);
    // A name that is not UTF-8 cannot be looked up again.
    const garbled = entries.find(({ name, kind }) => kind !== "file" && name.includes("\uFFFD"));
    if (garbled) refuse(`Where ${quoted(garbled.name)} leads is not certain.`);
    return entries;
  }

  /** Everything below `path`, each spelled as a program would print it. */
  *below(cwd: string, path: string, descent: Descent = {}): Generator<Entry & { path: string }> {
    for (const entry of this.list(cwd, path)) {
      if (descent.skips?.(entry)) continue;
      const child = `${path.replace(/\/$/, "")}/${entry.name}`;
      yield { ...entry, path: child };
      const descends = entry.kind === "folder" || (entry.kind === "link" && descent.followsLinks);
      if (descends) yield* this.below(cwd, child, descent);
    }
  }

  /** For reading a file, or every file below a folder. */
  readTree(cwd: string, path: string, descent: Descent): void {
    if (this.read(cwd, path) === "/dev/null") return;
    for (const entry of this.below(cwd, path, descent)) {
      if (entry.kind === "link" && descent.followsLinks) this.read(cwd, entry.path);
      if (entry.kind === "file" && isSecretFile(entry.path) && !this.leadsToShown(cwd, entry.path)) {
        refuse(`${quoted(path)} holds ${quoted(entry.path)}, which may hold secrets. Name a folder without it.`);
      }
    }
  }

  /** At least the paths that a shell would put in place of `pattern`. */
  expand(cwd: string, pattern: string): string[] {
    let found = [""];
    const segments = pattern.split("/");
    for (const [index, segment] of segments.entries()) {
      const slash = index < segments.length - 1 ? "/" : "";
      found = found.flatMap((folder) => this.step(cwd, folder, segment, slash));
    }
    return found;
  }

  private step(cwd: string, folder: string, segment: string, slash: string): string[] {
    if (!/[*?[]/.test(segment)) return [folder + segment + slash];
    if (segment.includes("***")) refuse("`***` follows links in zsh.");
    const matches = wildcard(segment);
    const entries = this.list(cwd, folder || ".").filter(({ kind }) => !slash || kind !== "file");
    const all = entries.map(({ name }) => name);
    // In older shells `.*` matches the parent folder.
    const names = segment.startsWith(".") ? [...all, ".."] : all.filter((name) => !name.startsWith("."));
    const direct = names.filter(matches).map((name) => folder + name + slash);
    if (segment !== "**") return direct;
    const deep = [...this.below(cwd, folder || ".", { skips: ({ name }) => name.startsWith(".") })]
      .filter(({ kind }) => !slash || kind !== "file")
      .map(({ path }) => (folder ? path : path.slice(2)) + slash);
    return [folder, ...deep];
  }
}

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

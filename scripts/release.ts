// Writes a compressed executable for each platform, SHA256SUMS, and an install.sh that downloads them from one URL.
import { mkdtempDisposable } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { $ } from "bun";
import * as v from "valibot";
import { packages } from "../package-lock.json";
import { compile } from "./compile.ts";

const root = join(import.meta.dir, "..");
const USAGE = "Usage: scripts/release --base-url URL [--out DIR] [--only PLATFORM,…]";

/** Each platform, as install.sh names it, and the npm package that holds its Bun. */
const RUNTIMES = {
  "linux-x64": "@oven/bun-linux-x64",
  "linux-x64-musl": "@oven/bun-linux-x64-musl",
  "linux-arm64": "@oven/bun-linux-aarch64",
  "linux-arm64-musl": "@oven/bun-linux-aarch64-musl",
  "darwin-x64": "@oven/bun-darwin-x64",
  "darwin-arm64": "@oven/bun-darwin-aarch64",
} as const;
type Platform = keyof typeof RUNTIMES;
const PLATFORMS = Object.keys(RUNTIMES) as Platform[];

const NEEDS_URL = "--base-url needs the http(s) address of the folder that will hold the release, with no ? or #.";
const Options = v.object(
  {
    "base-url": v.pipe(v.string(), v.url(NEEDS_URL), v.regex(/^https?:\/\/[^\s?#]+$/i, NEEDS_URL)),
    out: v.optional(v.pipe(v.string(), v.nonEmpty("--out needs a folder.")), join(root, "dist/release")),
    only: v.pipe(
      v.optional(v.string(), PLATFORMS.join()),
      v.transform((list) => [...new Set(list.split(",").map((name) => name.trim()))]),
      v.array(v.picklist(PLATFORMS, ({ received }) => `${received} is not one of ${PLATFORMS.join(", ")}.`)),
    ),
  },
  NEEDS_URL,
);

function readOptions(): v.InferOutput<typeof Options> {
  const text = { type: "string" } as const;
  try {
    return v.parse(Options, parseArgs({ options: { "base-url": text, out: text, only: text } }).values);
  } catch (error) {
    console.error(`${(error as Error).message}\n${USAGE}`);
    process.exit(64);
  }
}

/** Bun would fetch a runtime by itself, but without comparing it with our lockfile. */
async function fetchRuntime(platform: Platform, folder: string): Promise<string> {
  const name = RUNTIMES[platform];
  const { version, integrity } = packages[`node_modules/${name}`];
  const packed = await $`npm pack ${name}@${version} --prefer-offline --loglevel=error`.cwd(folder).text();
  const tarball = join(folder, packed.trim());
  if (`sha512-${Bun.SHA512.hash(await Bun.file(tarball).bytes(), "base64")}` !== integrity) {
    throw new Error(`${name}@${version} does not match its integrity in package-lock.json.`);
  }
  await $`tar -xzf ${tarball}`.cwd(folder).quiet();
  return join(folder, "package/bin/bun");
}

/** Returns the archive's line of SHA256SUMS. */
async function build(platform: Platform, out: string): Promise<string> {
  await using scratch = await mkdtempDisposable(join(tmpdir(), "godmode-release-"));
  const runtime = await fetchRuntime(platform, scratch.path);
  const binary = join(scratch.path, "godmode");
  await compile(join(root, "src/main.ts"), binary, { target: `bun-${platform}`, executablePath: runtime });

  const runsHere = (await $`${runtime} --version`.nothrow().quiet()).exitCode === 0;
  if (runsHere) await $`${binary} --version`.quiet();

  const name = `godmode-${platform}.gz`;
  const archive = Bun.gzipSync(await Bun.file(binary).bytes(), { library: "libdeflate" });
  await Bun.write(join(out, name), archive);
  console.error(`${name}: ${Math.round(archive.length / 1e6)} MB, ${runsHere ? "starts" : "cannot be run here"}`);
  return `${Bun.SHA256.hash(archive, "hex")}  ${name}\n`;
}

async function installerFor(url: string): Promise<string> {
  const source = await Bun.file(join(root, "install.sh")).text();
  const filled = source.replace("release_url=''", () => `release_url='${url.replaceAll("'", "'\\''")}'`);
  // With the closing brace as the last byte, every shorter copy is incomplete.
  return filled.trimEnd();
}

const options = readOptions();
const out = resolve(options.out);
const sums: string[] = [];
for (const platform of options.only) sums.push(await build(platform, out));
await Bun.write(join(out, "SHA256SUMS"), sums.join(""));
await Bun.write(join(out, "install.sh"), await installerFor(options["base-url"]));
console.log(`Publish the files in ${out} at ${options["base-url"]}`);

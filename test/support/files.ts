export const PNG = Buffer.from(
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==",
  "base64",
);

/** Bytes that are no text, different for each seed. */
export function compiled(seed = "", size = 2000) {
  return Buffer.concat([Buffer.from(`\x7fELF${seed}`), Buffer.alloc(size, Buffer.from([0, 1, 0x90, 65]))]);
}

export function lfsPointer(content) {
  const hash = Bun.CryptoHasher.hash("sha256", content, "hex");
  return `version https://git-lfs.github.com/spec/v1\noid sha256:${hash}\nsize ${Buffer.byteLength(content)}\n`;
}

export function notebook(lines, output = "") {
  const outputs = output ? [{ output_type: "stream", name: "stdout", text: [output] }] : [];
  const cell = { cell_type: "code", metadata: {}, outputs, source: lines.map((line) => `${line}\n`) };
  return JSON.stringify({ cells: [cell], metadata: {}, nbformat: 4 }, null, 1);
}

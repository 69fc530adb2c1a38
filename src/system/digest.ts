/** A SHA-256 of any JSON value, in hex. */
export function digest(value: unknown): string {
  return Bun.CryptoHasher.hash("sha256", JSON.stringify(value), "hex");
}

/** Made-up credentials, built at run time so that the repository holds none. */
export function noise(length, seed = "") {
  let text = "";
  while (text.length < length) text += Bun.CryptoHasher.hash("sha512", seed + text, "base64").replace(/\W/g, "");
  return text.slice(0, length);
}

export function githubToken(seed = "") {
  return ["ghp", noise(36, seed)].join("_");
}

export function privateKey(seed = "", label = "RSA PRIVATE KEY") {
  const body = `MII${noise(64 * 20 + 7, seed)}==`.match(/.{1,64}/g);
  return { body, lines: [`-----BEGIN ${label}-----`, ...body, `-----END ${label}-----`] };
}

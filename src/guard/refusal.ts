/** Ends a judgement. Its message is the reason. */
export class Refusal extends Error {}

export function refuse(reason: string): never {
  throw new Refusal(reason);
}

/** Text from a command, short and on one line, for use in a reason. */
export function quoted(text: string): string {
  const line = text.replace(/[\s\p{C}]+/gu, " ");
  return `\`${line.length > 80 ? `${line.slice(0, 79)}…` : line}\``;
}

const NEWLINE = 10;

/**
 * Hands over each line as it ends, in linear time, and then the unfinished last one.
 * Returns false at once if a limit is passed.
 */
export async function readLines(
  stream: ReadableStream<Uint8Array>,
  limits: { maxLineBytes: number; maxBytes: number; maxLines: number },
  onLine: (line: string) => void,
): Promise<boolean> {
  let pieces: Uint8Array[] = [];
  let lineBytes = 0;
  let bytes = 0;
  let lineCount = 0;
  for await (const chunk of stream) {
    bytes += chunk.length;
    const wholeLines = chunk.lastIndexOf(NEWLINE) + 1;
    if (wholeLines > 0) {
      const lines = Buffer.concat([...pieces, chunk.subarray(0, wholeLines - 1)])
        .toString()
        .split("\n");
      lineCount += lines.length;
      pieces = [];
      lineBytes = 0;
      for (const line of lines) onLine(line);
    }
    pieces.push(chunk.subarray(wholeLines));
    lineBytes += chunk.length - wholeLines;
    if (lineBytes > limits.maxLineBytes || bytes > limits.maxBytes || lineCount > limits.maxLines) return false;
  }
  if (lineBytes > 0) onLine(Buffer.concat(pieces).toString());
  return true;
}

const POLL_MS = 250;

/** macOS sends no event for a file that its writer keeps open, as the CLIs do their logs. */
export function pollUntil(signal: AbortSignal, read: () => void): void {
  if (signal.aborted) return;
  const timer = setInterval(read, POLL_MS);
  signal.addEventListener("abort", () => clearInterval(timer));
}

// Keeps the texts of a result within their limits.

/** Finds whole lines from one that has words. One without may be the rest of an encoded secret. */
const lastLines = /\n.*\S \S[\s\S]*/;

/**
 * Marks the cut, so that the coordinator hides the start of a secret in front of it.
 * It keeps the last lines, where a traceback has its exception.
 */
export function cut(text: string, limit: number): string {
  if (Buffer.byteLength(text) <= limit) {
    return text;
  }
  const last = Buffer.from(text.slice(-limit)).subarray(-limit / 4);
  const end = lastLines.exec(last.toString())?.[0] ?? "";
  const { read } = new TextEncoder().encodeInto(text, new Uint8Array(limit - Buffer.byteLength(end)));
  return `${text.slice(0, read)}… (cut)${end}`;
}

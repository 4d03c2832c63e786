// What the host and its workers tell the person who started them.

/** Says why the team cannot be served. */
export class StartError extends Error {}

// In a worker, the stream's own method is later replaced by one that keeps output with its step.
const write = process.stderr.write.bind(process.stderr);

/** Writes a line to the service's log. */
export function say(line: string): void {
  write(`${line}\n`);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

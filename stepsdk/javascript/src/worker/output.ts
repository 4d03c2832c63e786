// Takes what the team's code prints.

import { StringDecoder } from "node:string_decoder";

type Write = (chunk: string | Uint8Array, ...rest: unknown[]) => boolean;

/** What `keep` does not take goes to the service's log. */
export function captureOutput(keep: (text: string) => boolean): void {
  for (const stream of [process.stdout, process.stderr]) {
    const pass = stream.write.bind(stream) as Write;
    const decoder = new StringDecoder();
    const write: Write = (chunk, ...rest) => {
      if (!keep(typeof chunk === "string" ? chunk : decoder.write(chunk))) {
        return pass(chunk, ...rest);
      }
      const written = rest.at(-1);
      if (typeof written === "function") {
        process.nextTick(written);
      }
      return true;
    };
    stream.write = write;
  }
}

// A handler's log and attachments, within their limits.

import { stripVTControlCharacters } from "node:util";
import { create } from "@bufbuild/protobuf";
import { type Timestamp, timestampNow } from "@bufbuild/protobuf/wkt";
import { logType } from "../exchange.js";
import { type Attachment, AttachmentSchema } from "../generated/stepmesh/step/v1/result_pb.js";

const maxLogBytes = 1 << 20;
const maxAttachmentBytes = 16 << 20;
const maxParts = 10_000;
const maxNotes = 100;
const logNote = `part of the log was left out: a step may log 1 MiB, in ${maxParts} lines`;

/** A stretch of output is kept whole until the step ends, as a line may span writes. */
interface Output {
  written: string;
  time: Timestamp;
}

export class Evidence {
  readonly #items: (Attachment | Output)[] = [];
  readonly #notes = new Set<string>();
  #logBytes = 0;
  #attachmentBytes = 0;

  write(text: string): void {
    const size = Buffer.byteLength(text);
    if (this.#logBytes + size > maxLogBytes) {
      this.#notes.add(logNote);
      return;
    }
    this.#logBytes += size;
    const last = this.#items.at(-1);
    if (last && "written" in last) {
      last.written += text;
      return;
    }
    this.#items.push({ written: text, time: timestampNow() });
  }

  attach(fileName: string, mediaType: string, content: string | Uint8Array): void {
    const size = Buffer.byteLength(fileName + mediaType) + Buffer.byteLength(content);
    if (this.#attachmentBytes + size <= maxAttachmentBytes && this.#items.length < maxParts) {
      this.#attachmentBytes += size;
      const body: Attachment["body"] =
        typeof content === "string" ? { case: "text", value: content } : { case: "data", value: content };
      this.#items.push(create(AttachmentSchema, { fileName, mediaType, body, time: timestampNow() }));
    } else if (this.#notes.size < maxNotes) {
      this.#notes.add(`an attachment of ${size} bytes was left out: a step may attach 16 MiB, in ${maxParts} parts`);
    }
  }

  collect(): { attachments: Attachment[]; notes: string[] } {
    const attachments: Attachment[] = [];
    let room = maxParts - this.#items.filter((item) => !("written" in item)).length;
    for (const item of this.#items) {
      if (!("written" in item)) {
        attachments.push(item);
        continue;
      }
      const lines = linesOf(item.written);
      if (lines.length > room) {
        this.#notes.add(logNote);
      }
      for (const value of lines.slice(0, room)) {
        attachments.push(
          create(AttachmentSchema, { mediaType: logType, body: { case: "text", value }, time: item.time }),
        );
        room--;
      }
    }
    return { attachments, notes: [...this.#notes] };
  }
}

function linesOf(written: string): string[] {
  return stripVTControlCharacters(written)
    .replace(/\r?\n$/, "")
    .split(/\r?\n/);
}

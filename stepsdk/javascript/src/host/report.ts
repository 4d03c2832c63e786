// Makes one execution's result from its verdict and all that it left behind.

import { randomBytes } from "node:crypto";
import { create } from "@bufbuild/protobuf";
import { cut } from "../cut.js";
import type { Trace, Verdict } from "../exchange.js";
import { Outcome, ResultSchema, type Span, SpanSchema } from "../generated/stepmesh/step/v1/result_pb.js";
import { Evidence } from "./evidence.js";
import type { Timed } from "./ledger.js";

const maxMessageBytes = 64 << 10;
const maxFieldBytes = 2 << 10;
const maxMaskBytes = 8 << 20;
const maxRecentMasks = 64;
const maxRecentMaskBytes = 16 << 10;
const serverSpan = 2;

/** Carries what one handler has masked over to other scenarios, since a team may keep a token for all of them. */
export class RecentMasks {
  latest: string[] = [];

  add(secret: string): void {
    if (Buffer.byteLength(secret) <= maxRecentMaskBytes) {
      this.latest = [...this.latest.filter((other) => other !== secret), secret].slice(-maxRecentMasks);
    }
  }
}

/** The handler counts as running from the moment that its report is made. */
export class Report {
  /** Names the handler's span as the parent. */
  readonly traceparent: string;

  readonly #began = performance.now();
  readonly #span: Span;
  readonly #evidence = new Evidence();
  readonly #reads = new Set<string>();
  readonly #changes = new Map<string, { json: string; secret: boolean }>();
  readonly #masks = new Set<string>();
  readonly #recent: RecentMasks;

  constructor(name: string, traceparent: string, recent: RecentMasks) {
    const parent = /^[0-9a-f]{2}-([0-9a-f]{32})-([0-9a-f]{16})-[0-9a-f]{2}$/.exec(traceparent);
    const id = randomBytes(8);
    this.traceparent = `00-${parent?.[1] ?? randomBytes(16).toString("hex")}-${id.toString("hex")}-01`;
    this.#recent = recent;
    this.#span = create(SpanSchema, {
      id,
      parentId: Buffer.from(parent?.[2] ?? "", "hex"),
      name: cut(name, maxFieldBytes),
      kind: serverSpan,
      startUnixNano: BigInt(Date.now()) * 1_000_000n,
    });
  }

  add(trace: Trace): void {
    switch (trace.type) {
      case "output":
        this.#evidence.write(trace.text);
        break;
      case "attachment":
        this.#evidence.attach(trace.name, trace.mediaType, trace.body);
        break;
      case "mask":
        this.#masks.add(trace.secret);
        this.#recent.add(trace.secret);
        break;
      case "read":
        this.#reads.add(trace.key);
        break;
      case "change":
        this.#changes.set(trace.key, { json: trace.json, secret: trace.secret });
        if (trace.secret) {
          this.#masks.add(trace.json);
        }
    }
  }

  finish(verdict: Verdict): Timed {
    const times = { began: this.#began, ended: performance.now() };
    const { outcome, abandoned, errorType = "", message = "", stack = "" } = verdict;
    const masks = this.#untoldMasks();
    if (Buffer.byteLength(masks.join("")) > maxMaskBytes) {
      const message = "a step may mask 8 MiB; all that this one left behind was dropped";
      const failure = outcome === Outcome.UNKNOWN ? outcome : Outcome.FAILED;
      return { ...times, result: create(ResultSchema, { outcome: failure, abandoned, message }) };
    }
    const span = this.#span;
    span.endUnixNano = span.startUnixNano + BigInt(Math.round((times.ended - times.began) * 1e6));
    span.failed = [Outcome.FAILED, Outcome.TIMED_OUT, Outcome.UNKNOWN].includes(outcome);
    span.error = span.failed ? cut(message, maxFieldBytes) : "";
    const result = create(ResultSchema, {
      outcome,
      abandoned,
      errorType: cut(errorType, maxFieldBytes),
      message: cut(message, maxMessageBytes),
      stack: cut(stack, maxMessageBytes),
      reads: [...this.#reads],
      changes: Object.fromEntries(this.#changes),
      evidence: { ...this.#evidence.collect(), spans: [span] },
      masks,
    });
    return { ...times, result };
  }

  /** Leaves out the secrets that are among the changes. */
  #untoldMasks(): string[] {
    const told = new Set([...this.#changes.values()].filter(({ secret }) => secret).map(({ json }) => json));
    return [...new Set([...this.#masks, ...this.#recent.latest])].filter((mask) => mask && !told.has(mask));
  }
}

// The calls of StepService, and draining.

import { createHash, randomBytes } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { create, type MessageInitShape, toBinary } from "@bufbuild/protobuf";
import { durationFromMs } from "@bufbuild/protobuf/wkt";
import { Code, ConnectError } from "@connectrpc/connect";
import { type Manifest, ManifestSchema } from "../generated/stepmesh/step/v1/manifest_pb.js";
import { Outcome, ResultSchema } from "../generated/stepmesh/step/v1/result_pb.js";
import type * as pb from "../generated/stepmesh/step/v1/service_pb.js";
import { Refusal } from "../generated/stepmesh/step/v1/service_pb.js";
import { say } from "../messages.js";
import { type Answer, Ledger, type Progress } from "./ledger.js";

export interface Team {
  readonly manifest: Manifest;
  execute(request: pb.ExecuteRequest, progress: Progress): Promise<Answer>;
  /** Says whether a request is for a scenario that has state here, or ends a run that has. */
  holds(request: pb.ExecuteRequest): boolean;
  /** Says whether any scenario or run has. */
  isOpen(): boolean;
  /** Says whether an execution waits for its scenario's turn. */
  isQueued(executionId: string): boolean;
  /** Refuses the scenarios that wait for their turn. */
  turnAway(): void;
}

type ExecuteReply = MessageInitShape<typeof pb.ExecuteResponseSchema>;

const maxIdBytes = 200;

export class Service {
  /** Some coordinator has the start-up id. */
  known = false;

  readonly #team: Team;
  readonly #environment: string;
  readonly #startupId = randomBytes(16).toString("hex");
  readonly #hash: string;
  readonly #definitions: Set<string>;
  readonly #ledger = new Ledger();
  // Neither goes back, which makes their refusals final.
  #draining = false;
  #closed = false;

  constructor(team: Team, environment: string) {
    const { manifest } = team;
    this.#team = team;
    this.#environment = environment;
    this.#hash = createHash("sha256").update(toBinary(ManifestSchema, manifest)).digest("hex").slice(0, 32);
    this.#definitions = new Set([...manifest.patterns, ...manifest.hooks].map(({ id }) => id));
  }

  describe(request: pb.DescribeRequest): MessageInitShape<typeof pb.DescribeResponseSchema> {
    this.known = true;
    return {
      startupId: this.#startupId,
      manifestHash: this.#hash,
      manifest: request.knownManifestHash === this.#hash ? undefined : this.#team.manifest,
      environment: this.#environment,
      ticket: this.#ledger.clock,
      draining: this.#draining,
    };
  }

  async execute(request: pb.ExecuteRequest): Promise<ExecuteReply> {
    const execution = checked(request.execution);
    this.#ledger.release(request.released);
    if (execution.startupId !== this.#startupId) {
      return this.#reply(Refusal.OTHER_INSTANCE);
    }
    const run = (progress: Progress): Promise<Answer> => this.#team.execute(request, progress).catch(hostFailure);
    return this.#reply(await this.#ledger.enter(execution, this.#objection(request), run));
  }

  cancel(request: pb.CancelRequest): Record<string, never> {
    const execution = checked(request.execution);
    if (execution.startupId === this.#startupId) {
      this.#ledger.cancel(execution);
    }
    return {};
  }

  release(request: pb.ReleaseRequest): Record<string, never> {
    this.#ledger.release(request.executionIds);
    return {};
  }

  inspect(request: pb.InspectRequest): { running: boolean; queued: boolean } {
    const { id, startupId } = checked(request.execution);
    const running = startupId === this.#startupId && this.#ledger.isRunning(id);
    return { running, queued: running && this.#team.isQueued(id) };
  }

  /** Says whether any handler has not returned, also one that was abandoned. */
  isRunningAny(): boolean {
    return this.#ledger.isRunningAny();
  }

  /** Lets open scenarios and held runs end, waits for every result, and gives those time to be committed. */
  async drain(patience: number): Promise<void> {
    this.#draining = true;
    this.#team.turnAway();
    await waitWhile(() => this.#team.isOpen(), patience);
    this.#closed = true;
    await waitWhile(() => this.#ledger.unanswered > 0, Infinity);
    await waitWhile(() => this.#ledger.keepsResults(), patience);
  }

  #objection(request: pb.ExecuteRequest): Refusal | undefined {
    if (this.#environment && this.#environment !== request.environment) {
      return Refusal.OTHER_ENVIRONMENT;
    }
    if (!this.#definitions.has(request.definitionId)) {
      return Refusal.UNKNOWN_DEFINITION;
    }
    if (this.#closed || (this.#draining && !this.#team.holds(request))) {
      return Refusal.DRAINING;
    }
    return undefined;
  }

  #reply(answer: Answer): ExecuteReply {
    const ticket = this.#ledger.clock;
    if (typeof answer === "number") {
      return { ticket, answer: { case: "refusal", value: answer } };
    }
    return {
      ticket,
      answer: { case: "result", value: answer.result },
      took: durationFromMs(Math.round(answer.ended - answer.began)),
      age: durationFromMs(Math.floor(performance.now() - answer.ended)),
    };
  }
}

function checked(execution: pb.Execution | undefined): pb.Execution {
  if (!execution?.id || Buffer.byteLength(execution.id) > maxIdBytes) {
    throw new ConnectError(`an execution id has 1 to ${maxIdBytes} bytes`, Code.InvalidArgument);
  }
  return execution;
}

/** An entry without a result would be waited for without end. The error's text may hold a secret, so it is not shown. */
function hostFailure(error: Error): Answer {
  say(`the host failed with ${error.name}\n${error.stack?.match(/^ +at .*/gm)?.join("\n")}`);
  const message = `the host failed with ${error.name}, and the step may have had its effect`;
  const now = performance.now();
  return {
    result: create(ResultSchema, { outcome: Outcome.UNKNOWN, message, abandoned: true }),
    began: now,
    ended: now,
  };
}

async function waitWhile(busy: () => boolean, patience: number): Promise<void> {
  const deadline = performance.now() + patience;
  while (busy() && performance.now() < deadline) {
    await sleep(10);
  }
}

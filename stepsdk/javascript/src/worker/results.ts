// Endings as hooks see them: as Cucumber's results.

import type { TestStepResult, TestStepResultStatus } from "@cucumber/messages";
import { Outcome } from "../generated/stepmesh/step/v1/result_pb.js";
import type { Ending } from "./execution.js";

// From best to worst. Every other outcome is a failure.
const statuses = ["PASSED", "SKIPPED", "PENDING"] as const;

export const passed: Ending = { outcome: Outcome.PASSED };

function rank({ outcome }: Ending): number {
  const index = statuses.findIndex((status) => Outcome[status] === outcome);
  return index < 0 ? statuses.length : index;
}

export function hasFailed(ending: Ending): boolean {
  return rank(ending) === statuses.length;
}

/** Of those that are equally bad, it returns the first. */
export function worst(endings: Ending[]): Ending {
  return endings.reduce((found, ending) => (rank(ending) > rank(found) ? ending : found), endings[0] ?? passed);
}

export function toResult(ending: Ending, milliseconds: number): TestStepResult {
  const status = (statuses[rank(ending)] ?? "FAILED") as TestStepResultStatus;
  const duration = { seconds: Math.floor(milliseconds / 1000), nanos: Math.floor((milliseconds % 1000) * 1e6) };
  if (!hasFailed(ending)) {
    return { status, duration };
  }
  const { message = "", errorType: type = "Error", stack = "" } = ending;
  const stackTrace = `${message}\n${stack}`.trimEnd();
  return { status, duration, message: stackTrace, exception: { type, message, stackTrace } };
}

/** An AfterStep hook may change a step's status, as for soft assertions. */
export function asChanged(ending: Ending, result: TestStepResult): Ending {
  if (result.status === toResult(ending, 0).status) {
    return ending;
  }
  const status = statuses.find((known) => known === result.status);
  if (!status) {
    return {
      outcome: Outcome.FAILED,
      message: String(result.message ?? "an AfterStep hook marked the step as failed"),
    };
  }
  // What did not end in time has not passed, whatever a hook says.
  return hasFailed(ending) && ending.outcome !== Outcome.FAILED ? ending : { outcome: Outcome[status] };
}

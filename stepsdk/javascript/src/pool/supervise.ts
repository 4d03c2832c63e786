// Holds a worker's job to its time limit. The clock is here, as the team's code can block the worker's own.

import type { Verdict } from "../exchange.js";
import { Outcome } from "../generated/stepmesh/step/v1/result_pb.js";
import { grace, within } from "../time.js";
import type { Job } from "./worker.js";

export async function supervise(job: Job, limit: number, cancelled?: AbortSignal): Promise<Verdict> {
  cancelled?.addEventListener("abort", job.stop);
  const verdict = await within(limit, job.verdict);
  if (verdict) {
    return verdict;
  }
  job.stop();
  const late = await within(grace, job.verdict);
  const message = `the step took longer than its timeout of ${limit / 1000}s`;
  if (!late || late.abandoned) {
    const warning = "Its function has not returned, and may still have an effect";
    return { outcome: Outcome.TIMED_OUT, message: `${message}. ${warning}`, abandoned: true };
  }
  if (late.outcome === Outcome.UNKNOWN) {
    return { ...late, message: `${message}, and then ${late.message}` };
  }
  const ending = late.message ? `: ${late.message}` : ", and then ended with no error";
  return { ...late, outcome: Outcome.TIMED_OUT, message: message + ending };
}

import { useEffect, useState } from "preact/hooks";
import type { Address } from "../../address";
import type { Job } from "../../answers";
import { type Answer, useAnswer } from "../../source";

// Each job's report is paid for again, out of the user's allowance.
const RENEW_SECONDS_PER_JOB = 2.5;

// It is asked for again while any of its jobs runs.
export function useComparison<Data>(
  route: string,
  parameters: Address,
  jobsIn: (data: Data) => Job[],
): Answer<Data> {
  const [renewSeconds, setRenewSeconds] = useState<number>();
  const answer = useAnswer<Data>({ route, parameters, renewSeconds });
  const jobs = answer.data ? jobsIn(answer.data) : [];
  const wait = jobs.some(({ state }) => state === "running")
    ? RENEW_SECONDS_PER_JOB * jobs.length
    : undefined;
  useEffect(() => setRenewSeconds(wait), [wait]);
  return answer;
}

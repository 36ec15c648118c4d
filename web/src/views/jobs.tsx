import type { JSX } from "preact";
import { type Address, change, link } from "../address";
import { counted, gpuHours } from "../format";
import { Awaited } from "../parts/basics";
import { useAnswer } from "../source";
import type { JobList } from "../sweep_answers";
import { Filters } from "./job_list/filters";
import { type Tick, type Ticks, useKeptScroll, useTicks } from "./job_list/kept";
import { JobTable } from "./job_list/table";

const PAGE = 50,
  RENEW_SECONDS = 10;

function NoJobs({ address }: { address: Address }): JSX.Element {
  if (["search", "state", "tag", "account", "node", "array", "after"].some((field) => address[field]))
    return (
      <p class="notice">
        No job matches. <a href="#">Show all jobs.</a>
      </p>
    );
  return (
    <div class="notice">
      <p>No jobs yet. Watch a command, or bring in a GPU log that you have, and it will appear here.</p>
      <pre>{"flopwatch run -- python train.py\nflopwatch import gpu-log.csv"}</pre>
    </div>
  );
}

function Pager({ list, address }: { list: JobList; address: Address }): JSX.Element | null {
  const first = Number(address.after) || 0;
  if (first === 0 && !list.next) return null;
  return (
    <div class="controls">
      <button
        disabled={first === 0}
        onClick={() => change({ after: first > PAGE ? String(first - PAGE) : undefined })}
      >
        Previous
      </button>
      <span class="dim">
        {first + 1} to {first + list.jobs.length} of {list.totals.rows}
      </span>
      <button disabled={!list.next} onClick={() => change({ after: list.next ?? undefined })}>
        Next
      </button>
    </div>
  );
}

function comparisonOf(jobs: Tick[]): Address {
  const [a, b] = jobs;
  return jobs.length === 2
    ? { a: a?.id, a_user: a?.user ?? undefined, b: b?.id, b_user: b?.user ?? undefined }
    : { jobs: jobs.map(({ id }) => id).join(), users: jobs.map(({ user }) => user ?? "").join() };
}

function CompareButtons({ ticks, address }: { ticks: Ticks; address: Address }): JSX.Element {
  const count = ticks.all.length;
  const compare = (): void =>
    void (location.hash = link({ view: "compare", ...comparisonOf(ticks.all), zone: address.zone }));
  return (
    <>
      <button disabled={count < 2} onClick={compare}>
        {count < 2 ? "Tick jobs to compare" : `Compare these ${count === 2 ? "two" : count}`}
      </button>
      {count > 0 && <button onClick={() => ticks.toggle(ticks.all)}>Clear ticks</button>}
    </>
  );
}

export function JobsView({ address }: { address: Address }): JSX.Element {
  const { search, state, tag, account, node, array, owner, sort, order, after } = address;
  const answer = useAnswer<JobList>({
    route: "jobs",
    parameters: {
      ...{ search, state, tag, account, node, array, user: owner, after, limit: String(PAGE) },
      ...(array && !sort ? { sort: "slurm_id", order: "asc" } : { sort, order, arrays: "folded" }),
    },
    renewSeconds: RENEW_SECONDS,
  });
  const ticks = useTicks();
  useKeptScroll(address, !answer.isLoading);
  const totals = answer.data?.totals;
  const notes = answer.data?.notes.join(" ");
  return (
    <>
      <div class="title">
        <h1>{array ? `Array ${array}` : "Jobs"}</h1>
        {totals && (
          <span class="dim" role="status">
            {counted(totals.jobs, array ? "task" : "job")}
            {totals.gpu_hours ? ` · ${gpuHours(totals.gpu_hours)} GPU-hours` : ""}
          </span>
        )}
        {array && <a href={link({ zone: address.zone })}>All jobs</a>}
      </div>
      {notes && <p class="dim">{notes}</p>}
      <div class="controls">
        <Filters address={address} />
        <CompareButtons ticks={ticks} address={address} />
      </div>
      <Awaited answer={answer} what="the jobs" wayOut={<a href="#">Show all jobs.</a>}>
        {(list) =>
          list.jobs.length === 0 ? (
            <NoJobs address={address} />
          ) : (
            <>
              <JobTable list={list} address={address} ticks={ticks} />
              <Pager list={list} address={address} />
            </>
          )
        }
      </Awaited>
    </>
  );
}

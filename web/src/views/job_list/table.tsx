import type { ComponentChildren, JSX } from "preact";
import { type Address, change, link } from "../../address";
import type { Figure } from "../../answers";
import { Clock } from "../../clock";
import { toneOf } from "../../colours";
import { counted, gpuHours, MISSING, percent, shown, spoken } from "../../format";
import { Badge, Bar, Simulated } from "../../parts/basics";
import type { JobArray, JobList, ListedJob } from "../../sweep_answers";
import type { Tick, Ticks } from "./kept";
import { jobLink, lossText, typedId } from "./words";

// With `array`, the job stands for all its tasks.
interface Row {
  job: ListedJob;
  array?: JobArray;
}

interface Column {
  key: string; // To sort by.
  title: string;
  cell: (job: ListedJob) => ComponentChildren; // Nothing, where it is missing.
  ofArray?: (array: JobArray) => ComponentChildren;
  best?: "asc" | "desc"; // For a figure: the order that a first click gives.
}

const given = (value: Figure, unit?: string): string | undefined =>
  value === null ? undefined : shown(value, unit);
const causeText = ({ cause }: { cause: string | null }): string | undefined =>
  cause && cause !== "unknown" ? spoken(cause).replaceAll(" ", "\u00a0") : undefined;

const stateBadges = ({ states }: JobArray): JSX.Element[] =>
  Object.entries(states).map(([state, count]) => (
    <span class={`badge ${toneOf(state)}`}>
      {count} {state}
    </span>
  ));

const gpuUse = ({ gpu_utilization: use }: ListedJob): JSX.Element | false =>
  use !== null && (
    <div class="use">
      {percent(use)}
      <Bar share={use} />
    </div>
  );

function columnsFor(clock: Clock): Column[] {
  const user = (row: { user: string | null }) => row.user;
  const length = (row: { duration_seconds: Figure }) => given(row.duration_seconds || null, "seconds");
  const started = ({ start }: { start: Figure }) => start !== null && clock.full(start).slice(0, 16);
  return [
    { key: "user", title: "User", cell: user, ofArray: user },
    { key: "state", title: "State", cell: (job) => <Badge word={job.state} />, ofArray: stateBadges },
    {
      key: "verdict",
      title: "Verdict",
      cell: ({ verdict }) =>
        verdict && (
          <span title={verdict.headline}>
            <Badge word={verdict.state} />
          </span>
        ),
    },
    { key: "cause", title: "Cause", cell: causeText, ofArray: causeText },
    { key: "step_seconds", title: "Step", cell: (job) => given(job.step_seconds, "seconds"), best: "asc" },
    {
      key: "tokens_per_second",
      title: "Tokens/s",
      cell: (job) => given(job.tokens_per_second),
      best: "desc",
    },
    {
      key: "samples_per_second",
      title: "Samples/s",
      cell: (job) => given(job.samples_per_second),
      best: "desc",
    },
    {
      key: "loss",
      title: "Loss",
      cell: (job) => (job.diverged ? "NaN" : job.loss !== null && lossText(job.loss)),
      best: "asc",
    },
    { key: "gpus", title: "GPUs", cell: (job) => given(job.gpus || null), best: "desc" },
    { key: "gpu_utilization", title: "GPU use", cell: gpuUse, best: "desc" },
    {
      key: "gpu_hours",
      title: "GPU-hours",
      cell: (job) => Boolean(job.gpus) && job.gpu_hours !== null && gpuHours(job.gpu_hours),
      ofArray: (array) => array.gpu_hours !== null && gpuHours(array.gpu_hours),
      best: "desc",
    },
    { key: "duration", title: "Length", cell: length, ofArray: length, best: "desc" },
    { key: "start", title: "Started", cell: started, ofArray: started, best: "desc" },
  ];
}

const cellOf = (column: Column, { job, array }: Row): ComponentChildren =>
  array ? column.ofArray?.(array) : column.cell(job);

const ticksOf = ({ job, array }: Row): Tick[] =>
  array ? array.tasks.map(({ id }) => ({ id, user: array.user })) : [job];

function Heading({ column, address }: { column: Omit<Column, "cell">; address: Address }): JSX.Element {
  const isSorted = address.sort === column.key,
    isAscending = address.order === "asc";
  const order = isSorted ? (isAscending ? "desc" : "asc") : (column.best ?? "asc");
  return (
    <th
      class={column.best && "figure"}
      aria-sort={isSorted ? (isAscending ? "ascending" : "descending") : undefined}
    >
      <button onClick={() => change({ sort: column.key, order, after: undefined })}>
        {column.title}
        {isSorted && <span aria-hidden="true">{isAscending ? " ↑" : " ↓"}</span>}
      </button>
    </th>
  );
}

function NameCell({ row: { job, array }, address }: { row: Row; address: Address }): JSX.Element {
  const tasksLink = (one: JobArray): string =>
    link({ ...address, array: one.id, owner: one.user ?? undefined, after: undefined });
  return (
    <td class="name">
      <a href={array ? tasksLink(array) : jobLink(job, address)} title={array?.id ?? job.id}>
        {job.name}
      </a>{" "}
      {array ? (
        <a class="dim" href={tasksLink(array)}>
          array {array.id}, {counted(array.tasks.length, "task")} ›
        </a>
      ) : (
        job.array && <span class="dim">{typedId(job)}</span>
      )}{" "}
      <Simulated job={job} />
      {job.tags.map((tag) => (
        <a class="job-tag" href={link({ ...address, tag, after: undefined })}>
          {tag}
        </a>
      ))}
      {(array ?? job).arguments_text && <code class="arguments">{(array ?? job).arguments_text}</code>}
    </td>
  );
}

function rowsOf({ jobs, arrays, folded }: JobList): Row[] {
  const arrayOf = (job: ListedJob): JobArray | undefined =>
    arrays.find(({ id, cluster, user }) => id === job.array && cluster === job.cluster && user === job.user);
  return jobs.map((job) => ({ job, array: folded ? arrayOf(job) : undefined }));
}

interface Props {
  list: JobList;
  address: Address;
  ticks: Ticks;
}

// A column with nothing in it is left out.
export function JobTable({ list, address, ticks }: Props): JSX.Element {
  const rows = rowsOf(list);
  const columns = columnsFor(new Clock(address.zone)).filter(
    (column) => column.key === address.sort || rows.some((row) => cellOf(column, row)),
  );
  const box = (label: string, jobs: Tick[]): JSX.Element => (
    <input type="checkbox" aria-label={label} checked={ticks.has(jobs)} onChange={() => ticks.toggle(jobs)} />
  );
  return (
    <div class="card scroll">
      <table class="job-list">
        <thead>
          <tr>
            <td>{box("Tick all on this page", rows.flatMap(ticksOf))}</td>
            {[{ key: "name", title: "Job" }, ...columns].map((column) => (
              <Heading column={column} address={address} />
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={`${row.job.user} ${row.job.id}`}>
              <td>{box(`Compare ${row.job.name}`, ticksOf(row))}</td>
              <NameCell row={row} address={address} />
              {columns.map((column) => (
                <td
                  class={`${column.best ? "figure" : ""} ${cellOf(column, row) ? "" : "missing"}`}
                  data-title={
                    !["state", "verdict", "user", "start"].includes(column.key) ? column.title : undefined
                  }
                >
                  {cellOf(column, row) || MISSING}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

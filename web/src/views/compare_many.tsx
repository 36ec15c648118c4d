import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Address } from "../address";
import { counted, shown } from "../format";
import { Awaited, Badge, Bar, Card, Simulated } from "../parts/basics";
import type { ListedJob, Sweep, SweepFigure } from "../sweep_answers";
import { useComparison } from "./job_list/comparison";
import { jobLink, lossText, typedId } from "./job_list/words";

const LEADING = ["step_seconds", "loss", "tokens_per_second", "samples_per_second"];

function labelOf(job: ListedJob, jobs: ListedJob[]): string {
  const hasNamesake = jobs.some((other) => other !== job && other.name === job.name);
  return `${hasNamesake ? typedId(job) : job.name} ${job.arguments_text ?? (hasNamesake ? job.name : "")}`;
}

function FigureCard({ figure, jobs }: { figure: SweepFigure; jobs: ListedJob[] }): JSX.Element {
  const most = Math.max(...figure.values.map(({ value }) => value ?? 0));
  return (
    <Card title={figure.title}>
      <div class="by-job with-bars">
        {jobs.map((job, i) => {
          const value = figure.values[i]?.value ?? null;
          return (
            <>
              <span>{labelOf(job, jobs)}</span>
              <span class="figure">
                {figure.key !== "loss" ? shown(value, figure.unit) : job.diverged ? "NaN" : lossText(value)}
              </span>
              {value !== null && value >= 0 && most > 0 ? <Bar share={value / most} /> : <span />}
            </>
          );
        })}
      </div>
    </Card>
  );
}

function Figures({ sweep: { jobs, figures, setup } }: { sweep: Sweep }): JSX.Element {
  const [showsAll, setShowsAll] = useState(false);
  const rank = ({ key }: SweepFigure): number => [...LEADING, key].indexOf(key);
  const chosen = figures
    .filter(({ notable, values }) => showsAll || notable || values.some(({ value }) => value === null))
    .sort((a, b) => rank(a) - rank(b));
  return (
    <>
      <div class="pair">
        {chosen.map((figure) => (
          <FigureCard figure={figure} jobs={jobs} />
        ))}
        {setup
          .filter(({ key }) => key !== "command" && key !== "state")
          .map(({ title, values }) => (
            <Card title={title}>
              <div class="by-job">
                {jobs.map((job, i) => (
                  <>
                    <span>{labelOf(job, jobs)}</span>
                    <span>{values[i]?.value ?? "unknown"}</span>
                  </>
                ))}
              </div>
            </Card>
          ))}
      </div>
      {chosen.length < figures.length && (
        <div>
          <button onClick={() => setShowsAll(true)}>
            Show {counted(figures.length - chosen.length, "figure")} that hardly changed
          </button>
        </div>
      )}
    </>
  );
}

function UnevenFindings({ sweep: { jobs, findings } }: { sweep: Sweep }): JSX.Element | null {
  if (findings.length === 0) return null;
  return (
    <Card title="Only in some">
      {findings.map((finding) => {
        const ids = jobs.filter(({ id }) => finding.jobs.includes(id)).map(typedId);
        return (
          <div class="finding">
            <Badge word={finding.severity} />
            <p>
              In {ids[0]}: {finding.message}{" "}
              {ids.length > 1 && <span class="dim">Also in {ids.slice(1).join(", ")}.</span>}
            </p>
          </div>
        );
      })}
    </Card>
  );
}

export function CompareMany({ address }: { address: Address }): JSX.Element {
  const answer = useComparison<Sweep>(
    "sweep",
    { jobs: address.jobs, users: address.users },
    ({ jobs }) => jobs,
  );
  return (
    <>
      <h1>{answer.data ? counted(answer.data.jobs.length, "job") : "Jobs"} compared</h1>
      <Awaited answer={answer} what="the jobs" wayOut={<a href="#">Tick some in the list of jobs.</a>}>
        {(sweep) => (
          <>
            <Card title={sweep.headline}>
              <div class="compared-jobs">
                {sweep.jobs.map((job) => (
                  <>
                    <div>
                      <a href={jobLink(job, address)}>{job.name}</a> <span class="dim">{typedId(job)}</span>{" "}
                      <Badge word={job.state} /> <Simulated job={job} />
                      <code class="arguments">{job.arguments_text}</code>
                    </div>
                    <p class="dim">{job.verdict?.headline}</p>
                  </>
                ))}
              </div>
            </Card>
            <Figures sweep={sweep} />
            <UnevenFindings sweep={sweep} />
          </>
        )}
      </Awaited>
    </>
  );
}

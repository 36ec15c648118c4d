import type { JSX } from "preact";
import { type Address, link } from "../address";
import type { Comparison, JudgedJob } from "../answers";
import { toneOf } from "../colours";
import { duration, shown } from "../format";
import { Awaited, Badge, Card, Findings, Simulated } from "../parts/basics";
import { Table } from "../parts/table";
import { CompareMany } from "./compare_many";
import { useComparison } from "./job_list/comparison";
import { jobLink } from "./job_list/words";

function Side({ letter, job, address }: { letter: string; job: JudgedJob; address: Address }): JSX.Element {
  return (
    <section class={`card verdict ${toneOf(job.verdict?.state ?? "unknown")}`} aria-label={`Job ${letter}`}>
      <div class="title">
        <h2>
          {letter}: <a href={jobLink(job, address)}>{job.name}</a>
        </h2>
        <Badge word={job.state} />
        <Simulated job={job} />
        <span class="dim">{job.duration_seconds > 0 && duration(job.duration_seconds)}</span>
      </div>
      <p>{job.verdict?.headline}</p>
    </section>
  );
}

function CompareTwo({ address }: { address: Address }): JSX.Element {
  const { a, b, a_user, b_user } = address;
  const answer = useComparison<Comparison>("compare", { a, b, a_user, b_user }, (both) => [both.a, both.b]);
  return (
    <>
      <div class="title">
        <h1>Two jobs compared</h1>
        <a href={link({ ...address, a: b, b: a, a_user: b_user, b_user: a_user })}>Swap A and B</a>
      </div>
      <Awaited answer={answer} what="both jobs" wayOut={<a href="#">Tick two in the list of jobs.</a>}>
        {(comparison) => (
          <>
            <div class="pair">
              <Side letter="A" job={comparison.a} address={address} />
              <Side letter="B" job={comparison.b} address={address} />
            </div>
            <Card title={comparison.headline}>
              {comparison.code_change && <p>{comparison.code_change}</p>}
              {comparison.gain && <p>{comparison.gain.text}</p>}
              <div class="compared-figures">
                <Table
                  rows={comparison.figures}
                  usualRows={Infinity}
                  columns={[
                    ["", (row) => row.title],
                    ["A", (row) => shown(row.a, row.unit), "figure"],
                    ["B", (row) => shown(row.b, row.unit), "figure"],
                    [
                      "Change",
                      (row) =>
                        row.notable ? <b>{row.change_text}</b> : <span class="dim">{row.change_text}</span>,
                    ],
                  ]}
                />
              </div>
            </Card>
            {comparison.setup.length > 0 && (
              <Card title="Set up differently">
                <Table
                  rows={comparison.setup}
                  columns={[
                    ["", (row) => row.title],
                    ["A", (row) => row.a ?? "unknown"],
                    ["B", (row) => row.b ?? "unknown"],
                  ]}
                />
              </Card>
            )}
            <div class="pair">
              <Findings title="Only in A" findings={comparison.findings_only_in_a} />
              <Findings title="Only in B" findings={comparison.findings_only_in_b} />
            </div>
          </>
        )}
      </Awaited>
    </>
  );
}

export function CompareView({ address }: { address: Address }): JSX.Element {
  return (
    <div class="stack comparison">
      {address.jobs ? <CompareMany address={address} /> : <CompareTwo address={address} />}
    </div>
  );
}

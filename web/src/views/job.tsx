import type { JSX } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import { type Address, link } from "../address";
import type { Outline } from "../answers";
import { Clock } from "../clock";
import { capitalised, duration } from "../format";
import { Awaited, Badge, Simulated } from "../parts/basics";
import { Share } from "../parts/share";
import { RangeControl, ZoneControl } from "../parts/time_controls";
import { parseSpan } from "../range";
import { VIEWS } from "../share_token";
import { saved, useAnswer } from "../source";
import { CodeView } from "./code";
import { GuideView } from "./guide";
import { type JobContext, jobRoute, WholeJobLink } from "./job_context";
import { MetricsView } from "./metrics";
import { Overview } from "./overview";
import { SummaryView } from "./summary";

function OpenJob({ address, outline }: Omit<JobContext, "clock">): JSX.Element {
  const { job } = outline;
  const clock = useMemo(() => new Clock(address.zone, job.start !== null), [address.zone, job.start]);
  const views = saved && !saved.report ? ["metrics"] : VIEWS;
  const view = views.find((name) => name === address.view) ?? views[0];
  const context = { address, outline, clock };
  const span = parseSpan(address.range);
  const missesJob = view !== "guide" && span && (span[1] < outline.start || span[0] > outline.end);
  const shownView = missesJob ? undefined : view;
  useEffect(() => void (document.title = `${job.name} · flopwatch`), [job.name]);
  const wasRunning = saved && job.state === "running";
  const facts = [
    job.user,
    job.start !== null && `started ${clock.full(job.start)}`,
    job.duration_seconds > 0 && duration(job.duration_seconds),
  ];
  return (
    <>
      <div>
        <div class="title">
          <h1>{job.name}</h1>
          <Badge word={wasRunning ? "saved_before_its_end" : job.state} />
          <Simulated job={job} />
        </div>
        <p class="dim">
          {facts.filter(Boolean).join(" · ")}
          {job.user && (
            <>
              {" "}
              · <code>{job.id}</code>
            </>
          )}
        </p>
      </div>
      <div class="toolbar">
        <nav aria-label="Views of the job">
          {views.map((name) => (
            <a
              href={link({ ...address, view: name, topic: undefined })}
              aria-current={name === view ? "page" : undefined}
            >
              {capitalised(name)}
            </a>
          ))}
        </nav>
        <div class="controls">
          {!saved && view !== "guide" && (
            <RangeControl
              address={address}
              isEndless={outline.job.endless}
              whole={[outline.start, outline.end]}
              clock={clock}
            />
          )}
          <ZoneControl clock={clock} />
          {!saved && <Share address={address} />}
        </div>
      </div>
      {wasRunning && view !== "guide" && (
        <p class="notice">
          This copy shows the job until {clock.full(outline.end)}, and does not follow it. Save it again to
          see how it went on.
        </p>
      )}
      {missesJob && (
        <p class="notice">
          The job ran from {clock.full(outline.start)} to {clock.full(outline.end)}, outside this range.{" "}
          <WholeJobLink {...context} />
        </p>
      )}
      {shownView === "overview" && <Overview {...context} />}
      {shownView === "metrics" && <MetricsView {...context} />}
      {shownView === "code" && <CodeView {...context} />}
      {shownView === "summary" && <SummaryView {...context} />}
      {shownView === "guide" && <GuideView address={address} />}
    </>
  );
}

export function JobView({ address }: { address: Address }): JSX.Element {
  const WRITING_SECONDS = 0.3,
    SHORTEST_WAIT = 1;
  const [renewSeconds, setRenewSeconds] = useState<number>();
  const answer = useAnswer<Outline>({
    route: jobRoute(address.job ?? ""),
    parameters: { user: address.user },
    savedAs: "outline",
    renewSeconds,
  });
  const due = answer.data?.next_sample_seconds;
  useEffect(
    () => setRenewSeconds(due == null || saved ? undefined : Math.max(SHORTEST_WAIT, due + WRITING_SECONDS)),
    [due],
  );
  return (
    <Awaited answer={answer} what="the job" wayOut={<a href="#">See the list of jobs.</a>}>
      {(outline) => <OpenJob address={address} outline={outline} />}
    </Awaited>
  );
}

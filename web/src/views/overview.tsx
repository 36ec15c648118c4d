import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { link } from "../address";
import type { Report } from "../answers";
import { StripChart } from "../charts/strip_chart";
import type { Site } from "../code_answers";
import { placeOf, siteText } from "../code_words";
import { stateColour, toneOf } from "../colours";
import { capitalised, percent } from "../format";
import { Awaited, Badge, Bar, Bullets, Card, Findings } from "../parts/basics";
import { PhaseBar } from "../parts/phase_shares";
import { saved } from "../source";
import { type JobContext, ResetZoom, useFrame, useJobAnswer, WholeJobLink } from "./job_context";
import { Events, gpuNames, Hardware, Scorecard, WorkloadTables } from "./overview_tables";

type Props = JobContext & { report: Report };

const Place = ({ site }: { site: Site | null }): JSX.Element | null =>
  site && <pre title={placeOf(site, Infinity)}>{siteText(site)}</pre>;

const Advice = ({ lines }: { lines: string[] }): JSX.Element | null =>
  lines.length === 0 ? null : (
    <div class="advice">
      <Bullets lines={lines} />
    </div>
  );

function Failure({ report: { failure } }: Props): JSX.Element | null {
  if (!failure) return null;
  return (
    <section
      class={`card verdict ${["interrupted", "cancelled"].includes(failure.kind) ? "plain" : "bad"}`}
      aria-label="Failure"
    >
      <h2>{failure.headline}</h2>
      {failure.evidence.map((line) => (
        <p>{line}</p>
      ))}
      <Place site={failure.site} />
      <Advice lines={failure.advice} />
    </section>
  );
}

function Phases({ report: { code, brief } }: Props): JSX.Element | null {
  if (!brief.phases || !code.phases) return null;
  return (
    <Card title="Where the time went">
      <PhaseBar shares={code.phases} />
      {code.coverage < 0.9 && (
        <p class="dim">Of the {percent(code.coverage)} of the run that the stacks cover.</p>
      )}
    </Card>
  );
}

// What the guide calls the subject of the verdict's headline.
function topicOf({ verdict, failure, findings, gpus }: Report): string | undefined {
  if (verdict.headline === failure?.headline) return failure.kind;
  if (!["none", "unknown"].includes(verdict.cause)) return verdict.cause;
  if (findings.some(({ id, severity }) => id === "loss_nan" && severity === "critical")) return "loss_nan";
  if (gpus.length > 0) return verdict.state;
  // The entries of these names speak of GPUs.
  if (verdict.state === "throttled") return "cpu";
  return ["idle", "busy", "unknown"].includes(verdict.state) ? undefined : verdict.state;
}

function Verdict({ address, report }: Props): JSX.Element {
  const { verdict, brief, fault, failure, code } = report;
  const run = saved ? brief.run.replace(/^running for/, "when it was saved, it had run for") : brief.run;
  const isFailure = verdict.headline === failure?.headline;
  const isFaultTold =
    failure && failure.kind !== "unknown" && (fault?.class !== "hardware" || failure.kind === "hardware");
  return (
    <section class={`card verdict ${toneOf(verdict.state)}`} aria-label="Verdict">
      {!isFailure && <h2>{verdict.headline}</h2>}
      <p>{verdict.evidence.join(" ")}</p>
      {!isFailure && <Place site={verdict.site} />}
      {fault && !isFaultTold && (
        <p>
          Probable cause of its end: <Badge word={fault.class} /> {fault.reason}
        </p>
      )}
      <Advice lines={verdict.advice} />
      <p class="dim">
        {capitalised(run)}.{" "}
        <a href={link({ ...address, view: "guide", topic: topicOf(report) })}>More in the guide</a>
        {code.samples > 0 && (
          <>
            {" · "}
            <a href={link({ ...address, view: "code" })}>See the code</a>
          </>
        )}
      </p>
    </section>
  );
}

function Figures({ report: { brief } }: Props): JSX.Element | null {
  if (brief.meters.length + brief.amounts.length + brief.workload.length === 0) return null;
  return (
    <section class="card" aria-label="Figures">
      <div class="meters">
        {brief.meters.map(({ title, share }) => (
          <div>
            <span class="dim">{title}</span>
            <b>{percent(share)}</b>
            <Bar share={share} />
          </div>
        ))}
      </div>
      {brief.amounts.length > 0 && <p>{brief.amounts.join(" · ")}</p>}
      {brief.waste && <p>{brief.waste}</p>}
      <dl>
        {brief.workload.map(({ title, text }) => (
          <>
            <dt>{title}</dt>
            <dd>{text}</dd>
          </>
        ))}
      </dl>
    </section>
  );
}

function GpuTime({ outline, report }: Props): JSX.Element | null {
  const shares = Object.entries(report.verdict.states).sort((a, b) => b[1] - a[1]);
  if (shares.length === 0) return null;
  const unused = report.gpus.filter((gpu) => gpu.unused).length;
  return (
    <Card title={`Where the ${outline.device}-time went`}>
      <div class="shares">
        {shares.map(([state, share]) => (
          <span title={state} style={{ flexGrow: share, background: stateColour(state) }} />
        ))}
      </div>
      <div class="legend">
        {shares.map(([state, share]) => (
          <span>
            <i style={{ background: stateColour(state) }} />
            {state.replace("_", "-")} <b>{percent(share)}</b>
          </span>
        ))}
        {unused > 0 && unused < report.gpus.length && (
          <span class="dim">Without {unused} that did nothing</span>
        )}
      </div>
    </Card>
  );
}

function Timeline(props: Props): JSX.Element | null {
  const { report, outline, address } = props;
  const frame = useFrame(props, [report.start, report.end]);
  const strips = useMemo(() => {
    const names = gpuNames(report.gpus, outline.device);
    return report.gpus.map((gpu) => ({ name: names.get(gpu) ?? "", spans: gpu.timeline }));
  }, [report]);
  if (report.end <= report.start || strips.every(({ spans }) => spans.length === 0)) return null;
  return (
    <>
      <StripChart
        title={`What limited each ${outline.device}`}
        name="timeline"
        strips={strips}
        frame={frame}
      />
      {address.zoom && (
        <div class="controls">
          <ResetZoom {...props} />
          <a href={link({ ...address, view: "metrics" })}>See the metrics of this stretch</a>
        </div>
      )}
    </>
  );
}

export function Overview(context: JobContext): JSX.Element {
  return (
    <Awaited
      answer={useJobAnswer<Report>(context, "report")}
      what="the samples"
      wayOut={<WholeJobLink {...context} />}
    >
      {(report) => {
        const props = { ...context, report };
        const notes = [...report.site_notes.map(({ text }) => text), ...report.notes];
        return (
          <>
            <Failure {...props} />
            <Verdict {...props} />
            <Phases {...props} />
            <Figures {...props} />
            <Findings findings={report.findings} />
            <GpuTime {...props} />
            <Timeline {...props} />
            <Scorecard scores={report.scorecard} />
            <WorkloadTables report={report} />
            <Events events={report.events} clock={context.clock} device={context.outline.device} />
            <Hardware report={report} device={context.outline.device} />
            {(notes.length > 0 || context.outline.job.command) && (
              <Card title="Notes">
                {context.outline.job.command && <pre>{context.outline.job.command}</pre>}
                <Bullets lines={notes} />
              </Card>
            )}
          </>
        );
      }}
    </Awaited>
  );
}

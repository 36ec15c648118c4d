import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { type Address, change, items } from "../address";
import type { Metric, SeriesAnswer } from "../answers";
import type { Frame } from "../charts/frame";
import { LineChart } from "../charts/line_chart";
import { StripChart, stripOf } from "../charts/strip_chart";
import { capitalised, duration } from "../format";
import { Awaited } from "../parts/basics";
import { Filter, MetricPicker, NO_METRICS } from "../parts/pickers";
import { AGGREGATIONS } from "../share_token";
import { saved } from "../source";
import { type JobContext, ResetZoom, useFrame, useJobAnswer, WholeJobLink } from "./job_context";

const MOST_LINES = 24,
  USUAL_COUNT = 14;
const WORKLOADS_USUAL = [
  "train_loss",
  "train_step_time",
  "train_mfu",
  "train_data_wait",
  "inference_ttft",
  "inference_kv_cache",
];

function chosenMetrics(all: Metric[], address: Address): Metric[] {
  if (address.metrics) return all.filter(({ key }) => items(address.metrics).includes(key));
  if (saved && !saved.report) return all;
  const usual = all.filter((metric) => metric.default || WORKLOADS_USUAL.includes(metric.key));
  return usual.length ? usual : all.slice(0, USUAL_COUNT);
}

function Chart({
  metric,
  answer,
  frame,
}: {
  metric: Metric;
  answer: SeriesAnswer;
  frame: Frame;
}): JSX.Element {
  const lines = useMemo(
    () => answer.series.filter((line) => line.metric === metric.key),
    [answer, metric.key],
  );
  const isStrips = metric.unit === "state" || metric.kind === "bits";
  const strips = useMemo(() => (isStrips ? lines.map(stripOf) : []), [lines]);
  return isStrips ? (
    <StripChart
      title={metric.title}
      name={metric.key}
      strips={strips}
      frame={frame}
      areFlags={metric.kind === "bits"}
    />
  ) : (
    <LineChart
      metric={metric}
      lines={lines}
      aggregation={answer.aggregation}
      band={answer.bands.find((band) => band.metric === metric.key)}
      frame={frame}
    />
  );
}

const has = (answer: SeriesAnswer | undefined, { key }: Metric): boolean =>
  [...(answer?.series ?? []), ...(answer?.bands ?? [])].some(({ metric }) => metric === key);

// A shared view may have been made on another job.
function AbsentMetrics({ address, outline }: JobContext): JSX.Element | null {
  const absent = items(address.metrics).filter(
    (key) => key !== NO_METRICS && !outline.metrics.some((metric) => metric.key === key),
  );
  return absent.length === 0 ? null : (
    <p class="notice warn" role="status">
      This view asks for <code>{absent.join(", ")}</code>, which this {saved ? "file" : "job"} does not have.
    </p>
  );
}

export function MetricsView(context: JobContext): JSX.Element {
  const { job } = context.outline;
  if (job.state !== "imported" || job.duration_seconds > 0) return <Charts {...context} />;
  return (
    <p class="notice">
      This log tells of no time passing, so there is nothing to chart. The Overview has its figures.
    </p>
  );
}

function Charts(context: JobContext): JSX.Element {
  const { address, outline } = context;
  const chosen = chosenMetrics(outline.metrics, address);
  const aggregation = address.agg ?? "mean";
  const useSeries = (metrics: Metric[]) =>
    useJobAnswer<SeriesAnswer>(
      context,
      metrics.length ? "series" : undefined,
      {
        metric: metrics.map(({ key }) => key).join(","),
        agg: aggregation,
        node: address.node,
        worker: address.worker,
        gpu: address.gpu,
        totals: "none",
        max_series: String(MOST_LINES),
      },
      address.zoom ?? address.range,
    );
  // States take the whole diagnosis, and the other charts need not wait for that.
  const stateMetrics = chosen.filter(({ unit }) => unit === "state"),
    others = chosen.filter(({ unit }) => unit !== "state");
  const states = useSeries(stateMetrics),
    figures = useSeries(others);
  const main = others.length ? figures : states;
  const frame = useFrame(
    context,
    [main.data?.start ?? outline.start, main.data?.end ?? outline.end],
    main.isLoading ? 0 : main.data?.step_seconds,
  );
  const answerFor = (metric: Metric) => (metric.unit === "state" ? states : figures);
  const missing = chosen.filter(
    (metric) =>
      answerFor(metric).data && !answerFor(metric).isLoading && !has(answerFor(metric).data, metric),
  );
  // Strips take a whole row, so they come first. Then the GPU's own charts.
  const rank = ({ kind, group }: Metric): number => (kind === "bits" ? 0 : group.startsWith("gpu") ? 1 : 2);

  return (
    <>
      <div class="controls">
        <MetricPicker all={outline.metrics} chosen={chosen} />
        {!saved && (
          <>
            <Filter title="Nodes" field="node" names={outline.nodes} value={address.node} />
            <Filter title="Workers" field="worker" names={outline.workers} value={address.worker} />
            <Filter title={`${outline.device}s`} field="gpu" names={outline.gpus} value={address.gpu} />
            <div class="segments" role="group" aria-label="A point's value">
              {AGGREGATIONS.map((name) => (
                <button aria-pressed={name === aggregation} onClick={() => change({ agg: name })}>
                  {capitalised(name)}
                </button>
              ))}
            </div>
          </>
        )}
        <div class="segments" role="group" aria-label="Zoom">
          <button aria-label="Zoom in" onClick={() => frame.scale(0.5)}>
            +
          </button>
          <button aria-label="Zoom out" disabled={!address.zoom} onClick={() => frame.scale(2)}>
            −
          </button>
          <ResetZoom {...context} />
        </div>
        {main.data && (
          <span class="dim">
            A point every {duration(main.data.step_seconds)}. Drag across a chart to zoom.
          </span>
        )}
      </div>
      <AbsentMetrics {...context} />
      {chosen.length === 0 && (
        <p class="notice">
          {outline.metrics.length
            ? "No metric of this job is on. Choose some under Metrics, above."
            : outline.job.state === "running" && !saved
              ? "Waiting for the first sample."
              : "This job has no samples over time. The Overview has what is known of it."}
        </p>
      )}
      <Awaited
        answer={{ ...main, error: main.error ?? states.error }}
        what="the samples"
        wayOut={<WholeJobLink {...context} />}
      >
        {() => (
          <div class="charts">
            {[...stateMetrics, ...[...others].sort((a, b) => rank(a) - rank(b))].map((metric) => {
              const { data, isLoading } = answerFor(metric);
              if (!data && isLoading)
                return (
                  <p key={metric.key} class="notice wide" role="status">
                    Working out: {metric.title}…
                  </p>
                );
              return (
                data &&
                has(data, metric) && <Chart key={metric.key} metric={metric} answer={data} frame={frame} />
              );
            })}
          </div>
        )}
      </Awaited>
      {missing.length > 0 && (
        <p class="dim">
          No samples in this range and selection: {missing.map(({ title }) => title).join(", ")}.
          {missing.some(({ key }) => key === "train_mfu") && " The Overview says what MFU needs."}
        </p>
      )}
    </>
  );
}

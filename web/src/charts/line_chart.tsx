import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import uPlot from "uplot";
import { change } from "../address";
import type { Aggregation, Band, Figure, Line, Metric, Span } from "../answers";
import { lineColour, lineDash, themeColour, useIsDark } from "../colours";
import { shown } from "../format";
import { saved } from "../source";
import { Canvas, CursorNote } from "./canvas";
import { type Frame, type Picture, usePlot } from "./frame";

const HEIGHT = 190;

interface Trace {
  name: string;
  points: [number, number][];
  gaps: Span[];
  step: number;
  usual?: Figure;
  colour: string;
  look: uPlot.Series;
  isOfBand?: boolean;
}

type LegendFigure = "mean" | "min" | "max" | "last";

function tracesOf(metric: Metric, lines: Line[], band: Band | undefined, figure: LegendFigure): Trace[] {
  const colour = themeColour("dim");
  const edge = (of: Band, name: string, place: 1 | 2 | 3): Trace => ({
    name,
    colour,
    gaps: of.gaps,
    step: of.step_seconds,
    isOfBand: true,
    points: of.points.map((point) => [point[0], point[place]]),
    look: { width: place === 2 ? 1.5 : 0.3 },
  });
  return [
    ...(band
      ? [edge(band, "highest", 3), edge(band, "lowest", 1), edge(band, `median of ${band.members}`, 2)]
      : []),
    ...lines.map((line, i) => ({
      name: line.name,
      points: line.points,
      gaps: line.gaps,
      step: line.step_seconds,
      colour: lineColour(i),
      usual: line[figure],
      look: {
        width: 1.4,
        dash: lineDash(i),
        fill: lines.length === 1 && !band ? `${lineColour(i)}18` : undefined,
      },
    })),
  ];
}

// A null in each gap breaks the line there.
function tableOf({ points, gaps }: Trace): uPlot.AlignedData {
  const breaks = gaps.map(([start, end]) => [(start + end) / 2, null] as const);
  const all = breaks.length ? [...points, ...breaks].sort((a, b) => a[0] - b[0]) : points;
  return [all.map((point) => point[0]), all.map((point) => point[1])];
}

// A sample between two gaps has no line, so it gets a dot.
function lonePoints(plot: uPlot, series: number): number[] {
  const values = plot.data[series] ?? [];
  const lone: number[] = [];
  let isInLine = false;
  for (let i = 0, last = -1; i < values.length; ++i) {
    if (values[i] === undefined) continue; // Only another series has a point here.
    if (values[i] !== null && !isInLine) lone.push((last = i));
    else if (values[i] !== null && lone.at(-1) === last) lone.pop();
    isInLine = values[i] !== null;
  }
  return lone;
}

// Where three digits would make ticks alike, they get all that they have.
function tickTexts(values: number[], unit: string): string[] {
  const texts = values.map((value) => shown(value, unit));
  const areAlike = unit === "number" && new Set(texts).size < texts.length;
  return areAlike ? values.map((value) => String(Number(value.toPrecision(10)))) : texts;
}

function yRange(metric: Metric, capacity: number): uPlot.Range.Function {
  return (_plot, least, most) => {
    if (capacity > 0) return [0, Math.max(capacity, most)];
    if (metric.unit === "ratio") return [0, Math.max(1, most)];
    if (metric.unit === "number" && least < most) return uPlot.rangeNum(least, most, 0.1, true);
    return [Math.min(0, least * 1.1), most > 0 ? most * 1.1 : 1];
  };
}

const multiples = (bases: number[], step: number, count: number): number[] =>
  Array.from({ length: count }, (_, power) => bases.map((base) => base * step ** power)).flat();

// Steps that are round in the unit shown.
const ROUND_STEPS: Record<string, number[]> = {
  bytes: multiples([1], 2, 60),
  "bytes/s": multiples([1, 2, 5], 10, 18),
  count: multiples([1, 2, 5], 10, 18),
  joules: multiples([0.36, 0.72, 1.8], 10, 14),
};

function pictureOf(metric: Metric, traces: Trace[], capacity: number): Picture {
  const incrs = ROUND_STEPS[metric.unit];
  const quarters = (): number[] => [0, 0.25, 0.5, 0.75, 1].map((part) => part * capacity);
  return {
    data: traces.length ? uPlot.join(traces.map(tableOf)) : [[], []],
    options: {
      height: HEIGHT,
      series: [
        {},
        ...traces.map(({ colour, look }) => ({
          ...look,
          stroke: colour,
          points: { show: false, size: 5, fill: colour, filter: lonePoints },
        })),
      ],
      bands: traces[0]?.isOfBand ? [{ series: [1, 2], fill: "#8b929c40" }] : [],
    },
    yScale: { range: yRange(metric, capacity) },
    yAxis: {
      space: 28,
      ...(capacity > 0 ? { splits: quarters } : incrs && { incrs }),
      values: (_plot, values) => tickTexts(values, metric.unit),
    },
  };
}

// A point stands for the time before it. In a gap there is no value.
function valueAt({ points, gaps, step }: Trace, time: number): number | undefined {
  const index = points.findIndex(([end]) => end >= time);
  const point = points[index];
  if (!point) return undefined;
  const isCovered = index > 0 && !gaps.some(([start, end]) => start < time && time < end);
  return isCovered || point[0] - time <= step ? point[1] : undefined;
}

export function LineChart({
  metric,
  lines,
  band,
  aggregation,
  frame,
}: {
  metric: Metric;
  lines: Line[];
  band?: Band;
  aggregation: Aggregation;
  frame: Frame;
}): JSX.Element {
  const isDark = useIsDark();
  const { alone } = frame;
  // The legend sums a line up as each of its points sums up its samples.
  const figure = metric.kind === "counter" || aggregation === "instant" ? "last" : aggregation;
  const traces = useMemo(
    () => tracesOf(metric, lines, band, figure),
    [metric.key, lines, band, figure, isDark],
  );
  const isShown = (trace: Trace): boolean =>
    trace.isOfBand || trace.name === alone || !traces.some(({ name }) => name === alone);
  const capacity = Math.max(band?.capacity ?? 0, ...lines.map((line) => line.capacity ?? 0));
  const plotted = usePlot(
    useMemo(() => pictureOf(metric, traces.filter(isShown), capacity), [traces, alone]),
    frame,
  );
  const { cursor } = plotted;
  const legendNote = !band ? figure : `${figure}, ${lines.length ? "with its outliers" : "no outliers"}`;
  return (
    <figure class="card chart" data-metric={metric.key}>
      <figcaption>
        <h2 title={`${metric.help} (${metric.key})`}>{metric.title}</h2>
        <CursorNote
          cursor={cursor}
          frame={frame}
          otherwise={saved ? `${legendNote}, over all that was saved` : legendNote}
        />
      </figcaption>
      <Canvas plotted={plotted} title={metric.title} height={HEIGHT} />
      <div class="legend">
        {traces.map((trace, i) => {
          const text =
            cursor === undefined && trace.isOfBand
              ? ""
              : shown(cursor === undefined ? trace.usual : valueAt(trace, cursor), metric.unit);
          const content = (
            <>
              <i
                class={
                  trace.look.dash?.length ? "line dashed" : trace.isOfBand && i < 2 ? "line edge" : "line"
                }
                style={{ borderColor: trace.colour }}
              />
              {trace.name} <b>{text}</b>
            </>
          );
          return trace.isOfBand || traces.length === 1 ? (
            <span>{content}</span>
          ) : (
            <button
              class={isShown(trace) ? "" : "off"}
              aria-pressed={trace.name === alone}
              title="Show this one alone"
              onClick={() => change({ only: trace.name === alone ? undefined : trace.name }, "replace")}
            >
              {content}
            </button>
          );
        })}
      </div>
    </figure>
  );
}

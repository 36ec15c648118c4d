// States over time, a row for each GPU. With many, the rows thin into a heat map.

import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import type uPlot from "uplot";
import type { Line } from "../answers";
import { lineColour, stateColour } from "../colours";
import { counted, MISSING } from "../format";
import { Canvas, CursorNote } from "./canvas";
import { AXIS_WIDTH, type Frame, type Picture, TIME_AXIS_HEIGHT, TOP_PADDING, usePlot } from "./frame";
import { layOut, type Layout, type Strip } from "./strip_layout";

const LONGEST_LABEL = 20;

// Points of one state that touch make one span, which is far less to draw.
export function stripOf(line: Line): Strip {
  const spans: Strip["spans"] = [];
  for (const [end, value] of line.points) {
    const before = spans.at(-1);
    const goesOn = before && !line.states && !line.gaps.some(([, time]) => before.end < time && time <= end);
    const start = goesOn ? before.end : end - line.step_seconds;
    const state = line.states?.[value] ?? line.value_names?.[value] ?? String(value);
    if (before?.state === state && start <= before.end) before.end = end;
    else spans.push({ start, end, state });
  }
  return { name: line.name, spans };
}

function paint(plot: uPlot, { rows, usualState }: Layout, colours: Map<string, string>): void {
  const { ctx, bbox } = plot;
  const across = (time: number): number =>
    Math.min(bbox.left + bbox.width, Math.max(bbox.left, Math.round(plot.valToPos(time, "x", true))));
  const down = (place: number): number => Math.round(plot.valToPos(place, "y", true));
  ctx.save();
  // Where rows share a pixel, the unusual state wins it.
  for (const isUsual of [true, false]) {
    for (const { strip, top, height } of rows) {
      const pixels = Math.max(1, down(top + height - (height > 8 ? 2 : 0)) - down(top));
      for (const { start, end, state } of strip.spans) {
        if ((state === usualState) !== isUsual) continue;
        ctx.fillStyle = colours.get(state) ?? "";
        ctx.fillRect(across(start), down(top), across(end) - across(start), pixels);
      }
    }
  }
  ctx.restore();
}

function pictureOf(layout: Layout, colours: Map<string, string>): Picture {
  const labels = layout.labels.map(({ text }) =>
    text.length > LONGEST_LABEL ? `…${text.slice(1 - LONGEST_LABEL)}` : text,
  );
  return {
    data: [
      [0, 1],
      [0, 0],
    ],
    options: {
      height: layout.height + TIME_AXIS_HEIGHT + TOP_PADDING,
      series: [{}, { paths: () => null, points: { show: false } }],
    },
    yScale: { range: [0, layout.height], dir: -1 },
    yAxis: {
      grid: { show: false },
      space: 1,
      size: Math.max(AXIS_WIDTH, ...labels.map((label) => 6.5 * label.length + 10)),
      splits: () => layout.labels.map(({ middle }) => middle),
      values: () => labels,
    },
    draw: (plot) => paint(plot, layout, colours),
  };
}

export function StripChart({
  title,
  name,
  strips,
  frame,
  areFlags = false,
}: {
  title: string;
  name: string;
  strips: Strip[];
  frame: Frame;
  areFlags?: boolean;
}): JSX.Element {
  const colours = useMemo(() => {
    const states = new Set<string>();
    for (const { spans } of strips) spans.forEach(({ state }) => states.add(state));
    return new Map(
      [...states]
        .sort()
        .map((state, i) => [state, areFlags && state !== "none" ? lineColour(i) : stateColour(state)]),
    );
  }, [strips]);
  const layout = useMemo(() => layOut(strips), [strips]);
  const picture = useMemo(() => pictureOf(layout, colours), [layout, colours]);
  const plotted = usePlot(picture, frame);
  const [pointed, setPointed] = useState<Strip>();
  const { cursor } = plotted;
  const stateOf = ({ spans }: Strip): string | undefined =>
    cursor === undefined
      ? undefined
      : spans.find(({ start, end }) => start <= cursor && cursor <= end)?.state;
  const now = strips.map(stateOf);
  const point = (event: MouseEvent): void => {
    const area = plotted.holder.current?.querySelector(".u-over")?.getBoundingClientRect();
    setPointed(area && layout.rows.find(({ top, height }) => event.clientY - area.top < top + height)?.strip);
  };
  return (
    <figure
      class="card chart wide"
      data-metric={name}
      onMouseMove={point}
      onMouseLeave={() => setPointed(undefined)}
    >
      <figcaption>
        <h2>{title}</h2>
        <CursorNote
          cursor={cursor}
          frame={frame}
          otherwise={strips.length > 1 ? counted(strips.length, "row") : ""}
        />
      </figcaption>
      <Canvas plotted={plotted} title={title} height={picture.options.height} />
      <div class="legend">
        {[...colours].map(([state, colour]) => (
          <span>
            <i style={{ background: colour }} />
            {state} {cursor !== undefined && <b>{now.filter((one) => one === state).length}</b>}
          </span>
        ))}
        {!areFlags && <span class="dim">Blank: start-up, wind-down or no readings</span>}
        {pointed && cursor !== undefined && (
          <b>
            {pointed.name}: {stateOf(pointed) ?? MISSING}
          </b>
        )}
      </div>
    </figure>
  );
}

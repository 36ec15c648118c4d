// What all charts share: the time axis, the cursor, zooming and the marks of events.

import type { RefObject } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import uPlot from "uplot";
import type { JobEvent, Span } from "../answers";
import type { Clock } from "../clock";
import { themeColour, useIsDark } from "../colours";

export interface Frame {
  span: Span;
  clock: Clock;
  events: JobEvent[];
  alone?: string; // The one series to show, in the charts that have it.
  zoom: (span: Span | undefined) => void;
  scale: (factor: number, centre?: number) => void; // Under 1 zooms in.
}

export interface Picture {
  data: uPlot.AlignedData;
  options: Pick<uPlot.Options, "height" | "series" | "bands">;
  yScale: uPlot.Scale;
  yAxis: uPlot.Axis;
  draw?: (plot: uPlot) => void;
}

const FONT = "11px system-ui, sans-serif";
const ROUND_SECONDS = [
  0.1, 0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 21600, 43200, 86400, 172800,
  604800, 2592000, 31536000,
];
export const AXIS_WIDTH = 74,
  TIME_AXIS_HEIGHT = 41,
  TOP_PADDING = 8;

// Closer in, an undated tick has more parts: "1d 23h 56m 10.5s".
const tickWidth = ({ clock, span: [start, end] }: Frame): number =>
  clock.isDated ? 66 : end > 3600 && end - start < 1200 ? 115 : 80;

function markEvents(plot: uPlot, events: JobEvent[]): void {
  const { ctx, bbox } = plot;
  const size = 4 * devicePixelRatio;
  ctx.save();
  ctx.strokeStyle = ctx.fillStyle = themeColour("bad");
  ctx.lineWidth = devicePixelRatio;
  ctx.setLineDash([size, size]);
  for (const x of new Set(events.map(({ time }) => Math.round(plot.valToPos(time, "x", true))))) {
    if (x < bbox.left || x > bbox.left + bbox.width + 1) continue;
    ctx.stroke(new Path2D(`M${x} ${bbox.top}v${bbox.height}`));
    ctx.fill(new Path2D(`M${x} ${bbox.top}l${-size} ${-1.5 * size}h${2 * size}z`));
  }
  ctx.restore();
}

function optionsOf(
  picture: Picture,
  frame: Frame,
  width: number,
  onCursor: (time: number | undefined) => void,
): uPlot.Options {
  const look = { stroke: themeColour("dim"), font: FONT, ticks: { show: false }, gap: 5 };
  const grid = { stroke: themeColour("grid"), width: 1 };
  const { clock } = frame;
  return {
    ...picture.options,
    width,
    padding: [TOP_PADDING, Math.round(0.4 * tickWidth(frame)), 0, 0],
    legend: { show: false },
    tzDate: (time) => uPlot.tzDate(new Date(time * 1000), clock.zone),
    scales: { x: { time: clock.isDated, range: () => frame.span }, y: picture.yScale },
    axes: [
      {
        ...look,
        grid,
        size: TIME_AXIS_HEIGHT,
        gap: 8,
        space: tickWidth(frame),
        ...(clock.isDated ? {} : { incrs: ROUND_SECONDS }),
        values: (_plot, times, _axis, _space, step) => clock.ticks(times, step),
      },
      { ...look, grid, size: AXIS_WIDTH, ...picture.yAxis },
    ],
    cursor: {
      y: false,
      points: { show: false },
      drag: { x: true, setScale: false, dist: 6 },
      sync: { key: "time", filters: { pub: (type) => type === "mousemove" } },
      bind: { dblclick: () => () => (frame.zoom(undefined), null) },
    },
    hooks: {
      draw: [
        (plot) => {
          picture.draw?.(plot);
          markEvents(plot, frame.events);
        },
      ],
      setCursor: [
        (plot) =>
          onCursor((plot.cursor.left ?? -1) < 0 ? undefined : plot.posToVal(plot.cursor.left ?? 0, "x")),
      ],
      setSelect: [
        (plot) => {
          const { left, width: selected } = plot.select;
          plot.setSelect({ left: 0, top: 0, width: 0, height: 0 }, false);
          if (selected > 0) frame.zoom([plot.posToVal(left, "x"), plot.posToVal(left + selected, "x")]);
        },
      ],
    },
  };
}

export interface Plotted {
  holder: RefObject<HTMLDivElement | null>;
  cursor: number | undefined; // A time.
  onKeyDown: (event: KeyboardEvent) => void;
}

const plots = new Set<uPlot>();
let sharedCursor: number | undefined; // It outlives the charts, which a live job draws anew.

function placeCursor(plot: uPlot, time: number | undefined): void {
  plot.setCursor(time === undefined ? { left: -10, top: -10 } : { left: plot.valToPos(time, "x"), top: 1 });
}

export function usePlot(picture: Picture, frame: Frame): Plotted {
  const holder = useRef<HTMLDivElement>(null);
  const [cursor, setCursor] = useState<number>();
  const isDark = useIsDark();

  useLayoutEffect(() => {
    const element = holder.current;
    if (!element) return;
    const onCursor = (time: number | undefined): void => setCursor((sharedCursor = time));
    const before = sharedCursor;
    const plot = new uPlot(optionsOf(picture, frame, element.clientWidth, onCursor), picture.data, element);
    plots.add(plot);
    queueMicrotask(() =>
      placeCursor(
        plot,
        before !== undefined && before >= frame.span[0] && before <= frame.span[1] ? before : undefined,
      ),
    );
    const resizing = new ResizeObserver(() => {
      if (element.clientWidth !== plot.width)
        plot.setSize({ width: element.clientWidth, height: plot.height });
    });
    resizing.observe(element);
    return () => {
      resizing.disconnect();
      plots.delete(plot);
      plot.destroy();
    };
  }, [picture, frame, isDark]);

  const onKeyDown = (event: KeyboardEvent): void => {
    const [start, end] = frame.span;
    const moveTo = (time: number | undefined): void => plots.forEach((plot) => placeCursor(plot, time));
    const move = (steps: number): void =>
      moveTo(Math.min(end, Math.max(start, (cursor ?? (start + end) / 2) + (steps * (end - start)) / 100)));
    const action = {
      ArrowLeft: () => move(event.shiftKey ? -10 : -1),
      ArrowRight: () => move(event.shiftKey ? 10 : 1),
      Escape: () => moveTo(undefined),
      "+": () => frame.scale(0.5, cursor),
      "-": () => frame.scale(2, cursor),
      "0": () => frame.zoom(undefined),
    }[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  };
  return { holder, cursor, onKeyDown };
}

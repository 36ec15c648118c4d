// The shares of the phases, stacked, over time.

import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import type uPlot from "uplot";
import type { Span } from "../answers";
import type { CodeAnswer, PhaseShares } from "../code_answers";
import { PHASES } from "../code_words";
import { percent } from "../format";
import { Canvas, CursorNote } from "./canvas";
import { type Frame, type Picture, usePlot } from "./frame";

type Timeline = CodeAnswer["timeline"];

const HEIGHT = 190;

function meanShares(timeline: Timeline, [from, to]: Span): PhaseShares {
  const sums: PhaseShares = {};
  let total = 0;
  for (const { start, end, seconds, phases } of timeline) {
    const overlap = (seconds * Math.max(0, Math.min(end, to) - Math.max(start, from))) / (end - start);
    total += overlap;
    for (const { key } of PHASES) sums[key] = (sums[key] ?? 0) + overlap * (phases[key] ?? 0);
  }
  return total > 0 ? Object.fromEntries(Object.entries(sums).map(([key, sum]) => [key, sum / total])) : {};
}

// A column for each step, or for each pixel where steps are narrower.
function paint(plot: uPlot, timeline: Timeline): void {
  const { ctx, bbox } = plot;
  const across = (time: number): number =>
    Math.min(bbox.left + bbox.width, Math.max(bbox.left, Math.round(plot.valToPos(time, "x", true))));
  const down = (share: number): number => Math.round(plot.valToPos(share, "y", true));
  ctx.save();
  let pending: Timeline = [];
  for (const step of timeline) {
    if (across(pending.at(-1)?.end ?? step.start) < across(step.start)) pending = [];
    pending.push(step);
    const start = pending[0]?.start ?? step.start;
    const width = across(step.end) - across(start);
    if (width === 0) continue;
    const shares = meanShares(pending, [plot.posToVal(0, "x"), Infinity]);
    let below = 0;
    for (const { key, colour } of PHASES) {
      const top = below + (shares[key] ?? 0);
      ctx.fillStyle = colour;
      ctx.fillRect(across(start), down(top), width, down(below) - down(top));
      below = top;
    }
    pending = [];
  }
  ctx.restore();
}

function pictureOf(timeline: Timeline): Picture {
  return {
    data: [
      [0, 1],
      [0, 0],
    ],
    options: { height: HEIGHT, series: [{}, { paths: () => null, points: { show: false } }] },
    yScale: { range: [0, 1] },
    yAxis: { splits: () => [0, 0.5, 1], values: (_plot, shares) => shares.map(percent) },
    draw: (plot) => paint(plot, timeline),
  };
}

export function PhaseChart({ timeline, frame }: { timeline: Timeline; frame: Frame }): JSX.Element {
  const TITLE = "Where the time went";
  const picture = useMemo(() => pictureOf(timeline), [timeline]);
  const plotted = usePlot(picture, frame);
  const { cursor } = plotted;
  const usual = useMemo(() => meanShares(timeline, frame.span), [timeline, frame]);
  const shares =
    cursor === undefined
      ? usual
      : timeline.find(({ start, end }) => start <= cursor && cursor <= end)?.phases;
  return (
    <figure class="card chart wide" data-metric="phases">
      <figcaption>
        <h2>{TITLE}</h2>
        <CursorNote cursor={cursor} frame={frame} otherwise="Drag to zoom" />
      </figcaption>
      <Canvas plotted={plotted} title={TITLE} height={HEIGHT} />
      <div class="legend phases">
        {PHASES.filter(({ key }) => usual[key]).map(({ key, title, colour }) => (
          <span>
            <i style={{ background: colour }} />
            {title} <b>{shares && percent(shares[key] ?? 0)}</b>
          </span>
        ))}
      </div>
    </figure>
  );
}

// GPU-hours, divided into useful, wasted, interrupted and unmeasured.

import type { JSX } from "preact";
import type { Hours, TrendPoint } from "../answers";
import { gpuHours } from "../format";

export const HOUR_PARTS: { key: keyof Hours; title: string; colour: string }[] = [
  { key: "useful_gpu_hours", title: "Useful", colour: "#009e73" },
  { key: "idle_gpu_hours", title: "Idle", colour: "#d55e00" },
  { key: "small_gpu_hours", title: "Small part of the device", colour: "#e69f00" },
  { key: "lost_gpu_hours", title: "Lost", colour: "#cc79a7" },
  { key: "interrupted_gpu_hours", title: "Failed or timed out", colour: "#56b4e9" },
  { key: "hardware_gpu_hours", title: "Hardware fault", colour: "#0072b2" },
  { key: "unmeasured_gpu_hours", title: "Unmeasured", colour: "#8b929c80" },
];

const inWords = (hours: Hours): string =>
  HOUR_PARTS.map(({ key, title }) => `${title} ${gpuHours(hours[key])}`).join(", ");

const parts = (hours: Hours, most: number): JSX.Element[] =>
  HOUR_PARTS.map(({ key, colour }) => (
    <span style={{ flexBasis: `${((hours[key] ?? 0) / most) * 100}%`, background: colour }} />
  ));

export const HoursBar = ({ hours, most }: { hours: Hours; most: number }): JSX.Element => (
  <span class="hours" role="img" aria-label={inWords(hours)} title={inWords(hours)}>
    {parts(hours, most)}
  </span>
);

export function TrendChart({ points }: { points: TrendPoint[] }): JSX.Element {
  const most = Math.max(...points.map((point) => point.gpu_hours ?? 0));
  const every = Math.ceil(points.length / 4);
  const longest = Math.max(...points.map(({ start, end }) => end - start));
  // The time of day, the day, or the day with its year.
  const label: [number, number] = longest <= 7200 ? [11, 16] : longest < 2 * 86400 ? [5, 10] : [0, 10];
  return (
    <div class="trend">
      <span class="dim">{gpuHours(most)}</span>
      {points.map((point, i) => {
        const from = point.local_start;
        const words = `From ${from.slice(0, 16)}: ${inWords(point)}`;
        return (
          <div role="img" aria-label={words} title={words}>
            {parts(point, most)}
            {i % every === 0 && i + every / 2 <= points.length && (
              <small class="dim">{from.slice(...label)}</small>
            )}
          </div>
        );
      })}
    </div>
  );
}

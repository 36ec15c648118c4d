// Where each row of a strip chart goes. Of many, those that stand out keep their height and name, and the rest thin into a heat map.

import { counted } from "../format";

export interface Strip {
  name: string;
  spans: { start: number; end: number; state: string }[];
}

export interface Layout {
  rows: { strip: Strip; top: number; height: number }[];
  labels: { text: string; middle: number }[];
  height: number;
  usualState: string | undefined;
}

const MOST_NAMED = 24,
  MOST_OUTLIERS = 6,
  ROW = 22,
  DENSE_ROW = 15,
  HEAT_MAP = 200;

function usualStateOf(strips: Strip[]): string | undefined {
  const times = new Map<string, number>();
  for (const { spans } of strips) {
    for (const { start, end, state } of spans) times.set(state, (times.get(state) ?? 0) + end - start);
  }
  return [...times].sort((a, b) => b[1] - a[1])[0]?.[0];
}

function outliersOf(strips: Strip[], usualState: string | undefined): Strip[] {
  const ranked = strips
    .map((strip) => ({
      strip,
      unusual: strip.spans.reduce(
        (sum, { start, end, state }) => sum + (state === usualState ? 0 : end - start),
        0,
      ),
    }))
    .sort((a, b) => b.unusual - a.unusual);
  const median = ranked[Math.floor(ranked.length / 2)]?.unusual ?? 0;
  return ranked
    .slice(0, MOST_OUTLIERS)
    .filter(({ unusual }) => unusual > 2 * median)
    .map(({ strip }) => strip);
}

export function layOut(strips: Strip[]): Layout {
  const usualState = usualStateOf(strips);
  const named = strips.length > MOST_NAMED ? outliersOf(strips, usualState) : strips;
  const others = strips.filter((strip) => !named.includes(strip));
  const height = named.length > MOST_NAMED / 2 ? DENSE_ROW : ROW;
  const top = named.length * height,
    thin = HEAT_MAP / others.length;
  const rows = [
    ...named.map((strip, i) => ({ strip, top: i * height, height })),
    ...others.map((strip, i) => ({ strip, top: top + i * thin, height: thin })),
  ];
  const labels = named.map(({ name }, i) => ({ text: name, middle: (i + 0.5) * height }));
  if (others.length === 0) return { rows, labels, height: top, usualState };
  labels.push({ text: counted(others.length, named.length ? "other" : "row"), middle: top + HEAT_MAP / 2 });
  return { rows, labels, height: top + HEAT_MAP, usualState };
}

import type { Address } from "./address";
import type { Span } from "./answers";

export const isTrailing = (range: string | undefined): boolean => /^[1-9]\d{0,5}[smhd]$/.test(range ?? "");

// From "START,END" in epoch seconds.
export function parseSpan(text: string | undefined): Span | undefined {
  const match = /^(-?\d{1,11}(?:\.\d+)?),(-?\d{1,11}(?:\.\d+)?)$/.exec(text ?? "");
  const span: Span = [Number(match?.[1]), Number(match?.[2])];
  return span[0] < span[1] ? span : undefined;
}

export const spanText = (span: Span): string => span.map((time) => Number(time.toFixed(3))).join(",");

export function rangeParameters(range: string | undefined): Address {
  const span = parseSpan(range);
  return span ? { start: String(span[0]), end: String(span[1]) } : { window: range };
}

export const lengthOf = ([start, end]: Span): number => end - start;

// In seconds. Zero for the whole run.
export function rangeLength(range = ""): number {
  const UNITS: Record<string, number> = { s: 1, m: 60, h: 3600, d: 86400 };
  return isTrailing(range)
    ? parseInt(range) * (UNITS[range.slice(-1)] ?? 0)
    : lengthOf(parseSpan(range) ?? [0, 0]);
}

// `factor` times as long, and moved as little as it takes to hold all that it can of `within`.
export function scaledSpan(
  span: Span,
  factor: number,
  { centre = (span[0] + span[1]) / 2, within }: { centre?: number; within: Span },
): Span {
  const length = lengthOf(span) * factor;
  const starts = [within[0], within[1] - length];
  const start = Math.min(
    Math.max(centre - (centre - span[0]) * factor, Math.min(...starts)),
    Math.max(...starts),
  );
  return [start, start + length];
}

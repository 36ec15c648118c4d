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
